"""A small study whose every value is known, exported in each format and read back by other readers."""

import csv
import json
import os
import re
import shutil
import subprocess
import sysconfig
import zipfile
from dataclasses import replace
from datetime import date, datetime

import numpy as np
import openpyxl
import pyreadstat
import pytest

from tests.commands import PASSPHRASE, USER, refusal, result
from tests.traces import ZIGZAG, scripted
from trailpen.analysis.screen.table_cohort import Roles, table_cohort
from trailpen.analysis.statistics.suggest import suggest_plan
from trailpen.analysis.trail.catalogue import built_in_sheet
from trailpen.analysis.trail.score import Counts
from trailpen.app.errors import InputError, StudyError
from trailpen.app.exports.exporting import Request, export, preview
from trailpen.app.exports.selection import Choice, select
from trailpen.app.files.tables import read_table
from trailpen.app.operations.results import visit_result
from trailpen.app.operations.reviews import Reviewing
from trailpen.app.recording.pens import ON_PAGE
from trailpen.app.study import blocks, visits
from trailpen.app.study.assessment import Assessment
from trailpen.app.study.labels import confirm_labels
from trailpen.app.study.log import log_entries
from trailpen.app.study.participants import Participant, find_participant, save_participant
from trailpen.app.study.study import Access, Study, create_study
from trailpen.app.worker import Cancelled
from trailpen.drivers.hid.decoder import HidDecoder
from trailpen.drivers.hid.virtual_tablet import PAPER_TABLET

FORMATS = ("csv", "xlsx", "sav", "redcap", "bids", "svc")
ADA, BO = "PBBBBBBBBBB", "PAAAAAAAAAA"  # in the other order than their IDs and their visits
HOST_CLOCK_S = 987_654
FORMULA, MARKUP = '=HYPERLINK("x")', "<r><t>arm</t></r>"
SCORES = {"z change": -1.5, "Z-change": 2, "=1+1": 3, "记忆": 4, "a name far too long for any variable": 5}
SECRETS = (
    *("Quillfeather", "MRN-4471", "MRN-5582", "1927-05-17", "2021-03-09", "2022-03-19", "20220319"),
    *("walks with a cane", "nephew interrupted", "cable chewed", "Larkspur", "SN-77120", "Zebulon"),
    *(f"{HOST_CLOCK_S}.", "Withheld", "PCCCCCCCCCC"),
)
#: Five strokes of 1 s, at 100 samples a second.
DRAWING = scripted(1, 2, 3, 4, 5, 6, ("rest", 0.5), ("lift", 0.2))


def _draw(study, visit, drawing, fault=None, **known):
    decoder = HidDecoder(PAPER_TABLET.identity)
    spoken = PAPER_TABLET.speak(drawing.time_s + HOST_CLOCK_S, drawing.xy_mm, drawing.pressure)
    samples = decoder.decode(spoken.reports)[1]
    setup = blocks.Setup("hid", replace(decoder.device, name="Pen SN-77120", key="SN-77120"), ON_PAGE)
    sheet = ZIGZAG.model_copy(update={"name": "Larkspur ward"})
    block_id = blocks.add_block(study, visit.id, sheet, setup, awaits_signal=False, **known)
    blocks.append_samples(study, block_id, samples)
    blocks.end_block(study, block_id, "stopped", float(samples["time_s"][-1]), fault)
    return blocks.get_block(study, block_id)


def _type(study, visit, part, time_s):
    counts = Counts(time_s, 25, 1, None, None)
    blocks.add_typed_block(study, visit.id, built_in_sheet(f"shape-{part}"), counts, None)


