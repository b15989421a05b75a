"""What a killed program leaves on disk, and what the next start does about it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.commands import output
from trailpen.app.files import drafts
from trailpen.app.files.disk import drafting, drafting_file, write_whole
from trailpen.app.files.drafts import remove_abandoned_drafts

NAME = "Zelda Quorn"
#: A program that ends without clearing up, after a given number of its renames.
WRITER = f"""
import os, sys
from pathlib import Path
from trailpen.app.exports.output import Place, output_to
from trailpen.app.files.disk import write_whole

path, renames = Path(sys.argv[1]), int(sys.argv[2])

def die_when_due(event, arguments):
    global renames
    if event == "os.rename" and str(path.parent) in str(arguments[1]):
        if not renames:
            os._exit(9)
        renames -= 1

sys.addaudithook(die_when_due)
if path.suffix == ".pdf":
    write_whole(path, b"{NAME}")
else:
    with output_to(Place(path, "wide.csv" if path.suffix else None), replace=False) as output:
        for name in ("wide.csv", "long.csv", "traces/1.csv"):
            output.write(name, b"{NAME}")
"""


@pytest.fixture
def place(tmp_path):
    (tmp_path / "place").mkdir()
    return tmp_path / "place"


@pytest.fixture
def notes(_isolated):
    return drafts._notes_folder()


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def kill_writing(path, renames=0):
    assert subprocess.run([sys.executable, "-c", WRITER, path, str(renames)]).returncode == 9
    assert any(NAME in file.read_text() for file in files_in(path.parent))


@pytest.mark.parametrize(
    ("name", "renames"), [("result.pdf", 0), ("export", 0), ("cohort.csv", 0), ("cohort.csv", 2)]
)
def test_any_command_removes_what_a_killed_program_left(place, notes, name, renames):
    kill_writing(place / name, renames)
    output("--version")
    assert files_in(place) == []
    assert files_in(notes) == []


def test_a_file_that_was_edited_since_the_kill_stays(place):
    kill_writing(place / "cohort.csv", renames=1)
    (place / "cohort.csv").write_text("mine")
    remove_abandoned_drafts()
    assert files_in(place) == [place / "cohort.csv"]


def test_a_running_programs_draft_stays(place):
    with drafting_file(place / "result.pdf") as draft:
        draft.write_text(NAME)
        output("--version")
        remove_abandoned_drafts()
        write_whole(place / "other.pdf", b"")
    assert (place / "result.pdf").read_text() == NAME


def test_finished_work_leaves_no_draft_and_no_note(place, notes):
    with drafting(place) as draft:
        write_whole(draft / "a", b"")
    assert [*place.iterdir()] == [place / "a"]
    assert files_in(notes) == []


def test_without_a_state_folder_the_next_write_there_removes_the_draft(place, tmp_path):
    (tmp_path / "state").write_text("a file, in which no note can be made")
    kill_writing(place / "cohort.csv")
    output("--version")
    write_whole(place / "result.pdf", b"")
    assert [*place.iterdir()] == [place / "result.pdf"]


def test_a_note_goes_when_its_folder_was_deleted(place, notes):
    kill_writing(place / "result.pdf")
    shutil.rmtree(place)
    remove_abandoned_drafts()
    assert files_in(notes) == []


def test_a_note_waits_for_a_disk_that_is_away_but_not_for_ever(place, notes):
    kill_writing(place / "result.pdf")
    (note,) = files_in(notes)
    note.write_text(json.dumps({"place": str(place / "unplugged"), "disk": place.stat().st_dev + 1}))
    remove_abandoned_drafts()
    assert note.exists()
    os.utime(note, (0, 0))
    remove_abandoned_drafts()
    assert not note.exists()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot sync a folder")
def test_a_draft_is_synced_before_its_rename_and_the_new_name_after(place, monkeypatch):
    events, rename = [], Path.rename
    monkeypatch.setattr(os, "fsync", lambda descriptor: events.append(os.fstat(descriptor).st_ino))
    monkeypatch.setattr(Path, "rename", lambda *paths: events.append("rename") or rename(*paths))
    with drafting(place / "new") as draft:
        (draft / "a").write_text("a")
    at = events.index("rename")
    assert {path.stat().st_ino for path in (place / "new", place / "new" / "a")} <= set(events[:at])
    assert place.stat().st_ino in events[at:]
