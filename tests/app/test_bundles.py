import json
import re
from dataclasses import replace
from datetime import date

import pytest

from tests.commands import PASSPHRASE, USER, refusal, result
from tests.traces import TRAILS
from trailpen.analysis.trail.catalogue import built_in_sheet
from trailpen.analysis.trail.score import Counts
from trailpen.app.bundles.bundle import opened_bundle
from trailpen.app.bundles.merging import merge_bundle
from trailpen.app.bundles.writing import write_bundle
from trailpen.app.errors import InputError
from trailpen.app.exports.exporting import Request, export
from trailpen.app.exports.selection import Choice
from trailpen.app.operations import brief
from trailpen.app.operations.changes import history_of
from trailpen.app.operations.corrections import correct
from trailpen.app.operations.results import visit_result
from trailpen.app.operations.reviews import Reviewing
from trailpen.app.operations.stopwatch import type_block
from trailpen.app.study.blocks import blocks_of
from trailpen.app.study.erasure import erase_participant
from trailpen.app.study.joining import join_participants
from trailpen.app.study.participants import Participant, find_participant, list_participants, save_participant
from trailpen.app.study.study import Study, create_study
from trailpen.app.study.verify import verify
from trailpen.app.study.visits import (
    add_visit,
    move_visit,
    set_diagnosis,
    set_notes,
    visits_of,
    withdraw_visit,
)

WANG = Participant("P-4711", "Wendelgard Wang", "1951-03-27", research_consent=True)
NAMED = Choice(identified=True)


def seen(study, person, day="2024-05-06"):
    visit = add_visit(study, save_participant(study, person).id, f"{day}T10:00:00+00:00")
    type_block(study, visit.id, built_in_sheet("shape-A"), Counts(50, None, 1, None, None), None)
    set_notes(study, visit.id, {}, "Came with her son")
    return visit


@pytest.fixture
def other(tmp_path):
    with Study(create_study(tmp_path / "other", USER, PASSPHRASE)[0]) as study:
        yield study


@pytest.fixture
def move(study, other, tmp_path):
    def move(choice=NAMED, everyone=False, **options):
        written = write_bundle(study, choice, tmp_path / "bundle", everyone, replace=True)
        return merge_bundle(other, tmp_path / "bundle", written.key, **options)

    return move


def test_a_recorded_visit_arrives_whole_and_merging_twice_adds_nothing(study, other, tmp_path, monkeypatch):
    save_participant(study, WANG)
    source = ("--sheet", TRAILS / "errors.sheet.json", "--source", f"replay:{TRAILS / 'errors.csv'}")
    result("record", "--study", study.access.folder, "--participant", WANG.code, *source, "--speed", 1000)
    (visit,) = visits_of(study, WANG.id)
    draft = Reviewing(study, blocks_of(study, visit.id)[0])
    draft.reject("error", 1)
    draft.save("A pause")
    path = tmp_path / "visits.bundle"
    made = result(
        "export", "--study", study.access.folder, "--format", "bundle", "--identified", "--out", path
    )
    assert b"Wendelgard" not in path.read_bytes()
    merge = ("merge", path, "--study", other.access.folder)
    monkeypatch.setenv("TRAILPEN_BUNDLE_KEY", "AAAA")
    assert "does not open" in refusal(*merge)
    monkeypatch.setenv("TRAILPEN_BUNDLE_KEY", made["key"].lower())
    added = {"participants": 1, "visits": 1, "blocks": 1, "reviews": 1}
    assert [result(*merge, *more)["added"] for more in (["--preview"], [], [])] == [added, added, {}]
    (arrived,) = visit_result(other, visit.id).blocks
    expected = json.loads((TRAILS / "expected.json").read_text())["errors"]["errors"]
    assert (arrived.scored.automatic.counts.errors, arrived.scored.counts.errors) == (expected, expected - 1)
    assert (find_participant(other, WANG.code), verify(other).problems) == (WANG, [])


def test_by_default_a_bundle_names_nobody_and_holds_only_those_who_consent(study, other, move, tmp_path):
    seen(study, WANG), seen(study, WANG, "2025-05-06"), seen(study, Participant("P2"))
    written = write_bundle(study, Choice(), tmp_path / "plain")
    with opened_bundle(tmp_path / "plain", written.key) as bundle:
        tables = [row[0] for row in bundle.run("SELECT name FROM sqlite_schema WHERE type = 'table'")]
        text = str([tuple(row) for name in tables for row in bundle.run(f"SELECT * FROM {name}")])
    assert not any(
        word in text for word in ("Wendelgard", "P-4711", "1951", "2024-", "her son", USER, "clinic")
    )
    assert (written.people, written.without_consent) == (1, 1)
    move(Choice())
    (person,) = list_participants(other)
    first, second = visits_of(other, person.id)
    assert (person.code, person.age_years(first.day), (second.day - first.day).days) == (
        WANG.pseudonym,
        73,
        365,
    )
    with pytest.raises(InputError, match="Only an identified"):
        move(Choice(), everyone=True)


