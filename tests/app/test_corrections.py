"""Corrections, their history, and who may see it."""

import csv
import io
from dataclasses import replace
from datetime import date

import pytest

from tests.commands import PASSPHRASE, USER, output, refusal, result
from trailpen.app.errors import USER_ERRORS, InputError, StudyError
from trailpen.app.operations.changes import history_of
from trailpen.app.operations.corrections import correct
from trailpen.app.operations.results import visit_result
from trailpen.app.operations.reviews import agreement
from trailpen.app.operations.waiting_reviews import waiting_reviews
from trailpen.app.study import blocks, measures, visits
from trailpen.app.study.accounts import add_account
from trailpen.app.study.clock import today
from trailpen.app.study.disagreements import open_disagreements
from trailpen.app.study.erasure import erase_participant
from trailpen.app.study.joining import join_participants
from trailpen.app.study.participants import (
    Participant,
    get_participant,
    list_participants,
    save_edits,
    save_participant,
)
from trailpen.app.study.study import Study

ANN = Participant("P1", "Ann Quorn", "1950-02-03", research_consent=True)


@pytest.fixture
def visit(study):
    visit = visits.add_past_visit(study, save_participant(study, ANN).id, date(2021, 3, 27))
    entries = {
        "a_time": "40",
        "b_time": "100",
        "diagnosis": "MCI",
        "note": "With her son",
        "score": "naming=27",
    }
    correct(study, ANN.id, visit.id, entries, "From the file")
    return visits.get_visit(study, visit.id)


def as_role(study, role):
    add_account(study, f"the {role}", PASSPHRASE, [role])
    return Study(replace(study.access, user=f"the {role}"))


def test_a_date_and_a_time_are_corrected_by_command_and_the_history_keeps_both_values(study, visit):
    whom = ("--study", study.access.folder, "--participant", "P1")
    output(
        "correct",
        *whom,
        "--visit",
        1,
        "--set",
        "date=2022-03-27",
        "--set",
        "b_time=1:50",
        "--reason",
        "=Slip",
    )
    found = visit_result(study, visit.id)
    assert (found.visit.day, found.parts["b"].scored.counts.completion_s) == (date(2022, 3, 27), 110)
    rows = [row for row in csv.DictReader(io.StringIO(output("history", *whom))) if row["old_value"]]
    assert {
        (row["field"], row["old_value"], row["new_value"], row["account"], row["reason"]) for row in rows
    } == {
        ("date", "2021-03-27", "2022-03-27", USER, "'=Slip"),
        ("b_time", "100", "110", USER, "'=Slip"),
    }
    assert all(row["time"].startswith(str(today())) for row in rows)


@pytest.mark.parametrize(
    ("field", "text", "old", "new"),
    [
        ("id", "P9", "P1", "P9"),
        ("born", "1951", "1950-02-03", "1951"),
        ("sex", "F", "", "female"),
        ("education", "12,5", "", "12.5"),
        ("diagnosis", "", "mci", ""),
        ("a_time", ">150", "40", ">150"),
        ("a_time", "refused", "40", "refused"),
        ("b_errors", "2", "", "2"),
        ("naming", "25", "27", "25"),
        ("medications", "Donepezil; aspirin", "", "aspirin, donepezil"),
        ("apoe", "43", "", "e3/e4"),
    ],
)
def test_each_kind_of_field_is_corrected(study, visit, field, text, old, new):
    (line,) = correct(study, ANN.id, visit.id, {field: text}, "Checked")
    assert (line.field, line.old_value, line.new_value) == (field, old, new)


def test_one_mmse_category_is_corrected_and_the_others_stay(study, visit):
    names = ("orientation", "registration", "attention", "recall", "language")
    correct(study, ANN.id, visit.id, {f"mmse_{n}": p for n, p in zip(names, "93418", strict=True)}, "Entered")
    correct(study, ANN.id, visit.id, {"mmse_recall": "3"}, "Misread")
    assert visits.get_visit(study, visit.id).assessment.mmse_points == (9, 3, 4, 3, 8)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"date": "2999-01-01"}, "future"),
        ({"date": "1949-01-01"}, "before the participant's birth"),
        ({"born": "2023"}, "after the visit"),
        ({"a_reached": "3"}, "unfinished"),
        ({"date": "03/04/2021"}, "year first"),
        ({"b_time": "1.23"}, "must be"),
        ({"b_time": "999"}, "code for a missing time"),
        ({"nameing": "3"}, "No field is named"),
        ({"mmse_recall": "3"}, "needs a number for each"),
    ],
)
def test_a_bad_correction_changes_nothing(study, visit, values, cause):
    before = history_of(study, ANN.id)
    with pytest.raises(USER_ERRORS, match=cause):
        correct(study, ANN.id, visit.id, {"sex": "male", "a_errors": "5"} | values, "Checked")
    assert history_of(study, ANN.id) == before


