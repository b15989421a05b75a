"""What may leave the study without naming anyone. Pseudonymised exports and bundles both pass through here.

Everything goes by lists of what may pass, so a field that is added later stays behind until it is listed.
"""

import hashlib
import math
import re
from collections import defaultdict
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from typing import Any

from trailpen.analysis.trail.catalogue import TESTS, all_names, built_in_sheet
from trailpen.analysis.trail.sheet import Sheet, Target
from trailpen.app.exports.columns import OLDEST_YEARS, Column, Row
from trailpen.app.study.blocks import Setup
from trailpen.app.study.facts import SCORE, consent_fact, is_given
from trailpen.app.study.labels import confirmed_labels, is_known_label
from trailpen.app.study.participants import Participant
from trailpen.app.study.reviews import Review
from trailpen.app.study.study import Study
from trailpen.app.study.visits import all_visits
from trailpen.drivers.pen import Device

#: In a bundle, everyone's first visit falls on this day.
FIRST_DAY = date(2000, 1, 1)
#: The facts of participants, visits and blocks that pass as they are.
_PLAIN_FACTS = (
    *("pseudonym", "sex", "education", "hand", "withdrawn"),
    *("participant", "diagnosis", "conditions", "month", "depression", "apoe", "mmse"),
    *("time", "errors", "pen_lifts", "prompts_due", "stop_reason", "review"),
)
#: The facts that pass in another form, or only as labels.
GUARDED_FACTS = ("born", "consent", "date", "group", "medications")
#: The columns of text that pass as they are. Numbers, and codes from a column's own choices, always do.
_PLAIN_COLUMNS = ("apoe", "time", "source", "sheet", "a_sheet", "b_sheet")
_GUARDED_COLUMNS = ("participant", "group", "tablet", "why_invalid")


class Pseudonymiser:
    """For one export or bundle."""

    def __init__(self, study: Study) -> None:
        self._salt, self._confirmed = study.id, confirmed_labels(study)
        self._tablets: dict[str, str] = {}
        self._days: dict[str, list[date]] = defaultdict(list)
        for visit in all_visits(study):
            self._days[visit.participant_id].append(visit.day)
        #: The typed names that it met and held back.
        self.unconfirmed: set[str] = set()

    def is_label(self, text: str) -> bool:
        if text in self._confirmed or is_known_label(text):
            return True
        self.unconfirmed.add(text)
        return False

    def label(self, text: str) -> str:
        """The text if it is a label; otherwise a stand-in, the same in each of this study's exports."""
        if self.is_label(text):
            return text
        return f"label {hashlib.sha256(f'{self._salt} {text}'.encode()).hexdigest()[:8]}"

    def tablet(self, name: str) -> str:
        """A number, since a device's name may hold its serial number, or the name of a file."""
        return self._tablets.setdefault(name, f"tablet {len(self._tablets) + 1}")

    def age_years(self, person: Participant, day: date) -> float:
        """The age to show at one visit, given all of the person's visits, chosen or not.

        Someone who is older than 89 at every visit is shown as 89. Someone who passes 89 between visits has
        no age at any: with the days between the visits, an earlier age would give the later one away.
        """
        days = self._days[person.id]
        if not person.age_years(max(days)) > OLDEST_YEARS:
            return person.age_years(day)
        return OLDEST_YEARS if person.age_years(min(days)) > OLDEST_YEARS else math.nan

    def moment(self, person: Participant, stamp: str) -> str:
        """Midnight, as many days after FIRST_DAY as this was after the person's first visit."""
        since_first = datetime.fromisoformat(stamp).date() - self._days[person.id][0]
        return datetime.combine(FIRST_DAY + since_first, time(), UTC).isoformat()

    def fact_passes(self, field: str, value: Any) -> bool:
        if field.startswith(SCORE):
            return self.is_label(field.removeprefix(SCORE))
        if field == "group":
            return value is None or self.is_label(value)
        if field == "medications":
            return all([self.is_label(name) for name in value or ()])  # noqa: C419 (each must be noted)
        return field in _PLAIN_FACTS or field in GUARDED_FACTS

    def fact(self, person: Participant, field: str, value: Any) -> Any:
        """The form in which a fact that passes goes into a bundle."""
        if value is None:
            return None
        if field == "date":
            return self.moment(person, value)
        if field == "consent":
            return consent_fact(is_given(value), None)
        if field == "born":
            return self._birth(replace(person, born=value))
        return value

    def _birth(self, person: Participant) -> str | None:
        """A day that gives the age to show at each visit, and tells no more: the middle of all such days."""
        days = self._days[person.id]
        if math.isnan(self.age_years(person, days[0])):
            return None
        if person.age_years(days[0]) > OLDEST_YEARS:
            days = days[:1]
        ages = [(FIRST_DAY + (day - days[0]), int(self.age_years(person, day))) for day in days]
        earliest = max(_years_before(day, age + 1) for day, age in ages) + timedelta(1)
        latest = min(_years_before(day, age) for day, age in ages)
        # Leap days can leave no such day. The latest is then a day or two out.
        return min(earliest + (latest - earliest) / 2, latest).isoformat()

    def setup(self, setup: Setup) -> Setup:
        device = setup.device
        sizes_mm = device.size_mm, device.declared_size_mm
        bare = Device(self.tablet(device.name), "", device.modes, *sizes_mm, device.leaves_silently)
        return Setup(setup.source, bare, setup.alignment, setup.threshold)

    def row(self, person: Participant, day: date, row: Row, columns: set[str]) -> Row:
        """A row of an exported table, with only these columns, which `column_passes` has let through."""
        passed = {name: value for name, value in row.items() if name in columns}
        passed["participant"] = person.pseudonym
        if passed.get("age_years") is not None:
            age_years = self.age_years(person, day)
            passed["age_years"] = None if math.isnan(age_years) else int(age_years)
        for name, guard in (("group", self.label), ("tablet", self.tablet)):
            if text := passed.get(name):
                passed[name] = guard(str(text))
        return passed