def test_one_id_for_two_people_is_shown_and_one_person_at_two_desks_is_joined(study, other, move):
    for code, theirs, ours in (("P1", "Li Na", "NA, Li"), ("P2", "Li Na", "Zoë Müller"), ("P3", "", "")):
        seen(study, Participant(code, theirs))
        seen(other, Participant(code, ours), "2023-01-02")
    merged = move(everyone=True)
    assert [conflict[:2] for conflict in merged.conflicts] == ["P2", "P3"]
    assert "Müller" not in str(merged.conflicts)
    assert len(move(everyone=True, same_people=["p3"]).conflicts) == 1
    assert [len(visits_of(other, person.id)) for person in list_participants(other)] == [2, 1, 2]


def test_later_entries_follow_and_differing_ones_are_shown(study, other, move):
    first, second = seen(study, WANG), seen(study, WANG, "2025-05-06")
    move()
    set_diagnosis(other, second.id, "ad")
    for visit in (first, second):
        set_diagnosis(study, visit.id, "mci")
    (conflict,) = move().conflicts
    assert re.match(
        r"P-4711, visit of 2025-05-06: diagnosis was entered as (Alzheimer's or MCI|MCI or Alzheimer's)\.",
        conflict,
    )
    assert [visit.diagnosis for visit in visits_of(other, WANG.id)] == ["mci", "ad"]


def test_an_erased_person_does_not_return(study, other, move):
    seen(study, WANG)
    move()
    erase_participant(other, WANG)
    seen(study, replace(WANG, code="renamed"), "2025-05-06")
    assert [move(choice).erased for choice in (NAMED, Choice())] == [1, 1]
    assert list_participants(other) == []


def test_two_desks_that_each_registered_someone_never_gain_a_second_copy(study, other, move):
    seen(study, WANG), seen(other, Participant(WANG.code, WANG.name, research_consent=True), "2023-01-02")
    move()
    assert move(Choice()).added == {}
    seen(study, WANG, "2025-05-06")
    assert (move().added["visits"], len(list_participants(other))) == (1, 1)


def test_an_older_bundle_undoes_neither_a_move_nor_a_cleared_entry(study, other, move):
    moved, cleared = seen(study, WANG), seen(study, WANG, "2025-05-06")
    for visit in (moved, cleared):
        set_diagnosis(study, visit.id, "ad")
    move()
    move_visit(other, moved.id, (right := save_participant(other, Participant("P2"))).id)
    set_diagnosis(other, cleared.id, None)
    merged = move()
    assert (merged.added, merged.conflicts) == ({}, [])
    assert [visits_of(other, person.id)[0].diagnosis for person in (right, WANG)] == ["ad", None]


def test_another_person_with_an_erased_id_is_a_conflict_until_registered(study, other, move):
    erase_participant(other, save_participant(other, Participant(WANG.code, "Someone Else")))
    seen(study, WANG)
    assert "was erased here" in move().conflicts[0]
    save_participant(other, Participant(WANG.code, WANG.name))
    assert move().added["visits"] == 1


def days(study, person=WANG):
    visits = visits_of(study, person.id)
    return [(visit.day - visits[0].day).days for visit in visits]


@pytest.mark.parametrize("choice", [NAMED, Choice()])
def test_a_correction_arrives_as_a_correction(study, other, move, choice):
    visit = seen(study, WANG)
    set_diagnosis(study, visit.id, "mci")
    move(choice)
    correct(study, WANG.id, visit.id, {"diagnosis": "ad", "a_time": "61"}, "Misread")
    merged = move(choice)
    assert (merged.added, merged.conflicts) == ({"corrections": 2}, [])
    assert blocks_of(other, visit.id)[0].typed.completion_s == 61
    line = next(line for line in history_of(other, WANG.id) if line.new_value == "ad")
    assert (line.old_value, line.reason) == ("mci", "Misread" if choice.identified else "")


def test_a_choice_between_two_values_reaches_the_other_desk(study, other, move, tmp_path):
    visit = seen(study, WANG)
    move()
    set_diagnosis(study, visit.id, "mci")
    set_diagnosis(other, visit.id, "ad")
    move()
    assert brief.validity(visit_result(other, visit.id)).heading.startswith("Check first")
    (listed,) = result("disagreements", "--study", other.access.folder)["disagreements"]
    keys = {value["value"]: value["key"] for value in listed["values"]}
    assert (listed["field"], sorted(keys)) == ("diagnosis", ["ad", "mci"])
    assert (
        result("disagreements", "--study", other.access.folder, "--choose", keys["ad"])["disagreements"] == []
    )
    key = write_bundle(other, NAMED, tmp_path / "back").key
    assert merge_bundle(study, tmp_path / "back", key).conflicts == []
    assert visits_of(study, WANG.id)[0].diagnosis == "ad"