@pytest.fixture(scope="module")
def _built(tmp_path_factory):
    access, _ = create_study(tmp_path_factory.mktemp("exports") / "Larkspur", USER, PASSPHRASE)
    with Study(access) as study, study.db.transaction():
        ada = Participant(
            "MRN-4471", "Ada Quillfeather", "1927-05-17", "female", 12, "left", True, pseudonym=ADA
        )
        bo = Participant("MRN-5582", "王 Quillfeather", "1950", "male", research_consent=True, pseudonym=BO)
        refusing = Participant("MRN-6693", "Cy Withheld", pseudonym="PCCCCCCCCCC")
        for person in (ada, bo, refusing):
            save_participant(study, person)
        first = visits.add_visit(study, ada.id, "2021-03-09T10:00:00+00:00")
        _type(study, first, "A", 40)
        _type(study, first, "B", 100)
        visits.set_diagnosis(study, first.id, "healthy")

        second = visits.add_visit(study, ada.id, "2022-03-19T10:00:00+00:00")
        _type(study, second, "A", 61.5)
        _draw(study, second, scripted(1, 2, 3), fault="cable chewed")
        reviewing = Reviewing(study, _draw(study, second, DRAWING))
        reviewing.add_error(2, "sequencing")
        reviewing.move_end(5.25)
        reviewing.save("nephew interrupted")
        visits.set_diagnosis(study, second.id, "mci")
        visits.set_notes(study, second.id, {"vision": False}, "walks with a cane\n\tand a dog")
        entered = {"mmse_points": [9, 3, 4, 1, 8], "apoe": "43", "medications": ["donepezil"]}
        visits.set_assessment(study, second.id, Assessment().changed(group=FORMULA, scores=SCORES, **entered))

        third = visits.add_visit(study, bo.id, "2022-06-01T10:00:00+00:00")
        _draw(study, third, scripted(1, 2, 3, ("rest", 9)), limit_s=10)
        visits.set_notes(study, third.id, {"motor": True}, "")
        visits.set_assessment(study, third.id, Assessment().changed(group=MARKUP, medications=[]))
        _type(study, visits.add_visit(study, refusing.id, "2022-07-01T10:00:00+00:00"), "A", 33)
        study.db.run("UPDATE visits SET examiner = 'Zebulon'")
        confirm_labels(study, [FORMULA, MARKUP, *SCORES])
    return access


@pytest.fixture
def clinic(_built, tmp_path):
    with Study(Access(shutil.copytree(_built.folder, tmp_path / "clinic"), USER, _built.key)) as study:
        yield study


@pytest.fixture
def out(tmp_path):
    (tmp_path / "exports").mkdir()
    return tmp_path / "exports" / "out"


def rows_of(path, delimiter=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter, strict=True))


def holds(row, **expected):
    return {name: row[name] for name in expected} == expected


def everything_in(folder):
    found = b""
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        found += str(path.relative_to(folder)).encode()
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                found += b"".join(archive.read(i) + str(i.date_time).encode() for i in archive.infolist())
        else:
            found += path.read_bytes()
    return found


def test_csv_tables_hold_reviewed_scores_and_no_time_for_an_unfinished_block(clinic, out):
    export(clinic, Request("csv"), out)
    bo, first, second = rows_of(out / "wide.csv")
    assert holds(
        first, participant=ADA, visit="1", days="0", age_years="89", b_minus_a_s="60", b_over_a="2.5"
    )
    assert holds(second, days="375", month="12", diagnosis="mci", validity="valid", simulated="0")
    assert holds(second, a_completion_s="61.5", b_completion_s="5.25", b_errors="1", b_scoring="reviewed")
    assert holds(second, mmse_total="25", mmse_version="30", mmse_recall="1", apoe="e3/e4")
    assert [row["takes_donepezil"] for row in (bo, first, second)] == ["0", "", "1"]
    assert holds(bo, participant=BO, age_years="71", validity="limited", condition_motor="limiting")
    assert holds(bo, b_outcome="time", b_limit_s="10", b_targets_reached="3")
    assert holds(bo, b_completion_s="", b_execution_s="", b_dwell_s="")
    timed_out, *_, spoilt, repeat = rows_of(out / "long.csv")
    assert timed_out["time"] == "> 10 s"
    assert holds(spoilt, attempt="1", counts="0", why_invalid="the equipment failed", completion_s="")
    assert holds(repeat, attempt="2", counts="1", errors="1", automatic_errors="0", rate_hz="100")
    described = {(row["table"], row["column"]) for row in rows_of(out / "codebook.csv") if row["meaning"]}
    assert described >= {("wide", name) for name in bo} | {("long", name) for name in repeat}


