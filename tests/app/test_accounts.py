import csv
import io
from dataclasses import replace

import pytest
import sqlcipher3

from tests.commands import PASSPHRASE, USER, output, refusal, result
from trailpen.app.errors import InputError, StudyError
from trailpen.app.study import accounts, keys
from trailpen.app.study.participants import Participant, find_participant, save_participant
from trailpen.app.study.study import Study, sign_in
from trailpen.app.study.visits import add_visit, set_diagnosis, set_notes, visits_of

OTHER = "another passphrase"


@pytest.fixture
def as_role(study, monkeypatch):
    """Signs the command line in as someone who has one role, in a study with one diagnosed patient."""
    visit = add_visit(study, save_participant(study, Participant("P1", "Wendelgard", "1951")).id)
    set_diagnosis(study, visit.id, "mci")
    set_notes(study, visit.id, {}, "Came with Wendelgard's son")

    def sign(role):
        accounts.add_account(study, role.upper()[:5], OTHER, [role])
        monkeypatch.setenv("TRAILPEN_USER", role[:5])
        monkeypatch.setenv("TRAILPEN_PASSPHRASE", OTHER)
        return Study(sign_in(study.access.folder, role[:5], OTHER))

    return sign


def test_an_examiner_is_blind_to_the_diagnosis_and_the_screen(as_role):
    with as_role("examiner") as study:
        folder, person = ("--study", study.access.folder), find_participant(study, "P1")
        assert (person.name, visits_of(study, person.id)[0].diagnosis) == ("Wendelgard", None)
    output("stopwatch", *folder, "--participant", "P1", "--sheet", "shape-A", "--time", "50")
    assert "blind" in result("results", *folder, "--participant", "P1")["why_no_screen"]
    for command in (("diagnose", "--participant", "P1", "--diagnosis", "ad"), ("train",), ("accounts",)):
        assert "needs the role" in refusal(*command, *folder)


def test_a_researcher_sees_no_name_or_note_and_cannot_lose_one(study, as_role, tmp_path):
    with as_role("researcher") as own:
        folder, person = ("--study", own.access.folder), find_participant(own, "P1")
        assert (person.name, visits_of(own, person.id)[0].diagnosis) == ("", "mci")
        save_participant(own, replace(person, education_years=9))
    assert "Wendelgard" not in output("results", *folder, "--participant", "P1")
    assert "needs the role" in refusal(
        "export", *folder, "--format", "csv", "--identified", "--out", tmp_path / "x"
    )
    assert "needs the role" in refusal(
        "record", *folder, "--participant", "P1", "--sheet", "shape-A", "--source", "simulate:mci"
    )
    assert find_participant(study, "P1") == replace(person, name="Wendelgard", education_years=9)


def test_an_administrator_resets_passphrases_and_sees_no_results(study, as_role, monkeypatch):
    folder = ("--study", study.access.folder)
    with as_role("administrator") as own, pytest.raises(InputError, match="needs an administrator"):
        accounts.set_roles(own, USER, ["examiner"]), accounts.set_roles(own, "admin", ["examiner"])
    assert "needs the role" in refusal("results", *folder, "--participant", "P1")
    monkeypatch.setenv("TRAILPEN_NEW_PASSPHRASE", "a third passphrase")
    found = result("accounts", *folder, "--passphrase-of", USER)
    assert found == {"accounts": {"admin": ["administrator"], USER: ["examiner"]}}
    assert sign_in(study.access.folder, USER, "a third passphrase").key == study.access.key
    with pytest.raises(StudyError, match="wrong"):
        sign_in(study.access.folder, USER, PASSPHRASE)


def test_the_log_holds_codes_and_no_names_and_only_grows(study, as_role):
    folder = ("--study", study.access.folder)
    output("results", *folder, "--participant", "P1")
    entries = list(csv.DictReader(io.StringIO(output("log", *folder))))
    assert [entry["action"] for entry in entries if entry["participant"] == "P1"] == [
        "viewed a result",
        "changed a visit's notes",
        "set a diagnosis",
        "added a visit",
        "registered a participant",
    ]
    assert (entries[0]["user"], entries[0]["action"]) == (USER, "signed in")
    assert not {"P1", "Wendelgard"} & {word for row in study.db.run("SELECT * FROM log") for word in row}
    for statement in ("DELETE FROM log", "UPDATE log SET user = ''"):
        with pytest.raises(sqlcipher3.IntegrityError, match="only added to"):
            study.db.run(statement)


def test_removing_an_account_changes_the_key_and_the_others_keep_their_passphrases(study):
    for user in ("leaver", "stayer"):
        accounts.add_account(study, user, OTHER, ["clinician"])
    save_participant(study, Participant("P1"))
    old, recovery_key = study.access, keys.new_recovery_key()
    accounts.remove_account(study, "leaver", recovery_key)
    study.close()
    with Study(new := sign_in(old.folder, "stayer", OTHER)) as reopened:
        assert find_participant(reopened, "P1")
    assert accounts.recover(old.folder, recovery_key, USER, OTHER).key == new.key != old.key
    assert keys.Keyring.load(old.folder).former_key is None
    with pytest.raises(StudyError, match="wrong"):
        sign_in(old.folder, "leaver", OTHER)
    with pytest.raises(StudyError):
        Study(old)


def test_no_key_changes_while_another_program_has_the_study_open(study):
    accounts.add_account(study, "leaver", OTHER, ["clinician"])
    with Study(study.access) as second, pytest.raises(StudyError, match="is busy"):
        accounts.remove_account(second, "leaver", keys.new_recovery_key())
    assert sign_in(study.access.folder, "leaver", OTHER).key == study.access.key
