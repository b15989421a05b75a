"""A new key or format is made in a copy, and the study opens at every step on the way."""

import os
import secrets
import shutil
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from pathlib import Path

import psutil
import pytest

from tests.commands import PASSPHRASE, USER, output, start
from tests.stress_changes import RECOVERY_KEY, SHOWN_KEY, holdings, holdings_in, old_study
from trailpen.app.cli import safety, terminal
from trailpen.app.cli.study import init
from trailpen.app.errors import StudyError
from trailpen.app.study import accounts, backups, formats, keys
from trailpen.app.study.database import Database
from trailpen.app.study.log import log_entries
from trailpen.app.study.participants import Participant, find_participant, save_participant
from trailpen.app.study.study import Study, sign_in

NEW_KEY = keys.new_recovery_key()


@pytest.fixture
def clinic(study):
    accounts.add_account(study, "leaver", PASSPHRASE, ["examiner"])
    accounts.set_recovery_key(study, RECOVERY_KEY)
    save_participant(study, Participant("P1"))
    return study


@contextmanager
def as_kills_leave_it(folder, into):
    """Copies of the folder from just after each file in it was renamed, and from just before."""
    copies, replace = [], os.replace

    def copying_replace(source, target):
        is_watched = Path(target).parent == folder and Path(target).name != "backup-line.json"
        if is_watched and not copies:
            copies.append(shutil.copytree(folder, into / "0"))
        replace(source, target)
        if is_watched:
            copies.append(shutil.copytree(folder, into / str(len(copies))))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "replace", copying_replace)
        yield copies


def set_free_bytes(monkeypatch, free):
    usage = shutil.disk_usage(".")._replace(free=free)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)


def change_key_file_only(study):
    """As release 0.2.0 left a study when it was killed before the database had its new key."""
    with keys.changing(study.access.folder) as keyring:
        keyring.change_key(study.access.key, secrets.token_bytes(32), [USER], keys.recovery_secret(NEW_KEY))
    study.db.run("PRAGMA journal_mode = DELETE")
    study.close()


def test_a_kill_at_any_step_of_a_removal_leaves_the_account_and_old_key_or_neither(clinic, tmp_path):
    with as_kills_leave_it(clinic.access.folder, tmp_path / "killed") as folders:
        accounts.remove_account(clinic, "leaver", NEW_KEY)
    removed = []
    for folder in folders:
        has_new_key = keys.is_in_force(folder, NEW_KEY)
        access = accounts.recover(folder, NEW_KEY if has_new_key else RECOVERY_KEY, USER, PASSPHRASE)
        with Study(access) as study:
            assert find_participant(study, "P1")
            assert ("leaver" not in accounts.list_accounts(study)) == has_new_key
            assert (study.db.key == clinic.access.key) == has_new_key
        assert list(folder.glob("study-next*")) == []
        removed.append(has_new_key)
    assert removed == [False, False, True, True, True, True]


@pytest.mark.parametrize("number", range(1, keys.FORMAT))
def test_a_kill_at_any_step_of_an_upgrade_loses_nothing(number, tmp_path):
    folder = old_study(tmp_path, number)
    with as_kills_leave_it(folder, tmp_path / "killed") as folders:
        upgraded = holdings_in(folder)
    assert len(upgraded["blocks"]) == 2
    assert [holdings_in(killed) for killed in folders] == [upgraded] * 4
    assert {keys.Keyring.load(killed).format for killed in folders} == {keys.FORMAT}


def test_a_key_change_that_an_earlier_release_left_half_done_is_finished(clinic):
    change_key_file_only(clinic)
    with Study(sign_in(clinic.access.folder, USER, PASSPHRASE)) as study:
        assert list(accounts.list_accounts(study)) == [USER]
        assert "finished removing the account leaver" in [entry.action for entry in log_entries(study)]
    assert keys.Keyring.load(clinic.access.folder).former_key is None
    with pytest.raises(StudyError):
        Study(clinic.access)


def test_without_room_to_finish_a_key_change_the_study_still_opens_and_works(clinic, monkeypatch):
    change_key_file_only(clinic)
    with monkeypatch.context() as patch:
        set_free_bytes(patch, 1000)
        with Study(sign_in(clinic.access.folder, USER, PASSPHRASE)) as study:
            save_participant(study, Participant("P2"))
            assert study.db.run("PRAGMA journal_mode")[0][0] == "wal"
    assert keys.Keyring.load(clinic.access.folder).former_key
    assert holdings_in(clinic.access.folder)["people"] == {"P1", "P2"}
    assert keys.Keyring.load(clinic.access.folder).former_key is None


