"""Asking what day it is, when the computer's clock has jumped."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from trailpen.app.cli.terminal import tell
from trailpen.app.errors import InputError

if TYPE_CHECKING:
    from trailpen.app.study.study import Study

TodayOption = Annotated[
    str | None, typer.Option("--today", metavar="YYYY-MM-DD", help="Confirms a clock that has jumped.")
]


def settle_clock(study: Study, typed: str | None) -> None:
    """Before a visit is dated by the clock. Someone at a terminal is asked, and a script is refused."""
    from trailpen.app.study.clock import clock_doubt, confirm_today
    from trailpen.app.study.participants import parse_day

    if not typed and (doubt := clock_doubt(study)):
        if not sys.stdin.isatty():
            raise InputError(f"{doubt} Set the clock right, and confirm the date with --today YYYY-MM-DD.")
        tell(doubt)
        typed = typer.prompt("Today's date, as in 2024-03-27", err=True)
    if day := parse_day(typed or ""):
        confirm_today(study, day)
