"""Backups go by their own numbers, in a line for each copy of a study."""

import shutil
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.commands import PASSPHRASE, USER, refusal, result
from tests.stress_changes import RECOVERY_KEY, holdings_in, old_study
from trailpen.app.errors import StudyError
from trailpen.app.operations.restoring import restore
from trailpen.app.study import accounts, backup_folders, backups, keys
from trailpen.app.study.backup_choice import SeveralLines, choose_backup
from trailpen.app.study.backup_folders import Label, numbers_to_keep
from trailpen.app.study.backups import back_up, backups_holding, is_due, list_backups
from trailpen.app.study.database import Database, now
from trailpen.app.study.lines import LINE_FILE
from trailpen.app.study.log import last_change, log
from trailpen.app.study.participants import Participant, save_participant
from trailpen.app.study.study import Access, Study


@pytest.fixture
def place(study, tmp_path):
    backups.set_backup_place(study, tmp_path / "usb")
    accounts.set_recovery_key(study, RECOVERY_KEY)
    return tmp_path / "usb"


@pytest.fixture(params=["restored", "copied by hand"])
def copy_of(request, tmp_path):
    def make(study):
        folder = tmp_path / "trial"
        if request.param == "restored":
            access = restore(Path(list_backups(study)[0].path), folder, RECOVERY_KEY, USER, PASSPHRASE).access
        else:
            access = Access(shutil.copytree(study.access.folder, folder), USER, study.access.key)
        return stack.enter_context(Study(access))

    with ExitStack() as stack:
        yield make


def register(study, code):
    """Returns the entry in the log."""
    save_participant(study, Participant(code))
    return last_change(study)


def set_clock(monkeypatch, **ahead):
    """For the backups that are made from here on."""
    monkeypatch.setattr(backup_folders, "now", (datetime.now(UTC) + timedelta(**ahead)).isoformat)


def back_up_as_released(study, place, day):
    """As release 0.2.0 did: named by the clock, and with no label."""
    (path := place / f"trailpen-{study.id[:8]}-{day}-120000-000000").mkdir()
    study.db.copy_to(path / "backup.db")
    keys.Keyring.load(study.access.folder).save(path)
    study.db.put("backups", {"path": str(path), "made_at": now(), "log_id": last_change(study)})
    return path


def choices_in(place):
    with pytest.raises(SeveralLines) as asked:
        choose_backup(place, RECOVERY_KEY)
    return {backup.path for backup in asked.value.newest}


def test_a_backup_made_under_a_clock_that_ran_ahead_is_not_the_newest(study, place, monkeypatch):
    set_clock(monkeypatch, days=365)
    back_up(study)
    set_clock(monkeypatch, days=0)
    later = back_up(study)
    assert choose_backup(place, RECOVERY_KEY).path == later


@pytest.mark.parametrize(("hours", "due"), [(-5, True), (-1, False), (1, True), (9000, True)])
def test_a_change_makes_a_backup_due_unless_the_last_is_recent(study, monkeypatch, hours, due):
    set_clock(monkeypatch, hours=hours)
    back_up(study)
    assert not is_due(study)
    register(study, "P1")
    assert is_due(study) == due


def test_many_changes_make_a_backup_due_under_a_clock_that_stands_still(study):
    back_up(study)
    with study.db.transaction():
        for _ in range(backups.MOST_CHANGES):
            log(study, "changed something", changes=True)
    assert is_due(study)


def test_backups_thin_out_by_their_numbers_and_the_last_of_each_format_stays():
    labels = []
    for number in range(1, 301):
        made_in = 2 if number <= 7 else 3
        labels.append(Label(line="a", number=number, folder="", made_at="", format=made_in, log_id=1))
        kept = numbers_to_keep(labels)
        labels = [label for label in labels if label.number in kept]
    assert sorted(kept) == [7, 64, 128, 192, 240, 256, 272, 288, 292, 296, 297, 298, 299, 300]


def test_the_list_and_the_place_agree_after_thinning_whatever_the_clock_says(study, place, monkeypatch):
    made = []
    for days in range(9):
        set_clock(monkeypatch, days=-40 * days)
        made.append(back_up(study))
    kept = [made[number - 1] for number in (9, 8, 7, 6, 5, 4, 1)]
    assert [Path(backup.path) for backup in list_backups(study)] == kept
    assert set(place.iterdir()) == set(kept)


def test_a_copy_prunes_none_of_the_live_studys_backups(study, place, copy_of):
    live = [back_up(study) for _ in range(3)]
    trial = copy_of(study)
    for _ in range(8):
        back_up(trial)
    assert all(path.exists() for path in live)