def test_a_removal_without_room_for_a_copy_is_refused_with_nothing_changed(clinic, monkeypatch):
    before = holdings(clinic)
    set_free_bytes(monkeypatch, clinic.db.size_bytes // 2)
    with pytest.raises(StudyError, match="Free 1 MB"):
        accounts.remove_account(clinic, "leaver", NEW_KEY)
    assert holdings_in(clinic.access.folder) == before
    assert keys.is_in_force(clinic.access.folder, RECOVERY_KEY)


def test_a_removal_is_backed_up_first_under_the_old_key(clinic):
    accounts.remove_account(clinic, "leaver", NEW_KEY)
    (backup,) = backups.list_backups(clinic)
    assert keys.is_in_force(Path(backup.path), RECOVERY_KEY)


def test_an_upgrade_that_loses_rows_is_not_swapped_in(tmp_path, monkeypatch):
    def careless(db, *given):
        run_formats(db, *given)
        db.run("DELETE FROM reviews")

    folder, run_formats = old_study(tmp_path, 2), formats.run_formats
    with monkeypatch.context() as patch:
        patch.setattr(formats, "run_formats", careless)
        with pytest.raises(StudyError, match="Some reviews are missing"):
            sign_in(folder, USER, PASSPHRASE)
    with Study(sign_in(folder, USER, PASSPHRASE)) as study:
        assert study.db.run("SELECT count(*) FROM reviews")[0][0] == 1


def in_old_study(folder, statement, *values):
    key = keys.Keyring.load(folder).unlock(USER, PASSPHRASE)
    with closing(Database(folder / "study.db", key)) as db:
        db.run(statement, *values)


def test_a_flaw_that_the_study_already_had_does_not_stop_its_upgrade(tmp_path):
    in_old_study(folder := old_study(tmp_path, 2), "UPDATE blocks SET samples = samples + 1 WHERE samples")
    (problem,) = holdings_in(folder)["problems"]
    assert "lacks some of its samples" in problem


def test_an_upgrade_backs_up_to_the_usual_place_when_the_chosen_one_is_unplugged(tmp_path):
    in_old_study(folder := old_study(tmp_path, 2), "UPDATE study SET backup_place = ?", str(tmp_path / "usb"))
    with Study(sign_in(folder, USER, PASSPHRASE)) as study:
        assert Path(backups.list_backups(study)[0].path).parent == backups.usual_place()
        assert backups.backup_place(study) == tmp_path / "usb"
    assert not (tmp_path / "usb").exists()


def test_programs_that_start_together_on_an_old_study_all_get_in(tmp_path):
    folder = old_study(tmp_path, 2)
    processes = [start("register", "--study", folder, "--participant", f"N{n}") for n in range(3)]
    said = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0, 0, 0], said
    assert holdings_in(folder)["people"] == {"P1", "N0", "N1", "N2"}


def test_a_program_that_comes_during_a_swap_waits_and_writes_to_the_new_database(clinic, monkeypatch):
    def register():
        with Study(sign_in(clinic.access.folder, USER, PASSPHRASE)) as study:
            save_participant(study, Participant("LATE"))

    def copy_and_be_joined(db, path, key=None):
        copy_to(db, path, key)
        if key:
            comers.append(pool.submit(register))
            assert wait(comers, timeout=0.5).not_done

    comers, copy_to = [], Database.copy_to
    monkeypatch.setattr(Database, "copy_to", copy_and_be_joined)
    with ThreadPoolExecutor(1) as pool:
        accounts.remove_account(clinic, "leaver", NEW_KEY)
    comers[0].result()
    assert find_participant(clinic, "LATE")


def test_the_swap_works_where_an_open_file_cannot_be_replaced(clinic, monkeypatch):
    def replace_as_windows_does(source, target):
        if {str(source), str(target)} & {file.path for file in psutil.Process().open_files()}:
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    old_key, replace = clinic.access.key, os.replace
    monkeypatch.setattr(os, "replace", replace_as_windows_does)
    accounts.remove_account(clinic, "leaver", NEW_KEY)
    assert clinic.access.key != old_key
    assert find_participant(clinic, "P1")


def test_what_a_crash_left_in_the_journal_is_in_the_copy(clinic, tmp_path):
    folder = shutil.copytree(clinic.access.folder, tmp_path / "crashed")
    assert (folder / "study.db-wal").stat().st_size
    output("accounts", "--study", folder, "--remove", "leaver")
    assert holdings_in(folder)["people"] == {"P1"}


@pytest.mark.parametrize("change", [{"remove": "leaver"}, {"new_key": True}], ids=str)
def test_a_new_recovery_key_is_shown_before_it_is_in_force(clinic, monkeypatch, capsys, change):
    def tell(message):
        shown.extend((key, keys.is_in_force(folder, key)) for key in SHOWN_KEY.findall(message))

    shown, folder = [], clinic.access.folder
    clinic.close()
    monkeypatch.setattr(terminal, "tell", tell)
    safety.accounts(folder, **change)
    ((key, was_in_force),) = shown
    assert (was_in_force, keys.is_in_force(folder, key)) == (False, True)
    assert f'"recovery_key": "{key}"' in capsys.readouterr().out


def test_a_first_recovery_key_is_shown_before_the_study_exists(tmp_path, monkeypatch):
    def tell(message):
        shown.extend((key, folder.exists()) for key in SHOWN_KEY.findall(message))

    shown, folder = [], tmp_path / "new"
    monkeypatch.setattr(terminal, "tell", tell)
    init(folder)
    ((key, existed),) = shown
    assert (existed, keys.is_in_force(folder, key)) == (False, True)


def test_a_removal_that_fails_says_that_the_key_shown_is_not_in_force(clinic):
    process = start("accounts", "--study", clinic.access.folder, "--remove", "leaver")
    _, said = process.communicate()
    assert "Close the study in every other window" in said
    assert "not in force. Keep the old one" in said
