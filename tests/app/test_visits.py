"""Attempts, stopwatch scores, reviews, notes and settings, mostly through the command line."""

import json
from dataclasses import replace

import numpy as np
import pytest

from tests.commands import output, refusal, result, start
from tests.recording import on_p1, record
from tests.traces import TRAILS
from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.trail.catalogue import built_in_sheet
from trailpen.analysis.trail.score import Counts
from trailpen.analysis.trail.typed_times import parse_seconds
from trailpen.app.errors import InputError
from trailpen.app.files.sheets import find_sheet
from trailpen.app.operations.finding import find_visit
from trailpen.app.operations.measuring import measures_of
from trailpen.app.operations.results import visit_result
from trailpen.app.operations.reviews import Reviewing, agreement
from trailpen.app.operations.scores import score_block
from trailpen.app.recording.aligner import Aligner
from trailpen.app.recording.desk import Desk
from trailpen.app.recording.opening import PenChoice
from trailpen.app.recording.pens import open_pen
from trailpen.app.study.blocks import blocks_of, set_stop_reason
from trailpen.app.study.participants import Participant, lookalikes, matches, save_participant
from trailpen.app.study.settings import Settings

EXPECTED = json.loads((TRAILS / "expected.json").read_text())


def replay(study, name):
    return result(
        *record(study, f"replay:{TRAILS / name}.csv", "--speed", 1000, sheet=TRAILS / f"{name}.sheet.json")
    )


def blocks(study):
    return blocks_of(study, find_visit(study, "P1", None).id)


def desk_of(study):
    desk = Desk(study, PenChoice(), save_participant(study, Participant("P1", id="p1")))
    desk.advance()
    return desk


@pytest.mark.parametrize(
    ("text", "seconds"), [("83.5", 83.5), (" 83,5 s", 83.5), ("1:23", 83), ("02:03.4", 123.4)]
)
def test_times_as_people_type_them(text, seconds):
    assert parse_seconds(text) == pytest.approx(seconds)


@pytest.mark.parametrize("text", ["1:5", "1:75", "-3", "nan", "1,234", "1 23"])
def test_an_unclear_time_is_refused(text):
    with pytest.raises(AnalysisError, match="not a time"):
        parse_seconds(text)


def test_the_first_valid_attempt_counts_and_a_time_out_is_valid(study):
    study.change_settings(Settings.of("classic"))
    desk = desk_of(study)
    desk.go_to(3)
    for time_s, reason in ((None, "equipment"), (None, "refused"), (None, "time"), (120, None)):
        desk.type_scores(Counts(time_s, 9, 2, None, None), reason)
    found = result(*on_p1("results", study))["blocks"]
    assert [(b["time"], b["valid"], b["counts"], b["targets_reached"]) for b in found] == [
        ("not finished", False, False, 9),
        ("not finished", False, False, 9),
        ("> 300 s", True, True, 9),
        ("120.0 s", True, False, 25),
    ]
    assert [b["completion_s"] for b in found] == [None, None, None, 120]
    assert "past this study's limit" in refusal(
        *on_p1("stopwatch", study, "--sheet", "classic-A", "--time", "2:31")
    )
    assert "Type minutes" in refusal(*on_p1("stopwatch", study, "--sheet", "classic-A", "--time", "1.23"))
    with pytest.raises(InputError, match="keeps to one test"):
        study.change_settings(Settings.of("shape"))


def test_a_recording_ends_at_the_studys_limit_and_shows_no_exact_time(study):
    assert result("settings", "--study", study.access.folder, "--limit-b", 20)["limit_b_s"] == 20
    found = replay(study, "passes_through_twins")
    assert (found["time"], found["stop_reason"], found["completion_s"], found["valid"]) == (
        "> 20 s",
        "time",
        None,
        True,
    )
    assert 5 < found["targets_reached"] < 25
    assert result(*on_p1("results", study))["blocks"][0]["features"]["execution_s"] is None


