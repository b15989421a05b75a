from datetime import date, datetime, timedelta

import pytest

from tests.commands import output, refusal
from trailpen.app.errors import InputError
from trailpen.app.operations.finding import todays_visit
from trailpen.app.study import clock, database
from trailpen.app.study.log import log
from trailpen.app.study.participants import Participant, save_participant

PERSON = Participant("P1")


@pytest.fixture
def set_clock(monkeypatch):
    def set_clock(moment):
        class Clock(datetime):
            @classmethod
            def now(cls, tz=None):
                return moment

        monkeypatch.setattr(database, "datetime", Clock)

    return set_clock


@pytest.mark.parametrize("days", [-1, -4000, 91, 365])
def test_a_clock_that_has_jumped_is_queried_even_after_a_sign_in_under_it(study, set_clock, days):
    save_participant(study, PERSON)
    set_clock(moment := datetime.now().astimezone() + timedelta(days))
    log(study, "signed in")
    with pytest.raises(clock.ClockInDoubt):
        todays_visit(study, PERSON)
    with pytest.raises(InputError, match="Set the clock right"):
        clock.confirm_today(study, date(2020, 1, 1))
    clock.confirm_today(study, moment.date())
    assert todays_visit(study, PERSON).day == moment.date()


def test_a_study_that_is_used_every_few_weeks_is_never_queried(study, set_clock):
    save_participant(study, PERSON)
    for weeks in range(0, 60, 10):
        set_clock(moment := datetime.now().astimezone() + timedelta(weeks=weeks))
        log(study, "signed in")
    assert todays_visit(study, PERSON).day == moment.date()


def test_parts_on_either_side_of_midnight_are_one_visit_and_the_next_morning_is_another(study, set_clock):
    save_participant(study, PERSON)
    late = (datetime.now().astimezone() + timedelta(1)).replace(hour=23, minute=58)
    visits = []
    for minutes in (0, 5, 9 * 60):
        set_clock(late + timedelta(minutes=minutes))
        visits.append(todays_visit(study, PERSON).id)
    assert [visit == visits[0] for visit in visits] == [True, True, False]


def test_a_script_is_refused_until_it_confirms_the_date(study, set_clock):
    set_clock(datetime.now().astimezone() + timedelta(365))
    save_participant(study, PERSON)
    set_clock(datetime.now().astimezone())
    entry = (
        "stopwatch",
        "--study",
        study.access.folder,
        "--participant",
        "P1",
        "--sheet",
        "shape-A",
        "--time",
        50,
    )
    assert "--today" in refusal(*entry)
    assert '"completion_s": 50' in output(*entry, "--today", clock.today())
