"""Restoring a backup that is older than a withdrawal or an erasure."""

import shutil
from pathlib import Path

import pytest

from tests.commands import PASSPHRASE, USER, output, result
from trailpen.app.study.participants import list_participants
from trailpen.app.study.study import Study, sign_in


@pytest.fixture
def backup(tmp_path, monkeypatch):
    """Of three people who consent."""
    made = result("init", tmp_path / "live", "--backups", tmp_path / "usb")
    monkeypatch.setenv("TRAILPEN_RECOVERY_KEY", made["recovery_key"])
    (table := tmp_path / "t.csv").write_text("ID,name\nP1,Ann Quorn\nP2,Bo\nP3,Cy")
    output("import", table, "--study", tmp_path / "live", "--consent")
    return result("backup", "--study", tmp_path / "live", "--list")["backups"][0]["path"]


def consents(folder):
    with Study(sign_in(folder, USER, PASSPHRASE)) as study:
        return {person.code: person.research_consent for person in list_participants(study)}


def test_a_restore_names_and_applies_them(backup, tmp_path):
    output("erase", "--study", tmp_path / "live", "--participant", "P1", "--yes")
    output("register", "--study", tmp_path / "live", "--participant", "P2", "--no-consent")
    notes = " ".join(result("restore", backup, "--study", tmp_path / "restored")["notes"])
    assert "erased again: P1" in notes
    assert "is so again: P2" in notes
    assert consents(tmp_path / "restored") == {"P2": False, "P3": True}
    assert not any(b"Quorn" in path.read_bytes() for path in (tmp_path / "usb").glob("*/withdrawals.json"))


def test_an_erasure_in_a_trial_copy_is_named_but_not_applied(backup, tmp_path):
    output("restore", backup, "--study", tmp_path / "trial")
    output("erase", "--study", tmp_path / "trial", "--participant", "P1", "--yes")
    assert "has erased P1" in " ".join(result("restore", backup, "--study", tmp_path / "restored")["notes"])
    assert "P1" in consents(tmp_path / "restored")


def test_a_backup_that_was_copied_away_learns_of_them_from_the_studys_place(backup, tmp_path):
    copy = shutil.copytree(backup, tmp_path / "zip stick" / Path(backup).name)
    output("erase", "--study", tmp_path / "live", "--participant", "P1", "--yes")
    output("restore", copy, "--study", tmp_path / "restored")
    assert "P1" not in consents(tmp_path / "restored")