def test_a_trace_file_holds_the_drawing_and_can_be_scored(clinic, out, tmp_path):
    export(clinic, Request("csv"), out)
    path = out / rows_of(out / "traces.csv")[-1]["file"]
    drawn = np.column_stack([DRAWING.time_s, DRAWING.xy_mm, DRAWING.pressure])
    assert np.loadtxt(path, delimiter=",", skiprows=1) == pytest.approx(drawn, abs=0.006)
    (sheet := tmp_path / "sheet.json").write_text(ZIGZAG.model_dump_json())
    assert holds(result("score", path, "--sheet", sheet), completed=True, targets_reached=6, errors=0)


def test_users_text_is_no_formula_in_csv_and_negative_numbers_stay_numbers(clinic, out):
    export(clinic, Request("csv"), out)
    second = rows_of(out / "wide.csv")[2]
    assert second["group"] == f"'{FORMULA}"
    names = {row["label"]: row["column"] for row in rows_of(out / "codebook.csv")}
    assert {name: second[names[f"Score: {name}"]] for name in SCORES} == {
        n: str(v) for n, v in SCORES.items()
    }
    assert all(re.fullmatch("[a-z][a-z0-9_]*", name) for name in second)


def test_excel_is_one_file_whose_text_stays_text(clinic, out):
    export(clinic, Request("xlsx", Choice(identified=True)), path := out.with_suffix(".xlsx"))
    assert list(out.parent.iterdir()) == [path]
    book = openpyxl.load_workbook(path)
    assert book.sheetnames == ["wide", "long", "codebook", "about"]
    header, *cells = book["wide"].values
    _, second, bo = (dict(zip(header, row, strict=True)) for row in cells)
    assert holds(second, participant="MRN-4471", group=FORMULA, age_years=94, b_completion_s=5.25)
    assert second["date"].date() == date(2022, 3, 19)
    assert -1.5 in second.values()
    assert holds(bo, name="王 Quillfeather", group=MARKUP, b_completion_s=None)
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n", "d"}


@pytest.mark.parametrize("identified", [False, True])
def test_spss_has_variable_and_value_labels(clinic, out, identified):
    export(clinic, Request("sav", Choice(identified=identified)), path := out.with_suffix(".sav"))
    frame, meta = pyreadstat.read_sav(path, apply_value_formats=True)
    second = frame[frame["visit"] == 2].iloc[0]
    assert holds(second, diagnosis="MCI", sex="Female", b_completion_s=5.25, group=FORMULA, simulated="No")
    assert second.get("date") == (date(2022, 3, 19) if identified else None)
    assert meta.column_names_to_labels["b_completion_s"] == "Completion time in part B (s)"
    assert meta.creation_time.year == 1980
    assert len(pyreadstat.read_sav(out.with_name("out-spss-long.sav"))[0]) == 6


def test_redcap_records_obey_their_dictionary(clinic, out):
    assert "replaces every instrument" in export(clinic, Request("redcap"), out).warning
    fields = [list(row.values()) for row in rows_of(out / "dictionary.csv")]
    names, forms = [field[0] for field in fields], [field[1] for field in fields]
    assert {len(field) for field in fields} == {18}
    assert (fields[0][0], fields[0][3], len(set(names)), forms) == (
        "participant",
        "text",
        len(names),
        sorted(forms),
    )
    assert all(re.fullmatch("[a-z][a-z0-9_]{0,25}", name) for name in names)
    records = rows_of(out / "records.csv")
    others = {"redcap_repeat_instrument", "redcap_repeat_instance", *(f"{form}_complete" for form in forms)}
    assert set(records[0]) == {*names, *others}
    for record in records:
        for name, form, _, _, _, choices, _, check, *_ in (field for field in fields[1:] if record[field[0]]):
            assert form == (record["redcap_repeat_instrument"] or "trailpen_person")
            assert not choices or record[name] in [choice.split(",")[0] for choice in choices.split(" | ")]
            assert check != "number" or np.isfinite(float(record[name]))
    keys = [(record["participant"], record["redcap_repeat_instance"]) for record in records]
    assert keys == [(BO, ""), (BO, "1"), (ADA, ""), (ADA, "1"), (ADA, "2")]
    assert holds(records[-1], b_completion_s="5.25", diagnosis="mci", group=FORMULA)


