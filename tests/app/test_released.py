"""What release 0.2.0 stored, made by that release.

It imported three people, of whom P1 has two visits, trained a model on a table, and wrote both bundles.
After that P2 withdrew consent, P3 was erased, P1's first diagnosis was cleared, and the backup was made.
"""

import shutil
from datetime import date
from pathlib import Path

import pytest

from tests.commands import PASSPHRASE, USER, result
from trailpen.app.bundles.merging import merge_bundle
from trailpen.app.bundles.writing import write_bundle
from trailpen.app.exports.selection import Choice
from trailpen.app.operations.changes import history_of
from trailpen.app.operations.corrections import correct
from trailpen.app.operations.models import add_model_file
from trailpen.app.operations.results import visit_result
from trailpen.app.study.disagreements import open_disagreements
from trailpen.app.study.participants import find_participant, list_participants
from trailpen.app.study.study import Study, sign_in
from trailpen.app.study.verify import verify
from trailpen.app.study.visits import add_past_visit, visits_of

RELEASED = Path(__file__).parents[1] / "data" / "released"
BACKUP = next(RELEASED.glob("trailpen-*"))
RECOVERY_KEY = "FIOT-MSCY-NXNE-SKKE-FT7H-UHLC-GM7X-JXYV"
DEFAULT = RELEASED / "default.bundle", "VGDX-N6DF-2P5O-FK63-LREX-VSBC-TT2R-5DY7"
IDENTIFIED = RELEASED / "identified.bundle", "AI5B-BBFT-L7FC-HROH-2SYD-FWVY-JWOX-F7ZS"
#: As that release screened P1's second visit.
PROBABILITY_OF_MCI = 0.873957


@pytest.fixture
def upgraded(tmp_path):
    """The study itself: a backup holds the same files."""
    folder = shutil.copytree(BACKUP, tmp_path / "upgraded")
    (folder / "backup.db").rename(folder / "study.db")
    with Study(sign_in(folder, USER, PASSPHRASE)) as study:
        yield study


def consents(study):
    return [(one.code, one.research_consent, one.consent_date) for one in list_participants(study)]


def last_result(study):
    return visit_result(study, visits_of(study, find_participant(study, "P1").id)[-1].id, explain=False)


def check_whole(study):
    found = last_result(study)
    assert (found.participant.name, found.participant.born) == ("Ann Quorn", "1950-02-03")
    assert (found.visit.day, found.visit.diagnosis) == (date(2022, 3, 27), "ad")
    assert (found.visit.assessment.mmse, found.visit.assessment.scores) == (22, {"naming": 20})
    assert [block.scored.counts.completion_s for block in found.blocks] == [80, 200]
    assert found.screen.probabilities["MCI"] == pytest.approx(PROBABILITY_OF_MCI)
    assert history_of(study, found.participant.id) == []
    assert verify(study).problems == []


def test_a_study_opens_whole_with_no_date_of_consent_and_no_invented_history(upgraded):
    check_whole(upgraded)
    assert consents(upgraded) == [("P1", True, None), ("P2", False, None)]


def test_a_backup_restores_whole(tmp_path, monkeypatch):
    monkeypatch.setenv("TRAILPEN_RECOVERY_KEY", RECOVERY_KEY)
    result(
        "restore", shutil.copytree(BACKUP, tmp_path / "usb" / BACKUP.name), "--study", tmp_path / "restored"
    )
    with Study(sign_in(tmp_path / "restored", USER, PASSPHRASE)) as study:
        check_whole(study)
        assert consents(study) == [("P1", True, None), ("P2", False, None)]


def test_a_bundle_and_a_model_open_whole(study):
    merge_bundle(study, *IDENTIFIED)
    add_model_file(study, RELEASED / "model.npz")
    check_whole(study)
    assert consents(study) == [(code, True, None) for code in ("P1", "P2", "P3")]


def test_an_old_bundle_undoes_no_withdrawal_erasure_or_clearing(upgraded):
    merged = merge_bundle(upgraded, *IDENTIFIED)
    assert (merged.added, merged.erased, merged.disagreements) == ({}, 1, 2)
    assert consents(upgraded) == [("P1", True, None), ("P2", False, None)]
    assert visits_of(upgraded, find_participant(upgraded, "P1").id)[0].diagnosis is None


@pytest.mark.parametrize("is_identified", [True, False])
def test_a_study_that_took_an_old_bundle_gets_corrections_withdrawals_and_erasures(
    upgraded, study, tmp_path, is_identified
):
    merge_bundle(study, *(IDENTIFIED if is_identified else DEFAULT))
    person = find_participant(upgraded, "P1")
    changes = {"date": "2022-04-26", "group": "control", "b_time": "210"}
    correct(upgraded, person.id, visits_of(upgraded, person.id)[1].id, changes, "Misread")
    add_past_visit(upgraded, person.id, date(2020, 3, 27))
    key = write_bundle(upgraded, Choice(identified=is_identified), tmp_path / "new").key
    merged = merge_bundle(study, tmp_path / "new", key)
    assert (len(merged.erased_here), len(merged.consent_withdrawn)) == (1, 1)
    visits = visits_of(study, person.id)
    assert [(visit.day - visits[0].day).days for visit in visits] == [0, 365, 760]
    assert visits[2].assessment.group == "control"
    # That release kept no history, so what it cleared cannot be told from a disagreement.
    disputed = {one.field for one in open_disagreements(study)}
    assert disputed == ({"diagnosis", "consent"} if is_identified else {"diagnosis"})