@pytest.mark.parametrize("choice", [NAMED, Choice()])
@pytest.mark.parametrize("is_late", [False, True])
def test_a_withdrawal_arrives_in_a_bundle_without_the_person_in_either_order(
    study, other, tmp_path, choice, is_late
):
    seen(study, WANG)
    bundles = [(tmp_path / "1", write_bundle(study, choice, tmp_path / "1").key)]
    save_participant(study, WANG.with_consent(False))
    bundles.append((tmp_path / "2", export(study, Request("bundle", choice), tmp_path / "2").key))
    for bundle in bundles[::-1] if is_late else bundles:
        merge_bundle(other, *bundle)
    assert [person.research_consent for person in list_participants(other)] == [False]


def test_a_site_cannot_give_consent_for_someone_who_withdrew_at_the_clinic(study, other, move):
    seen(study, WANG)
    move(Choice())
    save_participant(study, WANG.with_consent(False))
    move(Choice())
    with pytest.raises(InputError, match="Only its sender"):
        save_participant(other, list_participants(other)[0].with_consent(True))


def test_an_erasure_reaches_another_site_and_leaves_a_visit_that_had_moved_away(study, other, move):
    right = replace(WANG, code="P2", id="right", pseudonym="P2222222222")
    misfiled, _ = seen(study, WANG), seen(study, WANG, "2025-05-06")
    seen(study, right, "2023-05-06")
    move(Choice())
    move_visit(study, misfiled.id, right.id)
    erase_participant(study, WANG)
    assert move(Choice()).erased_here == [WANG.pseudonym]
    assert [person.code for person in list_participants(other)] == [right.pseudonym]
    assert days(other, right) == [0, 366]


def test_a_new_person_may_take_an_erased_id_at_both_desks(study, other, move):
    seen(study, WANG)
    move(everyone=True)
    erase_participant(study, WANG)
    newcomer = Participant(WANG.code, WANG.name, WANG.born)
    seen(study, newcomer)
    merged = move(everyone=True)
    assert (merged.erased_here, merged.conflicts) == ([WANG.code], [])
    assert list_participants(other) == [newcomer]


def test_a_withdrawn_visit_leaves_another_site_too(study, other, move):
    wrong, kept = seen(study, WANG), seen(study, WANG, "2025-05-06")
    move(Choice())
    withdraw_visit(study, wrong.id, "Someone else's sheet")
    move(Choice())
    assert [visit.id for visit in visits_of(other, WANG.id)] == [kept.id]


@pytest.mark.parametrize("later", [Choice(), Choice(end=date(2020, 1, 1))])
def test_a_second_default_bundle_keeps_the_timeline_when_an_older_visit_is_added(study, other, move, later):
    seen(study, WANG)
    move(Choice())
    seen(study, WANG, "2019-05-06")
    assert move(later).conflicts == []
    assert days(other) == [0, (date(2024, 5, 6) - date(2019, 5, 6)).days]
    assert list_participants(other)[0].age_years(visits_of(other, WANG.id)[0].day) == 68


def test_the_only_visits_corrected_date_corrects_the_age_at_another_site(study, other, move):
    visit = seen(study, WANG, "2014-05-06")
    move(Choice())
    correct(study, WANG.id, visit.id, {"date": "2024-05-06"}, "A slip")
    seen(study, WANG, "2025-05-06")
    assert move(Choice()).conflicts == []
    assert days(other) == [0, 365]
    assert list_participants(other)[0].age_years(visits_of(other, WANG.id)[0].day) == 73


def test_two_records_that_are_joined_become_one_timeline_at_another_site(study, other, move, tmp_path):
    twice = replace(WANG, code="P2", id="twice", pseudonym="P2222222222")
    seen(study, WANG), seen(study, twice, "2022-05-06")
    move(Choice())
    late = tmp_path / "late", write_bundle(study, Choice(), tmp_path / "late").key
    join_participants(study, twice, WANG, "Registered twice")
    assert move(Choice()).conflicts == []
    assert merge_bundle(other, *late).conflicts == []
    assert [person.code for person in list_participants(other)] == [WANG.pseudonym]
    assert days(other) == [0, 731]


def test_two_people_may_exchange_their_ids(study, other, move):
    second = Participant("P2", research_consent=True)
    seen(study, WANG), seen(study, second)
    move()
    for person, code in ((WANG, "spare"), (second, WANG.code), (WANG, "P2")):
        correct(study, person.id, None, {"id": code}, "Mixed up")
    assert move().conflicts == []
    assert find_participant(other, "P2").name == WANG.name