def test_moving_the_start_of_a_timed_out_block_keeps_it_valid(study):
    study.change_settings(replace(study.settings, limit_b_s=20))
    replay(study, "passes_through_twins")
    found = result(*on_p1("review", study, "--block", 1, "--start", 2, "--reason", "A late signal"))
    assert (found["stop_reason"], found["valid"], found["time"]) == ("time", True, "not finished")


def test_the_examiner_says_whether_a_final_silence_was_the_equipments(study):
    output(*record(study, "simulate:ad", "--seconds", 1))
    study.db.run("UPDATE blocks SET fault = 'The tablet sent nothing for 62 s.'")
    scored = score_block(study, blocks(study)[0])
    assert (scored.lacks_reason, scored.why_invalid) == (True, "the equipment failed")
    set_stop_reason(study, scored.block.id, "cognitive")
    assert score_block(study, blocks(study)[0]).is_valid


def test_a_sheet_of_the_other_test_is_scored_but_not_set_beside_the_studys_own(study):
    for sheet in ("classic-A", "shape-B"):
        assert result(*record(study, "simulate:healthy", "--speed", 1000, sheet=sheet))["completed"]
    found = result(*on_p1("results", study))
    assert ([block["counts"] for block in found["blocks"]], found["b_minus_a_s"]) == ([False, True], None)


@pytest.mark.parametrize(
    ("rotate", "forms"), [(False, [""] * 5), (True, ["", "-form2", "-form3", "-form4", ""])]
)
def test_retests_repeat_the_form_unless_the_study_rotates(study, rotate, forms):
    study.change_settings(replace(study.settings, rotate_forms=rotate))
    for form in forms:
        desk = desk_of(study)
        assert desk.sheets[1].name == f"shape-A{form}"
        desk.type_scores(Counts(30, None, None, None, None), None)


def test_a_review_is_kept_beside_the_automatic_score_and_used_everywhere(study):
    replay(study, "errors")
    (block,), review = blocks(study), on_p1("review", study, "--block", 1)
    measures_of(study, [block.visit_id])
    events = result(*review)["events"]
    start_s, end_s = (event["time_s"] for event in events if event["kind"] in ("start", "end"))
    assert [event["number"] for event in events if event["kind"] == "error"] == [1, 2, 3]
    assert "Give a reason" in refusal(*review, "--reject-error", 1)
    edits = ("--reject-error", 1, "--reject-error", 3, "--start", start_s + 1, "--end", end_s + 0.2)
    found = result(*review, *edits, "--reason", "A pause, not an error")
    time_s = pytest.approx(found["automatic"]["completion_s"] - 0.8, abs=0.002)
    assert (found["errors"], found["automatic"]["errors"], found["completion_s"]) == (1, 3, time_s)
    (shown,) = visit_result(study, block.visit_id).blocks
    assert shown.features["completion_s"] == time_s
    assert measures_of(study, [block.visit_id])[block.visit_id][0].features.measures["completion_s"] == time_s
    replay(study, "clean")
    output(*on_p1("review", study, "--block", 2, "--accept"))
    agreed = {
        "completion_s": 1,
        "targets_reached": 2,
        "errors": 1,
        "pen_lifts": 2,
        "prompts_due": 2,
        "all": 1,
    }
    assert vars(agreement(study)) == {"reviewed": 2, "agreed": agreed}


def test_corrections_keep_a_score_possible_and_can_be_undone(study):
    replay(study, "clean")
    draft = Reviewing(study, blocks(study)[0])
    automatic, reached_s = draft.score, [event.time_s for event in draft.events if event.kind == "target"]
    draft.reject("target", 25)
    assert (draft.score.completed, len(draft.score.reached)) == (False, 24)
    draft.add_target(reached_s[24] - 0.1)
    assert draft.score.completion_s == pytest.approx(automatic.completion_s - 0.1)
    draft.add_error(reached_s[5] + 0.1, "sequencing")
    assert draft.score.mistakes[0].target == draft.scored.block.sheet.route[5]
    draft.move_end(reached_s[3] + 0.01)
    assert (len(draft.score.reached), draft.score.mistakes, draft.score.completion_s) == (4, (), None)
    with pytest.raises(AnalysisError, match="before the end"):
        draft.move_start(reached_s[9])
    with pytest.raises(InputError, match="outside the recording"):
        draft.move_end(float("nan"))
    for _ in range(4):
        draft.undo()
    assert (draft.score, draft.is_changed) == (automatic, False)