def test_a_place_with_a_copys_backups_asks_which_to_restore(study, place, copy_of):
    live = back_up(study)
    trial = copy_of(study)
    back_up(trial)
    theirs = back_up(trial)
    assert choices_in(place) == {live, theirs}
    assert f"{live}: number 1 of the study in {study.access.folder}" in refusal_to_restore(place)


def refusal_to_restore(place):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TRAILPEN_RECOVERY_KEY", RECOVERY_KEY)
        return refusal("restore", place, "--study", place.with_name("again"))


def test_a_copys_backups_are_listed_and_named_by_an_erasure(study, place, copy_of):
    back_up(study)
    entry = register(study, "P1")
    live = back_up(study)
    theirs = back_up(copy_of(study))
    assert backups_holding(study, entry) == [str(live), str(theirs)]
    listed = result("backup", "--study", study.access.folder, "--list")
    assert [other["path"] for other in listed["other_backups"]] == [str(theirs)]


def test_a_folder_put_back_to_an_earlier_day_begins_a_line_of_its_own(study, place):
    back_up(study)
    earlier = (study.access.folder / LINE_FILE).read_bytes()
    later = back_up(study)
    (study.access.folder / LINE_FILE).write_bytes(earlier)
    put_back = back_up(study)
    assert choices_in(place) == {later, put_back}


def test_an_erasure_names_unplugged_and_unfinished_backups_and_those_from_an_upgrade(study, place, tmp_path):
    study.db.put("backups", {"path": str(tmp_path / "away" / "b"), "made_at": now(), "log_id": 0})
    (draft := place / f".unfinished-trailpen-{study.id[:8]}-0").mkdir()
    assert backups_holding(study, register(study, "P1")) == [str(tmp_path / "away" / "b"), str(draft)]


def test_restoring_an_older_backup_names_the_newer(study, place, tmp_path):
    older, newer = back_up(study), back_up(study)
    restored = restore(older, tmp_path / "restored", RECOVERY_KEY, USER, PASSPHRASE)
    assert restored.backup == older
    assert f"Another backup may hold later work: {newer}" in restored.notes[1]


def test_backups_of_the_earlier_release_restore_in_the_order_that_they_were_made(study, place, tmp_path):
    back_up_as_released(study, place, "20300101")
    register(study, "LATER")
    later = back_up_as_released(study, place, "20260101")
    assert restore(place, tmp_path / "restored", RECOVERY_KEY, USER, PASSPHRASE).backup == later
    assert holdings_in(tmp_path / "restored")["people"] == {"LATER"}
    assert sorted(path.name for path in later.iterdir()) == ["backup.db", "keys-spare.json", "keys.json"]


def test_the_earlier_releases_backups_stay_listed_and_give_way_to_the_studys_next(study, place):
    earlier = back_up_as_released(study, place, "20300101")
    newer = back_up(study)
    assert [Path(backup.path) for backup in list_backups(study)] == [newer, earlier]
    assert choose_backup(place, RECOVERY_KEY).path == newer


def test_a_copy_does_not_outrank_the_earlier_releases_backups(study, place, copy_of):
    back_up_as_released(study, place, "20260101")
    live = back_up_as_released(study, place, "20260102")
    theirs = back_up(copy_of(study))
    assert choices_in(place) == {live, theirs}


@pytest.mark.parametrize("number", range(1, keys.FORMAT))
def test_the_backup_from_before_an_upgrade_restores_and_leaves_its_place_alone(number, tmp_path):
    upgraded = holdings_in(old_study(tmp_path, number))
    (backup,) = backups.usual_place().iterdir()
    restore(backups.usual_place(), tmp_path / "restored", RECOVERY_KEY, USER, PASSPHRASE)
    assert holdings_in(tmp_path / "restored") == upgraded
    assert list(backups.usual_place().iterdir()) == [backup]


def test_a_backup_leaves_the_room_that_a_block_needs(study, place, monkeypatch):
    usage = shutil.disk_usage(place)._replace(free=50_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(StudyError, match="A backup needs more room"):
        back_up(study)
    assert list(place.iterdir()) == []


def test_a_backup_under_way_holds_no_lock_that_a_block_needs(study, place, monkeypatch):
    def copy_while_a_block_starts(db, path):
        with db._connected() as connection:
            connection.execute("BEGIN").execute("SELECT * FROM study").fetchall()
            with Study(study.access) as desk, desk.not_recording(0):
                register(desk, "P1")
        copy_to(db, path)

    copy_to = Database.copy_to
    monkeypatch.setattr(Database, "copy_to", copy_while_a_block_starts)
    path = back_up(study)
    assert backups_holding(study, last_change(study)) == [str(path)]
