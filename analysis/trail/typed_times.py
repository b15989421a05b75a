"""Stopwatch times, as people type them."""

import re
from typing import NamedTuple

from trailpen.analysis.errors import AnalysisError

LONGEST_S = 3600
_TIME = re.compile(r"(?:(?:0?0:)?(\d{1,2}):(?=[0-5]\d(?!\d)))?(\d{1,5}(?:[.,]\d+)?)\s*(?:s|secs?)?")
#: What stands in place of a time, and why the part was stopped. The numbers are NACC's.
_STOPS = {
    "cognitive": ("996", "dnf", "not finished", "unfinished", "unable", "discontinued", "cognitive"),
    "physical": ("995", "physical"),
    "equipment": ("997", "equipment"),
    "refused": ("998", "refused"),
}
_NOT_GIVEN = ("-4", "888", "999")


class Entry(NamedTuple):
    """A completion time, or the reason for none, or neither. `limit_s` is where the time ran out."""

    completion_s: float | None = None
    stop_reason: str | None = None
    limit_s: float | None = None


def parse_seconds(text: str) -> float | None:
    """Seconds (83.5, 83,5 or 83 s) or minutes and seconds (1:23.5). None if empty."""
    if not text.strip():
        return None
    if not (found := _TIME.fullmatch(text.strip().lower())) or re.search(r",\d{3}", text):
        raise AnalysisError(
            f"{text!r} is not a time. Type seconds, as in 83.5, or minutes and seconds, as in 1:23."
        )
    return 60 * int(found[1] or 0) + float(found[2].replace(",", "."))


def parse_entry(text: str) -> Entry:
    """A cell of a table of old scores: a time, a bound such as >300 or 300+, or a reason for stopping."""
    word = text.strip().lower().removesuffix(".0")
    word = (
        f"{float(word):.15g}" if re.fullmatch(r"\d(\.\d+)?e\+?0?\d", word) else word
    )  # as spreadsheets write
    if not word or word in _NOT_GIVEN:
        return Entry()
    if reason := next((reason for reason, words in _STOPS.items() if word in words), None):
        return Entry(stop_reason=reason)
    time_s = parse_seconds(word.lstrip(">=≥").rstrip("+"))
    if not time_s or time_s > LONGEST_S:
        raise AnalysisError(f"{text!r} is not a time of up to {LONGEST_S} s. Correct it, or leave it empty.")
    return Entry(None, "time", time_s) if word.startswith((">", "≥")) or word.endswith("+") else Entry(time_s)
