import json
import math
from dataclasses import replace
from datetime import date

import pytest

from tests.commands import PASSPHRASE, USER, output, refusal, result, start
from trailpen.app.errors import InputError, StudyError
from trailpen.app.study.participants import Participant, find_participant, list_participants, save_participant
from trailpen.app.study.study import Study, sign_in
from trailpen.app.study.visits import add_visit, visits_of


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_study_is_private_and_holds_no_readable_name(study):
    save_participant(study, Participant("P-4711", "Wendelgard 王", "1951-03-27"))
    folder = study.access.folder
    for data in contents(folder).values():
        assert not any(
            text.encode() in data for text in ("P-4711", "Wendelgard", "1951-03", "SQLite", PASSPHRASE)
        )
    assert all(path.stat().st_mode & 0o077 == 0 for path in [folder, *folder.iterdir()])


def test_a_wrong_passphrase_changes_nothing_and_the_recovery_key_sets_a_new_one(tmp_path, monkeypatch):
    folder = tmp_path / "a study? #1 研究"
    recovery_key = result("init", folder)["recovery_key"]
    before = contents(folder)
    monkeypatch.setenv("TRAILPEN_PASSPHRASE", "another passphrase")
    assert "user or passphrase is wrong" in refusal("verify", "--study", folder)
    assert "already holds" in refusal("init", folder)
    monkeypatch.setenv("TRAILPEN_RECOVERY_KEY", "AAAA")
    assert "not the recovery key" in refusal("reset-passphrase", "--study", folder)
    assert contents(folder) == before
    monkeypatch.setenv("TRAILPEN_RECOVERY_KEY", recovery_key.lower().replace("-", " ").replace("o", "0"))
    output("reset-passphrase", "--study", folder)
    assert result("verify", "--study", folder)["ok"]


def test_a_short_or_absent_passphrase_creates_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("TRAILPEN_PASSPHRASE", "short")
    assert "too short" in refusal("init", tmp_path / "new")
    monkeypatch.delenv("TRAILPEN_USER")
    assert "TRAILPEN_USER" in refusal("init", tmp_path / "new")
    assert "holds no study" in refusal("verify", "--study", tmp_path / "new")
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("name", ["study.db", "keys.json"])
@pytest.mark.parametrize("damage", ["flipped", "cut", "emptied", "deleted"])
def test_a_damaged_file_is_named_and_left_as_it_is(study, name, damage):
    study.close()
    path = study.access.folder / name
    data = bytearray(path.read_bytes())
    data[100] ^= 1
    path.unlink()
    if damage != "deleted":
        path.write_bytes({"flipped": data, "cut": data[: len(data) // 2], "emptied": b""}[damage])
    before = contents(path.parent)
    with pytest.raises(StudyError, match=f"{name} is (damaged|missing)"):
        Study(sign_in(path.parent, USER, PASSPHRASE))
    assert contents(path.parent) == before


def test_the_spare_key_file_opens_the_study(study):
    folder = study.access.folder
    (folder / "keys-spare.json").replace(folder / "keys.json")
    assert sign_in(folder, USER.upper(), PASSPHRASE) == study.access


def test_verify_finds_one_flipped_bit_among_the_samples(demo_study):
    demo_study.close()
    path = demo_study.access.folder / "study.db"
    data = bytearray(path.read_bytes())
    data[len(data) // 2 + 2000] ^= 1
    path.write_bytes(data)
    process = start("verify", "--study", path.parent)
    out, errors = process.communicate()
    assert (process.returncode, json.loads(out)["ok"]) == (2, False)
    assert "study.db is damaged" in errors
    assert path.read_bytes() == data


def test_a_study_from_a_newer_version_is_refused(study):
    path = study.access.folder / "keys.json"
    path.write_text(json.dumps({"format": 99}))
    with pytest.raises(StudyError, match="newer Trailpen"):
        sign_in(path.parent, USER, PASSPHRASE)


def test_an_id_is_one_person_however_it_is_typed_and_edits_keep_their_visits(study):
    participant = save_participant(study, Participant(" P007 ", "Robert'); DROP TABLE visits;--"))
    visit = add_visit(study, participant.id)
    assert find_participant(study, "\N{FULLWIDTH LATIN SMALL LETTER P}007") == participant
    with pytest.raises(InputError, match="already in use"):
        save_participant(study, Participant("p007"))
    edited = save_participant(study, replace(participant, code="007"))
    assert (list_participants(study), visits_of(study, edited.id)) == ([edited], [visit])


@pytest.mark.parametrize("typed", ["1951-03-07", "1951/3/7", " 1951.03.07", "1951年3月7日", "19510307"])
def test_a_birth_date_is_read_year_first(study, typed):
    participant = save_participant(study, Participant("P1", born=typed))
    assert [participant.age_years(date(2021, 3, day)) for day in (6, 7)] == [69, 70]


@pytest.mark.parametrize(
    "details",
    [{"born": text} for text in ("03/04/1951", "51", "1951-02-30", "2999", "soon")]
    + [{"code": " "}, {"education_years": -1}, {"education_years": math.nan}, {"sex": "f"}],
    ids=str,
)
def test_doubtful_details_are_refused(study, details):
    with pytest.raises(InputError):
        save_participant(study, Participant(**{"code": "P1"} | details))
    assert list_participants(study) == []