def test_a_correction_needs_a_reason_and_a_visit_that_is_not_guessed(study, visit):
    whom = ("--study", study.access.folder, "--participant", "P1")
    assert "reason" in refusal("correct", *whom, "--set", "a_time=50", "--reason", " ")
    assert result("add-visit", *whom, "--date", "2020-01-02")["visit"] == 1
    assert "several visits" in refusal("correct", *whom, "--set", "a_time=50", "--reason", "Slip")


def test_a_recorded_time_cannot_be_typed_over(cohort_study):
    person = list_participants(cohort_study)[0]
    with pytest.raises(InputError, match="reviewing its score"):
        correct(
            cohort_study, person.id, visits.visits_of(cohort_study, person.id)[0].id, {"a_time": "50"}, "No"
        )


def test_a_withdrawn_visit_counts_nowhere_and_comes_back_whole(study, visit):
    whom = ("--study", study.access.folder, "--participant", "P1", "--reason", "Wrong file")
    output("withdraw-visit", *whom)
    assert visits.all_visits(study) == []
    output("put-back-visit", *whom, "--date", "2021-03-27")
    assert visits.all_visits(study) == [visit]


def test_a_moved_visit_keeps_everything_and_shows_in_both_histories(study, visit):
    right = save_participant(study, Participant("P2"))
    with as_role(study, "examiner") as examiner:
        visits.move_visit(examiner, visit.id, right.id)
    assert visits.visits_of(study, right.id) == [replace(visit, participant_id=right.id)]
    for person in (ANN, right):
        assert ("participant", "P1", "P2") in [line[3:6] for line in history_of(study, person.id)]


def test_joined_records_fill_each_others_gaps_and_dispute_the_rest_and_a_withdrawal_holds(study, visit):
    twice = Participant("P01", "Quorn, Ann", "1952", "female", research_consent=True)
    visits.add_past_visit(study, save_participant(study, twice).id, date(2020, 1, 2))
    save_participant(study, twice.with_consent(False))
    join_participants(study, twice, ANN, "Registered twice")
    (joined,) = list_participants(study)
    assert (joined.code, joined.pseudonym, joined.born, joined.sex) == (
        "P1",
        ANN.pseudonym,
        ANN.born,
        "female",
    )
    assert not joined.research_consent
    assert len(visits.visits_of(study, ANN.id)) == 2
    assert [one.field for one in open_disagreements(study)] == ["born"]


def test_erasure_takes_the_history_too(study, visit):
    erase_participant(study, ANN)
    assert study.db.run("SELECT * FROM history") == []


def test_consent_is_dated_when_it_is_given_and_when_it_is_withdrawn(study):
    whom = ("register", "--study", study.access.folder, "--participant", "P1")
    output(*whom, "--consent", "--consent-date", "2020-02-03")
    output(*whom, "--no-consent")
    (person,) = list_participants(study)
    changes = [line[4:6] for line in history_of(study, person.id) if line.field == "consent"]
    assert changes == [("", "yes on 2020-02-03"), ("yes on 2020-02-03", f"no on {today()}")]


def test_a_form_that_was_filled_before_a_withdrawal_does_not_undo_it(study, visit):
    save_participant(study, ANN.with_consent(False))
    save_edits(study, ANN, replace(ANN, hand="left"))
    stored = get_participant(study, ANN.id)
    assert (stored.hand, stored.research_consent) == ("left", False)


@pytest.mark.parametrize(
    ("role", "hidden"), [("examiner", {"diagnosis", "naming"}), ("researcher", {"name", "note"})]
)
def test_the_history_and_corrections_keep_to_the_roles(study, visit, role, hidden):
    every_field = {line.field for line in history_of(study, ANN.id)}
    with as_role(study, role) as limited:
        lines = history_of(limited, ANN.id)
        for field in hidden:
            with pytest.raises(USER_ERRORS):
                correct(limited, ANN.id, visit.id, {field: ""}, "Trying")
    assert every_field - {line.field for line in lines} == hidden
    assert any(line.reason for line in lines) == (role == "examiner")


def test_an_administrator_alone_reads_no_times_and_no_details(study, visit):
    block_id = blocks.blocks_of(study, visit.id)[0].id
    with as_role(study, "administrator") as alone:
        for read, *arguments in (
            (blocks.blocks_of, visit.id),
            (blocks.get_block, block_id),
            (blocks.load_samples, block_id),
            (measures.saved_outcomes, [visit.id]),
            (visits.visits_of, ANN.id),
            (history_of, ANN.id),
            (agreement,),
        ):
            with pytest.raises(StudyError, match="needs the role"):
                read(alone, *arguments)
        assert list_participants(alone) == [Participant("P1", id=ANN.id, pseudonym=ANN.pseudonym)]


def test_an_examiner_alone_can_list_the_scores_to_review(study, visit):
    with as_role(study, "examiner") as examiner:
        assert waiting_reviews(examiner) == []