def test_a_visit_with_its_notes_moves_to_the_right_person(study):
    replay(study, "clean")
    save_participant(study, Participant("P2"))
    output(*on_p1("note", study, "--limiting", "vision", "--present", "motor", "--text", "=1+1 <b>"))
    assert "No condition" in refusal(*on_p1("note", study, "--present", "mood"))
    output(*on_p1("move-visit", study, "--to", "p2"))
    found = result("results", "--study", study.access.folder, "--participant", "P2")
    assert (found["conditions"], found["note"]) == ({"motor": False, "vision": True}, "=1+1 <b>")
    assert found["blocks"][0]["completion_s"] == pytest.approx(EXPECTED["clean"]["completion_s"], abs=0.25)
    assert "has no visit" in refusal(*on_p1("results", study))


@pytest.mark.parametrize(
    ("name", "born", "alike"),
    [
        ("MULLER, José", "", ["A"]),
        ("Jose Mueller", "1950-03-04", ["A"]),
        ("José Müller", "1961", []),
        ("Anna Berg", "1950-03-04", []),
        ("王 小明", "1948-02-02", ["B"]),
        ("", "1948", []),
    ],
)
def test_a_possible_duplicate_is_found(study, name, born, alike):
    known = save_participant(study, Participant("A", "José Müller", "1950-03-04"))
    save_participant(study, Participant("B", "王小明", "1948"))
    assert [other.code for other in lookalikes(study, Participant("C", name, born))] == alike
    assert matches(known, "muller 1950 jose")


def aligned(study, tablet, scale, tries=1, **device):
    pen = open_pen(tablet.source, sheet := built_in_sheet("shape-A")).as_remembered(study)
    pen = replace(pen, setup=replace(pen.setup, device=replace(pen.setup.device, **device)))
    aligner, outcomes = Aligner(study, pen, sheet, full=True), []
    for _ in range(tries):
        for mark in sheet.marks_mm:
            tablet.tap(*np.multiply(mark, scale))
        try:
            while not aligner.poll(0.05):
                pass
            outcomes.append("aligned")
        except AnalysisError as error:
            outcomes.append(str(error)[:33])
    pen.source.close()
    return outcomes


def test_aligning_catches_a_scaled_printout(study, tablet):
    scaled = "This sheet seems to be at 94% of "
    assert aligned(study, tablet, 0.94, tries=2, size_mm=(320, 220)) == [scaled, scaled]
    assert aligned(study, tablet, 0.94, declared_size_mm=(320, 220)) == [scaled]
    assert aligned(study, tablet, 1, declared_size_mm=(52, 52)) == ["aligned"]
    assert aligned(study, tablet, 0.94, tries=2) == [scaled, "aligned"]


def test_a_taught_sheet_is_given_from_then_on(study, tablet, tmp_path):
    teach = ("teach", "--study", study.access.folder, "--source", tablet.source, "--role", "a_practice")
    teach += ("--name", "Ours", "--out", file := tmp_path / "ours.json")
    assert "must be aligned first" in refusal(*teach)
    aligned(study, tablet, 1)
    form, process = built_in_sheet("classic-A-practice"), start(*teach)
    for target in form.route:
        assert f"centre of {target.label} " in process.stderr.readline()
        tablet.tap(target.x_mm, target.y_mm)
    process.communicate()
    assert [(t.x_mm, t.y_mm) for t in find_sheet(str(file)).route] == [(t.x_mm, t.y_mm) for t in form.route]
    assert result("settings", "--study", study.access.folder, "--sheet", file)["sheets"][:2] == [
        "Ours",
        "shape-A",
    ]
    assert "not part A or B of this" in refusal(
        "settings", "--study", study.access.folder, "--sheet", "classic-A"
    )
