"""Backups, erasure, earlier formats, and where a study may lie."""

import json
import shutil
from collections import namedtuple
from pathlib import Path

import pytest

from tests import stress
from tests.commands import PASSPHRASE, USER, output, refusal, result
from trailpen.app.errors import StudyError
from trailpen.app.launcher import add_launcher
from trailpen.app.operations.demo_archive import add_archive
from trailpen.app.operations.results import visit_result
from trailpen.app.operations.training import train_study
from trailpen.app.study import backups
from trailpen.app.study.erasure import erase_participant
from trailpen.app.study.keys import FORMAT
from trailpen.app.study.participants import Participant, find_participant, save_participant
from trailpen.app.study.place import check_local, check_space
from trailpen.app.study.study import Study, sign_in
from trailpen.app.study.verify import verify
from trailpen.app.study.visits import visits_of

STUDIES = Path(__file__).parents[1] / "data" / "studies"


def test_a_backup_is_made_unasked_and_restores_elsewhere_with_the_recovery_key_alone(tmp_path, monkeypatch):
    folder, place = tmp_path / "clinic", tmp_path / "usb"
    assert "inside the study" in refusal("init", folder, "--backups", folder / "copies")
    monkeypatch.setenv("TRAILPEN_RECOVERY_KEY", result("init", folder, "--backups", place)["recovery_key"])
    output("register", "--study", folder, "--participant", "P1", "--name", "Wendelgard")
    assert result("backup", "--study", folder, "--list")["last"] == "0 min ago"
    files = [path for path in place.rglob("*") if path.is_file()]
    assert not any(b"Wendelgard" in path.read_bytes() or path.stat().st_mode & 0o077 for path in files)
    shutil.rmtree(folder)
    monkeypatch.setenv("TRAILPEN_USER", "someone new")
    monkeypatch.setenv("TRAILPEN_PASSPHRASE", "another passphrase")
    moved = place.rename(tmp_path / "elsewhere")
    output("restore", moved, "--study", tmp_path / "restored")
    with Study(sign_in(tmp_path / "restored", "someone new", "another passphrase")) as study:
        assert (person := find_participant(study, "P1")).name == "Wendelgard"
        assert erase_participant(study, person).backups == [*map(str, moved.iterdir())]
    (file,) = moved.rglob("backup.db")
    file.write_bytes(file.read_bytes()[:-4096] + bytes(4096))
    assert "damaged" in refusal("restore", moved, "--study", tmp_path / "second")
    assert not (tmp_path / "second").exists()


def test_an_unplugged_disk_is_told_of_and_not_stood_in_for(study, tmp_path):
    backups.set_backup_place(study, place := tmp_path / "usb")
    place.rmdir()
    assert "cannot be reached" in refusal("backup", "--study", study.access.folder)
    assert not place.exists()


def test_erasure_leaves_no_row_and_no_page_and_names_the_backups_that_remain(cohort_study, tmp_path):
    study = cohort_study
    earlier = backups.back_up(study)
    person = save_participant(
        study, Participant(**vars(find_participant(study, "SIM-001")) | {"name": "Wendelgard"})
    )
    add_archive(study, 8)
    train_study(study)
    visit_result(study, visit_id := visits_of(study, person.id)[0].id)
    (samples,) = study.db.run("SELECT data FROM chunks ORDER BY rowid LIMIT 1")[0]
    later = backups.back_up(study)
    erasure = erase_participant(study, person)
    assert (erasure.visits, erasure.models_removed, erasure.backups) == (1, 1, [str(later), str(earlier)])
    assert verify(study).problems == []
    pages = stress.decrypted_pages(study.access)
    assert b"SIM-002" in pages
    assert not any(text in pages for text in (b"Wendelgard", b"SIM-001", samples[24_000:24_048]))
    assert pages.count(visit_id.encode()) <= 2  # the mark against its return, and that mark's index


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_study_of_every_format_opens_whole(number, tmp_path):
    """Each holds a simulated practice block that was reviewed, and a stopwatch block, at one visit."""
    folder = shutil.copytree(STUDIES / f"format-{number}", tmp_path / "clinic")
    with Study(sign_in(folder, USER, PASSPHRASE)) as study:
        person = find_participant(study, "P1")
        found = visit_result(study, visits_of(study, person.id)[0].id)
        assert (person.name, person.born, person.research_consent) == ("王芳", "1951-03-27", True)
        assert (found.visit.diagnosis, found.visit.note) == ("mci", "Wore glasses")
        assert found.visit.assessment.mmse == (None if number < 2 else 26)
        drawn, typed = (block.scored for block in found.blocks)
        assert (len(drawn.trace), drawn.counts.targets_reached, drawn.block.review.reviewer) == (
            2176,
            8,
            USER,
        )
        assert (typed.counts.completion_s, typed.counts.errors, verify(study).problems) == (161, 1, [])
        assert len(backups.list_backups(study)) >= 1 or number == FORMAT
    assert sign_in(folder, USER, PASSPHRASE) == study.access
    assert json.loads((folder / "keys.json").read_text())["format"] == FORMAT


def test_a_database_from_a_newer_version_is_refused_untouched(study):
    study.db.run(f"PRAGMA user_version = {FORMAT + 1}")
    study.close()
    before = (study.access.folder / "study.db").read_bytes()
    assert "newer Trailpen" in refusal("verify", "--study", study.access.folder)
    assert (study.access.folder / "study.db").read_bytes() == before


@pytest.mark.parametrize("name", ["Dropbox", "OneDrive - NHS Trust", "Google Drive/My Drive"])
def test_a_study_in_a_synced_folder_is_refused(study, tmp_path, name):
    assert "bundles" in refusal("init", tmp_path / name / "new")
    moved = shutil.copytree(study.access.folder, tmp_path / name / "moved")
    with pytest.raises(StudyError, match="cloud-synced"):
        sign_in(moved, USER, PASSPHRASE)


def test_a_network_disk_and_a_nearly_full_one_are_refused(tmp_path, monkeypatch):
    mount = namedtuple("Mount", "mountpoint fstype opts")
    mounts = [mount("/", "ext4", "rw"), mount(str(tmp_path / "share"), "cifs", "rw")]
    monkeypatch.setattr("psutil.disk_partitions", lambda all: mounts)
    check_local(tmp_path / "shared notes")
    with pytest.raises(StudyError, match="network folder"):
        check_local(tmp_path / "share" / "clinic")
    monkeypatch.setattr("shutil.disk_usage", lambda _: namedtuple("Usage", "free")(20_000_000))
    with pytest.raises(StudyError, match="20 MB is left"):
        check_space(tmp_path)


def test_kills_and_a_full_disk_leave_a_study_that_verifies_with_all_that_was_committed(tmp_path):
    assert stress.run(tmp_path, kills=4, seed=0) == []


def test_kills_and_a_really_full_disk_leave_a_whole_study_before_or_after_each_large_change(tmp_path):
    assert stress.run_changes(tmp_path, trials=1, seed=0) == []
    if not stress.FULL_DISK_TALLY:
        pytest.skip("The kills passed, but no small disk can be mounted here, so none was really filled.")


def test_the_launcher_starts_the_installed_window(tmp_path, monkeypatch):
    (program := tmp_path / "my programs" / "trailpen-window").parent.mkdir()
    program.touch(0o755)
    monkeypatch.setattr("sysconfig.get_path", lambda _: str(program.parent))
    assert f'"{program}"' in add_launcher().read_text()