def test_bids_motion_has_no_header_and_every_file_has_its_channels(clinic, out):
    export(clinic, Request("bids"), out)
    *_, last = motions = sorted(out.rglob("*_motion.tsv"))
    assert len(motions) == 3
    for path in motions:
        channels = rows_of(path.with_name(path.name.replace("_motion", "_channels")), "\t")
        assert [channel["type"] for channel in channels] == ["LATENCY", "POS", "POS", "MISC"]
        assert np.loadtxt(path)[0] == pytest.approx([0, 30, 30, 0.5], abs=0.001)
    assert last.name == f"sub-{ADA}_ses-02_task-tmtB_tracksys-pen_run-2_motion.tsv"
    assert np.loadtxt(last)[:, 1:3] == pytest.approx(DRAWING.xy_mm, abs=0.006)
    events = rows_of(last.with_name(last.name.replace("_motion", "_events")), "\t")
    assert [event["onset"] for event in events if event["trial_type"] == "error"] == ["2.0"]
    assert [row["age"] for row in rows_of(out / "participants.tsv", "\t")] == ["71", "89"]
    assert rows_of(out / f"sub-{ADA}" / f"sub-{ADA}_sessions.tsv", "\t")[1]["mmse_total"] == "25"


@pytest.mark.parametrize("identified", [False, True])
def test_bids_passes_the_validator(clinic, out, identified):
    if not (validator := shutil.which("bids-validator-deno", path=sysconfig.get_path("scripts"))):
        pytest.skip("bids-validator-deno is not installed")
    export(clinic, Request("bids", Choice(identified=identified)), out)
    done = subprocess.run([validator, out, "--format", "json"], capture_output=True, text=True)
    issues = json.loads(done.stdout)["issues"]["issues"]
    assert ([issue for issue in issues if issue["severity"] == "error"], done.returncode) == ([], 0)


def test_svc_has_a_count_and_seven_whole_numbers_a_line(clinic, out):
    edge = scripted(1, (-2, 30), 1, ("lift", 0.1), 2)
    edge.xy_mm[~edge.down] = np.nan
    _draw(clinic, visits.all_visits(clinic)[1], edge)
    export(clinic, Request("svc"), out)
    *_, whole, off_the_page = (out / row["file"] for row in rows_of(out / "traces.csv"))
    for path in (whole, off_the_page):
        count, *lines = path.read_text().splitlines()
        assert int(count) == len(lines)
        assert all(re.fullmatch(r"\d+( \d+){6}", line) for line in lines)
    x, y, time, status, _, _, pressure = np.loadtxt(whole, skiprows=1).T
    assert np.column_stack([x, y]) / 1000 == pytest.approx(DRAWING.xy_mm, abs=0.006)
    assert (time[100], pressure[100]) == pytest.approx((1000, 5000), abs=5)
    assert (status == DRAWING.down).all()


@pytest.mark.parametrize("kind", FORMATS)
def test_a_default_export_holds_nothing_that_identifies(clinic, out, kind):
    done = export(clinic, Request(kind), out)
    found, today = everything_in(out), datetime.now().astimezone()
    todays = (f"{today:%Y-%m-%d}", f"{today:%d %b %y}", str(today.timetuple()[:3])[:-1])
    assert [secret for secret in (*SECRETS, *todays) if secret.encode() in found] == []
    assert ADA[:8].encode() in found
    assert b"feature version" in found
    assert (done.people, done.visits, done.blocks, done.without_consent) == (2, 3, 6, 1)
    assert all(list(out.glob(name)) for name in done.files)
    assert os.name == "nt" or not any(p.stat().st_mode & 0o077 for p in (out, *out.rglob("*.*")))


def test_an_identified_export_is_logged_and_still_needs_consent(clinic, out):
    export(clinic, Request("csv", Choice(identified=True)), out)
    second = rows_of(out / "wide.csv")[1]
    assert holds(second, name="Ada Quillfeather", born="1927-05-17", date="2022-03-19", pseudonym=ADA)
    assert b"Withheld" not in everything_in(out)
    logged = {(entry.action, entry.code) for entry in log_entries(clinic, 2)}
    assert logged == {("exported as csv, identified", code) for code in (ADA, BO)}


