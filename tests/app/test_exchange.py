"""Desks that are linked through a shared folder."""

import shutil
from datetime import date

import pytest

from tests.commands import PASSPHRASE, USER, refusal, result
from tests.desks import picture, timed_at_the_desk
from trailpen.app.bundles.bundle import opened_bundle
from trailpen.app.bundles.exchange import exchange, last_exchange, left_out
from trailpen.app.bundles.linking import link_desk
from trailpen.app.bundles.unlinking import unlink_desk
from trailpen.app.errors import StudyError
from trailpen.app.operations.changes import history_of
from trailpen.app.operations.corrections import correct
from trailpen.app.study.blocks import blocks_of
from trailpen.app.study.disagreements import open_disagreements
from trailpen.app.study.erasure import erase_participant
from trailpen.app.study.link import link_of
from trailpen.app.study.participants import Participant, find_participant, list_participants, save_participant
from trailpen.app.study.study import Access, Study, create_study
from trailpen.app.study.visits import add_past_visit, move_visit

ANN, BO = Participant("P1", "Ann Quorn", "1950"), Participant("P2", "Bo Li", "1944")


@pytest.fixture
def share(tmp_path):
    (tmp_path / "share").mkdir()
    return tmp_path / "share"


@pytest.fixture
def other(study, share, tmp_path):
    with Study(create_study(tmp_path / "other", USER, PASSPHRASE)[0]) as other:
        link_desk(other, share, link_desk(study, share).key)
        yield other


def seen(study, person):
    visit = add_past_visit(study, save_participant(study, person).id, date(2021, 3, 27))
    correct(study, person.id, visit.id, {"a_time": "40"}, "From the file")
    return visit


def settle_down(*desks):
    for desk in (*desks, *desks):
        assert exchange(desk).problems == []


def names_in(study):
    link, names = link_of(study), set()
    for path in study.access.folder.parent.glob("share/*/*.bundle"):
        with opened_bundle(path, link.key) as bundle:
            names |= {row[0] for row in bundle.run("SELECT name FROM participants")}
    return names


def test_desks_are_linked_by_command_and_a_recorded_visit_crosses(study, share, tmp_path, monkeypatch):
    key = result("link", "--study", study.access.folder, "--folder", share)["key"]
    result("init", second := tmp_path / "second")
    monkeypatch.setenv("TRAILPEN_LINK_KEY", "AAAA")
    assert "not the key" in refusal("link", "--study", second, "--folder", share)
    monkeypatch.setenv("TRAILPEN_LINK_KEY", key.lower())
    result("link", "--study", second, "--folder", share)
    source = ("--sheet", "shape-A", "--source", "simulate:mci", "--speed", 100)
    recorded = result("record", "--study", study.access.folder, "--participant", "P1", *source)
    assert result("exchange", "--study", study.access.folder)["sent"] == 1
    assert result("exchange", "--study", second)["added"] == {"participants": 1, "visits": 1, "blocks": 1}
    (block,) = result("results", "--study", second, "--participant", "P1")["blocks"]
    assert (block["samples"], block["completion_s"]) == (recorded["samples"], recorded["completion_s"])


def test_changes_cross_both_ways_and_then_the_folder_rests(study, other, share):
    visit = seen(study, ANN)
    settle_down(study, other)
    for text in ("mci", "ad"):
        correct(other, ANN.id, visit.id, {"diagnosis": text}, "Reviewed")
        settle_down(other, study)
    assert picture(study) == picture(other)
    files = sorted(share.glob("*/*"))
    assert len(files) == 2
    assert not any(b"Quorn" in path.read_bytes() for path in files)
    settle_down(study, other)
    assert sorted(share.glob("*/*")) == files


def test_a_desk_works_while_the_folder_is_away_and_catches_up(study, other, share):
    away = share.rename(share.with_name("away"))
    seen(study, ANN)
    with pytest.raises(StudyError, match="cannot be reached"):
        exchange(study)
    assert (share.exists(), last_exchange(study)) == (False, None)
    away.rename(share)
    settle_down(study, other)
    assert list_participants(other) == [ANN]


