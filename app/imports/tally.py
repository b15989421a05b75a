"""What a table's import has done so far, and the rule by which it settles each value."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from typing import Any, cast

from trailpen.analysis.errors import AnalysisError
from trailpen.app.errors import InputError
from trailpen.app.imports import dates
from trailpen.app.imports.options import TableOptions
from trailpen.app.imports.report import UPDATE_CONSENT_NOTE, UPDATE_NOTE, Report
from trailpen.app.imports.rows import Row
from trailpen.app.study.assessment import Assessment
from trailpen.app.study.clock import today


class Tally:
    def __init__(self, options: TableOptions, report: Report) -> None:
        self.options, self.report = options, report
        self.stated_day = dates.stated_day(options.day) if options.day else None
        #: The row in hand.
        self.row = Row(0, {})
        #: The ids of what this import has added, and of what it has changed.
        self.new_ids: set[str] = set()
        self._changed: set[str] = set()
        #: The values that its rows have given, each by its owner's id and what it is.
        self.given_values: set[tuple[str, str]] = set()
        #: The numbers of the rows that added or changed anything.
        self.useful_rows: set[int] = set()

    @contextmanager
    def at(self, row: Row) -> Iterator[None]:
        self.row = row
        try:
            yield
        except (InputError, AnalysisError) as error:
            raise AnalysisError(f"Row {row.number}: {error}") from error

    def line(self, text: str) -> str:
        return f"Row {self.row.number}, {self.row.values['id']}: {text}"

    def conflict(self, text: str) -> None:
        self.report.conflicts.append(self.line(text))

    def settled(self, owner: str, what: str, held: Any, given: Any, updates: bool | None = None) -> Any:
        """The value to keep. `owner` is the id of the participant, visit or block that it belongs to."""
        if given is None:
            return held
        is_ours = owner in self.new_ids or (owner, what) in self.given_values
        if held is None or held == "" or held == given:
            if held != given or self.options.update:
                self.given_values.add((owner, what))
            return given
        if not is_ours and (self.options.update if updates is None else updates):
            self.given_values.add((owner, what))
            self.report.changes.append(self.line(f"{what} changes from {_shown(held)} to {_shown(given)}."))
            return given
        source = "an earlier row" if is_ours else "the study"
        self.conflict(f"{what} is {_shown(given)}, but {source} has {_shown(held)}.")
        if not is_ours:
            self.report.note(UPDATE_NOTE if updates is None else UPDATE_CONSENT_NOTE)
        return held

    def added(self, kind: str, owner: str) -> None:
        self.new_ids.add(owner)
        self.useful_rows.add(self.row.number)
        self.report.added[kind] += 1

    def filled(self, kind: str, owner: str, fields: list[str]) -> None:
        """Count a change. `fields` are those that were empty."""
        self.useful_rows.add(self.row.number)
        if owner not in self.new_ids:
            if fields:
                self.report.changes.append(self.line(f"fills in {', '.join(fields).replace('_', ' ')}."))
            self.report.changed[kind] += owner not in self._changed
            self._changed.add(owner)

    def row_day(self) -> date:
        values = self.row.values
        if "date" in values:
            return cast(date, values["date"])
        if not self.stated_day:
            raise InputError(
                "it has an age or scores, but no date of the visit. Fill in a column of dates, or say which "
                "day to use with --date YYYY-MM-DD. Planned months count from that day."
            )
        self.report.note(
            f"Rows without a date are taken to be of {self.stated_day}, plus any planned months."
        )
        day = dates.months_after(self.stated_day, Assessment().changed(month=values.get("month")).month or 0)
        if day > today():
            raise InputError(f"its planned month falls on {day}, in the future. Give an earlier --date.")
        return day


def gaps_filled(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    """The fields that were empty or have gained something: more scores, or a day for a year of birth."""
    changed = [name for name in new if new[name] != old[name]]
    return [
        name
        for name in changed
        if old[name] in (None, "")
        or (name == "scores" and new[name].keys() - old[name].keys())
        or (name == "born" and new[name].startswith(old[name]))
    ]


def _shown(value: object) -> str:
    if isinstance(value, tuple):
        return "/".join(map(_shown, value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.10g}" if isinstance(value, float) else str(value)