@pytest.mark.parametrize(
    ("choice", "days", "without_consent"),
    [
        (Choice(start=date(2022, 3, 19)), [0, 375], 1),
        (Choice(end=date(2021, 3, 9)), [0], 0),
        (Choice(groups=("MCI", MARKUP)), [0, 375], 0),
        (Choice(participants=("mrn-4471",)), [0, 375], 0),
        (Choice(participants=("MRN-6693",)), [], 1),
    ],
)
def test_filters_leave_the_days_counted_from_the_true_first_visit(clinic, choice, days, without_consent):
    shown = preview(clinic, Request("csv", choice))
    assert ([row["days"] for row in shown.first_rows.rows], shown.without_consent) == (days, without_consent)


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        (Request("pdf"), "No format is named"),
        (Request("csv", Choice(groups=("mcj",))), "Choose among"),
        (Request("csv", Choice(participants=("nobody",))), "No participant has the ID"),
        (Request("csv", Choice(participants=("MRN-6693",))), "no research consent"),
        (Request("csv", Choice(date(2023, 1, 1), date(2022, 1, 1))), "is after the last"),
        (Request("csv", Choice(identified=True), everyone=True), "Only an identified bundle"),
    ],
)
def test_a_mistaken_request_is_refused(clinic, out, asked, cause):
    with pytest.raises(InputError, match=cause):
        export(clinic, asked, out)
    assert list(out.parent.iterdir()) == []


@pytest.mark.parametrize(("role", "identified"), [("clinician", False), ("researcher", True)])
def test_roles_are_enforced(clinic, role, identified):
    clinic.db.run("UPDATE accounts SET roles = ?", json.dumps([role]))
    with Study(clinic.access) as study, pytest.raises(StudyError, match="needs the role"):
        select(study, Choice(identified=identified))


@pytest.mark.parametrize(("kind", "suffix"), [("bids", ""), ("sav", ".sav"), ("xlsx", ".xlsx")])
def test_a_cancelled_export_leaves_no_file_and_no_entry(clinic, out, kind, suffix):
    def cancel_at_the_end(step, share):
        if step == "Finishing":
            raise Cancelled

    with pytest.raises(Cancelled):
        export(clinic, Request(kind), out.with_suffix(suffix), progress=cancel_at_the_end)
    assert list(out.parent.iterdir()) == []
    assert not any("exported" in entry.action for entry in log_entries(clinic))


def test_overwriting_removes_someone_who_withdrew_and_keeps_the_users_own_files(clinic, out):
    export(clinic, Request("bids"), out)
    (out / "analysis.R").write_text("mine")
    save_participant(clinic, replace(find_participant(clinic, "MRN-5582"), research_consent=False))
    with pytest.raises(InputError, match="--overwrite"):
        export(clinic, Request("bids"), out)
    export(clinic, Request("bids"), out, replace=True)
    assert [path.name for path in out.glob("sub-*")] == [f"sub-{ADA}"]
    assert (out / "analysis.R").read_text() == "mine"


def test_the_command_previews_writes_and_refuses_to_overwrite(clinic, out):
    path = out.with_suffix(".csv")
    command = (
        "export",
        "--study",
        clinic.access.folder,
        "--format",
        "csv",
        "--out",
        path,
        "--to",
        "2022-12-31",
    )
    shown = result(*command, "--preview")
    assert (shown["first_rows"][1]["a_completion_s"], list(out.parent.iterdir())) == (40, [])
    assert holds(result(*command), people=2, visits=3, without_consent=1, files=shown["files"])
    assert {file.name for file in out.parent.iterdir()} == set(shown["files"])
    assert len(rows_of(path)) == 3
    assert "already exists" in refusal(*command)


def test_the_demo_is_marked_agrees_with_the_window_and_suits_training_and_statistics(demo_study, out):
    export(demo_study, Request("csv"), path := out.with_suffix(".csv"))
    rows = {row["participant"]: row for row in rows_of(path)}
    assert {row["simulated"] for row in rows.values()} == {"1"}
    shown = visit_result(demo_study, visits.all_visits(demo_study)[0].id)
    features, row = shown.parts["b"].features, rows[shown.participant.pseudonym]
    assert {name: float(row[f"b_{name}"]) for name in features} == pytest.approx(features, rel=1e-6)
    found = table_cohort(table := read_table(path), Roles("diagnosis"))
    assert (found.person, found.matches["b_completion_s"]) == ("participant", "b_completion_s")
    roles = suggest_plan(table, ["clustering"]).roles
    assert (roles.group, roles.age, roles.month) == ("diagnosis", "age_years", "month")