def test_erasure_clears_the_folder_at_once_and_reaches_the_other_desk(study, other):
    seen(study, ANN), seen(study, BO)
    settle_down(study, other)
    erase_participant(study, ANN)
    assert ANN.name not in names_in(study)
    settle_down(other, study)
    assert (names_in(study), list_participants(other)) == ({BO.name}, [BO])


def test_a_bundle_that_is_cut_short_is_told_of_and_merged_once_it_is_whole(study, other, share):
    seen(study, ANN)
    exchange(study)
    (path,) = share.glob("*/*.bundle")
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    assert str(path) in exchange(other).problems[0]
    path.write_bytes(whole)
    exchange(other)
    assert list_participants(other) == [ANN]


def test_one_id_for_two_people_waits_until_it_is_changed(study, other):
    seen(study, ANN), seen(other, clash := Participant("P1", "Someone Else"))
    settle_down(study, other)
    assert [len(left_out(desk)) for desk in (study, other)] == [1, 1]
    correct(other, clash.id, None, {"id": "P3"}, "The ID was taken")
    settle_down(other, study)
    assert [left_out(desk) for desk in (study, other)] == [[], []]
    assert picture(study) == picture(other)


def test_one_person_who_was_registered_at_both_desks_gets_one_record_and_one_code(study, other):
    seen(study, ANN), seen(other, Participant("p1", "QUORN, Ann", "1950-02-03"))
    settle_down(study, other)
    assert picture(study) == picture(other)
    assert find_participant(study, "P1").born == "1950-02-03"
    erase_participant(other, find_participant(other, "P1"))
    settle_down(other, study)
    assert (list_participants(study), names_in(study)) == ([], set())


def test_a_copy_of_a_linked_study_does_not_pass_for_that_desk(study, other, tmp_path):
    copy = shutil.copytree(study.access.folder, tmp_path / "copy")
    with (
        Study(Access(copy, USER, study.access.key)) as trial,
        pytest.raises(StudyError, match="moved or copied"),
    ):
        exchange(trial)


def test_an_erasure_spares_a_visit_that_another_desk_has_meanwhile_given_to_its_owner(study, other):
    misfiled, _ = seen(study, ANN), save_participant(study, BO)
    settle_down(study, other)
    erase_participant(study, ANN)
    move_visit(other, misfiled.id, BO.id)
    settle_down(study, other)
    assert picture(study) == picture(other)
    assert [*picture(study)["P2"]["visits"]] == [misfiled.id]
    assert [exchange(desk).sent for desk in (study, other)] == [0, 0]


def test_a_time_that_one_desk_corrects_and_another_takes_out_is_a_disagreement(study, other):
    visit = seen(study, ANN)
    settle_down(study, other)
    correct(study, ANN.id, visit.id, {"a_time": "44"}, "Misread")
    correct(other, ANN.id, visit.id, {"a_time": ""}, "Never given")
    settle_down(study, other)
    assert [len(open_disagreements(desk)) for desk in (study, other)] == [1, 1]


def test_an_unlinked_desks_last_changes_still_arrive_and_its_folder_then_goes(study, other, share):
    seen(other, ANN)
    away = share.rename(share.with_name("away"))
    with pytest.raises(StudyError, match="stays linked"):
        unlink_desk(other)
    away.rename(share)
    unlink_desk(other)
    exchange(study)
    assert list_participants(study) == [ANN]
    assert [path.name for path in share.glob("desk-*")] == [link_of(study).desk]


def test_two_desks_first_corrections_of_a_desk_stopwatch_dispute_only_what_both_changed(study, other):
    visit = add_past_visit(study, save_participant(study, ANN).id, date(2021, 3, 27))
    timed_at_the_desk(study, visit.id)
    settle_down(study, other)
    correct(study, ANN.id, visit.id, {"b_time": "100"}, "Pressed early")
    correct(other, ANN.id, visit.id, {"b_errors": "2"}, "One was missed")
    settle_down(study, other)
    (block,) = blocks_of(study, visit.id)
    assert (block.typed.completion_s, block.typed.errors, open_disagreements(study)) == (100, 2, [])
    assert [line[3:6] for line in history_of(study, ANN.id) if line.reason] == [
        ("b_time", "95.3", "100"),
        ("b_errors", "1", "2"),
    ]
