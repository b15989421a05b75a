"""Whether the computer's clock can be trusted to date a visit. The log is its only witness."""

from datetime import date, datetime, timedelta
from itertools import pairwise

from trailpen.app.errors import InputError
from trailpen.app.study.database import now
from trailpen.app.study.log import log
from trailpen.app.study.study import Study

#: A clock may be put back a little, and a study may rest for a season.
MOST_BACK, MOST_AHEAD = timedelta(hours=2), timedelta(days=90)


class ClockInDoubt(InputError):
    """Someone must say what day it is, with `confirm_today`."""


def check_clock(study: Study) -> None:
    """Refuse if the clock has jumped since it was last checked. Call it before dating anything by it."""
    if doubt := clock_doubt(study):
        raise ClockInDoubt(f"{doubt} Set the clock right or, if it is right, confirm today's date.")
    _trust(study)


def clock_doubt(study: Study) -> str | None:
    if study.is_demo:
        return None
    checked, created_at = study.db.run("SELECT clock_checked, created_at FROM study")[0]
    entries = study.db.run("SELECT at FROM log WHERE id >= ? GROUP BY at ORDER BY min(id)", checked)
    stamps = [row[0] for row in entries] if checked else [created_at, *(row[0] for row in entries)]
    moments = [datetime.fromisoformat(stamp) for stamp in (*stamps, now())]
    for earlier, later in reversed(list(pairwise(moments))):
        if not -MOST_BACK <= later - earlier <= MOST_AHEAD:
            return (
                f"The computer's clock says that today is {moments[-1]:%Y-%m-%d}, but it has jumped: the "
                f"study's entry of {earlier:%Y-%m-%d %H:%M} is followed by {later:%Y-%m-%d %H:%M}."
            )
    return None


def confirm_today(study: Study, day: date) -> None:
    """Trust the clock from now on, if it agrees with the day that someone has typed."""
    if day != today():
        raise InputError(
            f"The computer's clock says that today is {today()}, not {day}. Set the clock right first."
        )
    study.require("enter")
    with study.db.transaction():
        log(study, "confirmed the date")
        _trust(study)


def today() -> date:
    return datetime.fromisoformat(now()).date()


def _trust(study: Study) -> None:
    study.db.run("UPDATE study SET clock_checked = (SELECT coalesce(max(id), 0) FROM log)")
