"""Backups, restoring and a full disk, in the window."""

import shutil
import threading

import pytest

from tests.commands import PASSPHRASE, USER
from tests.small_disk import CannotMount, fill, small_disk
from tests.stress_changes import RECOVERY_KEY
from trailpen.app.study import accounts, backups
from trailpen.app.study.database import Database
from trailpen.app.study.participants import Participant, find_participant, save_participant
from trailpen.app.study.study import Access, Study
from trailpen.app.study.visits import all_visits


@pytest.fixture
def go_on(monkeypatch):
    """Holds every backup in the middle until it is set."""

    def held_copy(db, path):
        copy_to(db, path)
        event.wait(100)

    event, copy_to = threading.Event(), Database.copy_to
    monkeypatch.setattr(Database, "copy_to", held_copy)
    yield event
    event.set()


def test_signing_out_does_not_wait_for_the_backup_and_quitting_does(window, study, go_on):
    window.open_study(study.access)
    save_participant(study, Participant("P1"))
    assert window.sign_out()
    assert window.welcome.notice.isVisible()
    assert backups.list_backups(study) == []
    go_on.set()
    assert window.close()
    assert [str(path) for path in backups.usual_place().iterdir()] == [backups.list_backups(study)[0].path]


def test_a_block_starts_while_a_backup_is_under_way(window, user, study, go_on):
    _, desk = user.sit_down(study, "simulate:healthy")
    window.workspace.backups.start()
    user.wait(lambda: list(backups.usual_place().glob("*/backup.db")))
    user.press("Space")
    user.wait(lambda: desk.recorder)
    assert window.workspace.backups.is_running
    go_on.set()


def test_a_change_made_during_one_backup_is_in_the_last(window, user, study, go_on):
    window.open_study(study.access)
    window.workspace.backups.start()
    user.wait(lambda: list(backups.usual_place().glob("*/backup.db")))
    save_participant(study, Participant("P1"))
    window.sign_out()
    go_on.set()
    user.wait(lambda: not window.welcome.notice.isVisible())
    assert backups.list_backups(study)[0].log_id > 0


@pytest.fixture
def unplugged(window, study, tmp_path):
    backups.set_backup_place(study, tmp_path / "usb")
    (tmp_path / "usb").rmdir()
    window.open_study(study.access)


@pytest.mark.usefixtures("unplugged")
def test_a_backup_that_fails_after_signing_out_is_told_of(window, user):
    window.sign_out()
    user.wait(window.welcome.job.problem.text)
    assert "clinic was not backed up" in window.welcome.job.problem.text()


@pytest.mark.usefixtures("unplugged")
def test_a_backup_that_fails_on_quitting_keeps_the_window_open_once(window):
    assert not window.close()
    assert "cannot be reached" in window.welcome.job.problem.text()
    assert window.close()


def test_restoring_a_place_with_two_lines_asks_which_and_says_what_was_taken(window, user, study, tmp_path):
    accounts.set_recovery_key(study, RECOVERY_KEY)
    with Study(
        Access(shutil.copytree(study.access.folder, tmp_path / "trial"), USER, study.access.key)
    ) as trial:
        backups.back_up(trial)
    save_participant(study, Participant("P1"))
    live = backups.back_up(study)
    user.press("Alt+R")
    dialog = user.dialog
    dialog.backup.line.setText(str(live.parent))
    dialog.folder.line.setText(str(tmp_path / "restored"))
    dialog.user.setFocus()
    user.type(USER, PASSPHRASE, PASSPHRASE, RECOVERY_KEY)
    user.press("Return")
    assert "Choose the copy that was in use" in dialog.problem.text()
    user.press(*["Down"] * dialog.copies.findData(str(live)), "Return")
    assert find_participant(window.workspace.study, "P1")
    assert f"restored from {live}" in user.dialog.text()


def test_a_result_opens_on_a_really_full_disk(window, user, demo_study, tmp_path):
    visit_id = all_visits(demo_study)[0].id
    demo_study.db.run("DELETE FROM outcomes")
    demo_study.close()
    access = demo_study.access
    try:
        with small_disk(tmp_path / "disk", megabytes=64) as disk:
            folder = shutil.copytree(access.folder, disk / "demo")
            fill(disk)
            window.open_study(Access(folder, access.user, access.key))
            window.workspace.show_result(visit_id)
            user.wait(lambda: window.workspace.results.result)
            assert window.workspace.results.result.screen
            assert window.sign_out()
    except CannotMount as reason:
        pytest.skip(str(reason))
