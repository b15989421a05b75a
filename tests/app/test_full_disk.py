"""A study is read on a disk that is really full."""

import shutil

import pytest

from tests.commands import PASSPHRASE, USER, refusal, result
from tests.small_disk import CannotMount, fill, free, small_disk
from trailpen.app.errors import StudyError
from trailpen.app.operations import measuring
from trailpen.app.study.participants import Participant, find_participant, save_participant
from trailpen.app.study.study import Study, sign_in
from trailpen.app.study.visits import all_visits


@pytest.fixture
def disk(tmp_path):
    try:
        with small_disk(tmp_path / "disk", megabytes=64) as folder:
            yield folder
    except CannotMount as reason:
        pytest.skip(str(reason))


@pytest.mark.parametrize(
    ("left_bytes", "no_more_files"),
    [(0, False), (0, True), (40_000, False)],
    ids=["full", "no file", "nearly"],
)
def test_a_result_is_the_same_when_no_measure_can_be_saved(demo_study, disk, left_bytes, no_more_files):
    demo_study.db.run("DELETE FROM outcomes")
    demo_study.close()
    folder = shutil.copytree(demo_study.access.folder, disk / "demo", ignore=shutil.ignore_patterns("*.lock"))
    fill(disk, left_bytes, no_more_files)
    asked = ("results", "--participant", "SIM-001", "--study")
    assert result(*asked, folder) == result(*asked, demo_study.access.folder)


@pytest.mark.parametrize("no_more_files", [False, True])
def test_what_a_crash_left_in_the_journal_is_read_and_freed_space_is_used_at_once(study, disk, no_more_files):
    save_participant(study, Participant("P1"))
    folder = shutil.copytree(study.access.folder, disk / "clinic", ignore=shutil.ignore_patterns("*-shm"))
    fill(disk, no_more_files=no_more_files)
    with Study(sign_in(folder, USER, PASSPHRASE)) as full, Study(full.access) as second:
        assert find_participant(full, "P1")
        assert "disk" in refusal("register", "--study", folder, "--participant", "P2").replace(str(disk), "")
        free(disk)
        save_participant(full, Participant("P2"))
        assert find_participant(second, "P2")


def test_measures_that_cannot_be_saved_keep_the_order_of_recording(demo_study, monkeypatch):
    def refuse(study, batch):
        raise StudyError("The disk is full.")

    visit_ids = [visit.id for visit in all_visits(demo_study)[:2]]
    outcomes = measuring.outcomes_of(demo_study, visit_ids)
    first, *later = outcomes[visit_ids[0]]
    demo_study.db.run("DELETE FROM outcomes WHERE block_id = ?", first.block_id)
    monkeypatch.setattr(measuring, "save_measures", refuse)
    assert later
    assert measuring.outcomes_of(demo_study, visit_ids) == outcomes
    measures = measuring.measures_of(demo_study, visit_ids)[visit_ids[0]]
    assert [measured.outcome for measured in measures] == [first, *later]
