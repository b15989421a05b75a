"""--overwrite spares inputs, studies and backups, and keeps exports and reports apart."""

import json
from pathlib import Path

import pytest

from tests.commands import output, refusal
from trailpen.analysis.trail.catalogue import built_in_sheet
from trailpen.app.errors import InputError
from trailpen.app.exports.exporting import Request, export
from trailpen.app.exports.output import MANIFEST, REPORT_PAGE, Place, json_bytes, output_to
from trailpen.app.files.destinations import write_output
from trailpen.app.study.backups import back_up

TABLE = "participant,group,age,naming,fluency\n" + "".join(
    f"P{n},{['control', 'patient'][n % 2]},{60 + n % 13},{25 - 5 * (n % 2) + n % 5},{20 + n % 7}\n"
    for n in range(30)
)


@pytest.fixture
def here(tmp_path, monkeypatch):
    """The working folder, with a table and a plan."""
    (folder := tmp_path / "here").mkdir()
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    monkeypatch.chdir(folder)
    Path("table.csv").write_text(TABLE)
    plan = {"methods": ["norms"], "control": "control", "tests": [{"name": "naming"}, {"name": "fluency"}]}
    Path("plan.json").write_text(json.dumps(plan))
    return folder


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def write(place, *names, inputs=()):
    """As an export or a report does, with --overwrite."""
    with output_to(place, True, inputs) as files:
        for name in names:
            files.write(name, b"written")
        files.write(MANIFEST, json_bytes({"versions": {"trailpen": "1"}, "files": files.names}))


@pytest.mark.parametrize(
    "command",
    [
        "sheets --sheet link.json",
        "new-form --seed 1 --sheet link.json",
        "teach --study s --role a --name mine --source replay:link.json",
        "capture --source hid:link.json",
        "train --label dx --table link.json",
        "models --study s --share 1 --load link.json",
    ],
)
def test_no_command_writes_over_its_input(here, command):
    Path("input.json").write_text(built_in_sheet("shape-A").model_dump_json())
    Path("link.json").symlink_to("input.json")
    before = contents(here)
    assert "is an input" in refusal(*command.split(), "--out", "../here/input.json", "--overwrite")
    assert contents(here) == before


def test_statistics_do_not_write_over_their_table(here):
    Path("table.csv").rename("scores.csv")
    before = contents(here)
    assert "is an input" in refusal(
        "stats", "scores.csv", "--plan", "plan.json", "--out", here, "--overwrite"
    )
    assert contents(here) == before


def test_statistics_run_again_from_the_plan_in_their_own_folder(here):
    output("stats", "table.csv", "--plan", "plan.json", "--out", "out")
    Path("out/plan.json").write_text(Path("plan.json").read_text() + "\n\n")
    before = contents(here / "out")
    output("stats", "table.csv", "--plan", "out/plan.json", "--out", "out", "--overwrite")
    assert contents(here / "out").keys() == before.keys()
    assert Path("out/plan.json").read_bytes() == before[here / "out/plan.json"]


def test_a_later_report_clears_an_earlier_one_except_for_its_own_inputs(here):
    write(Place(here / "out"), REPORT_PAGE, "scores.csv", "plots/old.png")
    Path("link.csv").symlink_to("out/scores.csv")
    write(Place(here / "out"), REPORT_PAGE, inputs=[Path("link.csv")])
    assert {path.name for path in Path("out").iterdir()} == {REPORT_PAGE, MANIFEST, "scores.csv"}


def test_clearing_a_link_leaves_the_file_that_it_leads_to(here):
    write(Place(here), "wide.csv", "old.csv")
    Path("old.csv").unlink()
    Path("old.csv").symlink_to("table.csv")
    write(Place(here), "wide.csv")
    assert Path("table.csv").read_text() == TABLE


def test_a_report_does_not_clear_an_export(here):
    write(Place(here / "out"), "wide.csv")
    before = contents(here)
    for command in (
        "stats table.csv --plan plan.json --out",
        "train --table table.csv --label group --report",
    ):
        assert "holds an export" in refusal(*command.split(), "out", "--overwrite")
    assert contents(here) == before


def test_a_report_does_not_replace_an_export_of_a_single_file(here):
    write(Place(here / "scores.csv", "wide.csv"), "wide.csv")
    with pytest.raises(InputError, match="holds an export"):
        write(Place(here), REPORT_PAGE, "scores.csv")


def test_an_export_does_not_clear_a_report(demo_study, tmp_path):
    write(Place(tmp_path / "out"), REPORT_PAGE, "scores.csv")
    before = contents(tmp_path / "out")
    with pytest.raises(InputError, match="holds a report"):
        export(demo_study, Request("csv", traces=False), tmp_path / "out", replace=True)
    assert contents(tmp_path / "out") == before


def test_nothing_is_written_into_a_study_or_a_backup(study, tmp_path):
    backup = back_up(study)
    (tmp_path / "folder link").symlink_to(study.access.folder)
    (tmp_path / "file link").symlink_to(backup / "backup.db")
    for path in (tmp_path / "folder link/keys.json", backup / "backup.db", tmp_path / "file link"):
        with pytest.raises(InputError, match="folder of a study or a backup"):
            write_output(path, b"", replace=True)
    with pytest.raises(InputError, match="folder of a study or a backup"):
        write(Place(backup), "wide.csv")


def test_an_oversized_plan_or_sheet_is_refused_unread(here):
    Path("big.json").write_text(json.dumps({"methods": [0] * 100_000}))
    assert "larger than 0.25 MB" in refusal("stats", "table.csv", "--plan", "big.json", "--out", "out")
    assert "larger than 0.25 MB" in refusal("sheets", "--sheet", "big.json", "--out", "out.pdf")