def column_passes(column: Column) -> bool:
    return column.kind == "number" or bool(column.choices) or column.name in _PLAIN_COLUMNS + _GUARDED_COLUMNS


@cache
def sheet_name(name: str, fingerprint: str) -> str:
    """A built-in sheet's own name, or else one made from the layout."""
    is_built_in = name in all_names() and built_in_sheet(name).fingerprint == fingerprint
    return name if is_built_in else f"own-{fingerprint}"


def bare_sheet(sheet: Sheet) -> Sheet:
    """The layout, without any text that the site has typed."""
    return Sheet(
        name=sheet_name(sheet.name, sheet.fingerprint),
        test=sheet.test if sheet.test in TESTS else "other",
        part=sheet.part if re.fullmatch("[A-Za-z]", sheet.part) else "other",
        practice=sheet.practice,
        page_mm=sheet.page_mm,
        marks_mm=sheet.marks_mm,
        targets=tuple(map(_bare_target, sheet.targets)),
    )


def bare_review(review: Review, moment: str) -> Review:
    """The score and the ruling, without who gave them, when or why."""
    score = review.score
    if score:
        mistakes = [replace(one, target=one.target and _bare_target(one.target)) for one in score.mistakes]
        score = replace(score, mistakes=tuple(mistakes))
    return Review(score, review.automatic, review.valid, "", "", moment, review.id)


def _years_before(day: date, years: int) -> date:
    is_leap_day = (day.month, day.day) == (2, 29)
    return date(day.year - years, day.month, 28 if is_leap_day else day.day)


def _bare_target(target: Target) -> Target:
    """A number or one character passes as its label. Any other gives way to its place on the route."""
    if re.fullmatch(r"\d{0,3}|.", target.label):
        return target
    return target.model_copy(update={"label": str(target.order or "")})
