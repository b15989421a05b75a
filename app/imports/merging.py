"""Setting a table's rows beside what the study holds. Gaps are filled in, and more only when asked."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from typing import Any, cast

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.statistics.mmse.person import VERSIONS
from trailpen.analysis.table import key_of
from trailpen.analysis.trail.score import Counts
from trailpen.analysis.trail.sheet import Sheet
from trailpen.analysis.trail.typed_times import Entry
from trailpen.app.errors import InputError
from trailpen.app.imports import dates
from trailpen.app.imports.options import TableOptions
from trailpen.app.imports.report import UPDATE_CONSENT_NOTE, UPDATE_NOTE, Report
from trailpen.app.imports.rows import Row
from trailpen.app.operations.assessing import known_score_names
from trailpen.app.operations.stopwatch import checked_counts, parse_reason
from trailpen.app.study.assessment import Assessment
from trailpen.app.study.blocks import Block, add_typed_block, blocks_of, set_typed
from trailpen.app.study.clock import today
from trailpen.app.study.former_days import former_days, moved_visits, was_imported
from trailpen.app.study.marks import is_erased_code
from trailpen.app.study.participants import Participant, find_participant, save_participant
from trailpen.app.study.study import Study
from trailpen.app.study.visits import (
    Visit,
    add_visit,
    set_assessment,
    set_day,
    set_diagnosis,
    start_of,
    visits_of,
)

_ASSESSED = ("group", "month", "depression", "apoe", "medications", "mmse_points", "mmse_total")
_MMSE = ("mmse_points", "mmse_total", "mmse_maxima")
_OF_A_VISIT = {*_ASSESSED, "date", "diagnosis", "scores", "a_time", "b_time"}
_USUAL_LIMITS_S = {"a": 150, "b": 300}


class Merger:
    """Takes one person's rows at a time, within the import's transaction."""

    def __init__(self, study: Study, options: TableOptions, sheets: dict[str, Sheet], report: Report) -> None:
        self._study, self._options, self._sheets, self._report = study, options, sheets, report
        self._day = dates.stated_day(options.day) if options.day else None
        self._score_names = {key_of(name): name for name in known_score_names(study)}
        # Names are compared whatever the account's roles, to catch one ID for two people, and never shown.
        self._names = dict(map(tuple, study.db.run("SELECT code, name FROM standing_participants")))
        self._unpadded = {_unpadded(code): code for code in self._names}
        #: The ids of what this import has added or changed so far.
        self._new: set[str] = set()
        self._changed: set[str] = set()
        self._useful_rows: set[int] = set()
        #: The values that its rows have given, each by its owner's id and what it is.
        self._given: set[tuple[str, str]] = set()
        self._moved = moved_visits(study)
        self._row, self._rows = Row(0, {}), list[Row]()
        #: Of everyone in the table.
        self.person_ids: set[str] = set()

    def merge(self, rows: list[Row]) -> None:
        code, conflicts = rows[0].values["id"], len(self._report.conflicts)
        stored = find_participant(self._study, code)
        if not stored and is_erased_code(self._study.db, code):
            self._report.skipped["erased participants"] += 1
            return
        person, self._rows = self._participant(stored, rows), rows
        self.person_ids.add(person.id)
        for row in rows:
            with self._at(row):
                if row.values.keys() & _OF_A_VISIT and (visit := self._find_visit(person)):
                    self._visit(visit)
                if any(f"{p}_errors" in row.values and f"{p}_time" not in row.values for p in "ab"):
                    self._report.skipped["counts of errors without a time"] += 1
        idle = sum(row.number not in self._useful_rows for row in rows)
        if idle and conflicts == len(self._report.conflicts):
            self._report.skipped["rows with nothing new"] += idle

    @contextmanager
    def _at(self, row: Row) -> Iterator[None]:
        self._row = row
        try:
            yield
        except (InputError, AnalysisError) as error:
            raise AnalysisError(f"Row {row.number}: {error}") from error

    def _line(self, text: str) -> str:
        return f"Row {self._row.number}, {self._row.values['id']}: {text}"

    def _conflict(self, text: str) -> None:
        self._report.conflicts.append(self._line(text))

    def _settled(self, owner: str, what: str, held: Any, given: Any, updates: bool | None = None) -> Any:
        """The value to keep. `owner` is the id of the participant, visit or block that it belongs to."""
        if given is None:
            return held
        is_ours = owner in self._new or (owner, what) in self._given
        if held is None or held == "" or held == given:
            if held != given or self._options.update:
                self._given.add((owner, what))
            return given
        if not is_ours and (self._options.update if updates is None else updates):
            self._given.add((owner, what))
            self._report.changes.append(self._line(f"{what} changes from {_shown(held)} to {_shown(given)}."))
            return given
        source = "an earlier row" if is_ours else "the study"
        self._conflict(f"{what} is {_shown(given)}, but {source} has {_shown(held)}.")
        if not is_ours:
            self._report.note(UPDATE_NOTE if updates is None else UPDATE_CONSENT_NOTE)
        return held

    def _added(self, kind: str, owner: str) -> None:
        self._new.add(owner)
        self._useful_rows.add(self._row.number)
        self._report.added[kind] += 1

    def _filled(self, kind: str, owner: str, fields: list[str]) -> None:
        """Count a change. `fields` are those that were empty."""
        self._useful_rows.add(self._row.number)
        if owner not in self._new:
            if fields:
                self._report.changes.append(self._line(f"fills in {', '.join(fields).replace('_', ' ')}."))
            self._report.changed[kind] += owner not in self._changed
            self._changed.add(owner)

    def _participant(self, stored: Participant | None, rows: list[Row]) -> Participant:
        if stored:
            person = replace(stored, name=self._names[stored.code])
        else:
            with self._at(rows[0]):
                person = Participant(rows[0].values["id"])
                self._added("participants", person.id)
                if other := self._unpadded.get(_unpadded(person.code)):
                    self._conflict(f"the study has {other}, which differs only in zeros. Write IDs alike.")
        consent = stored.research_consent if stored else None
        # Rows with a date of birth go first, so that no year is reckoned from an age without need.
        for row in sorted(rows, key=lambda row: "born" not in row.values):
            with self._at(row):
                given = row.values.get("consent")
                is_refusal = given is False and consent is None
                consent = self._settled(
                    person.id, "research consent", consent, given, self._options.update_consent
                )
                if given is not None:
                    self._given.add((person.id, "research consent"))
                new = self._with_consent(self._with_details(person), bool(consent))
                if new != person:
                    self._filled("participants", person.id, _gaps_filled(vars(person), vars(new)))
                if new != person or is_refusal or not stored:
                    saved = save_participant(self._study, new, refused=is_refusal)
                    if saved.id != person.id:  # they take up the record that an undone import left
                        self._new.add(saved.id)
                    person = stored = saved
        return person

    def _with_consent(self, person: Participant, consent: bool) -> Participant:
        """The day is not known unless the table gives it."""
        held = person.consent_date if consent == person.research_consent else None
        day = self._row.values.get("consent_date")
        is_dated = day is not None and (consent or "consent" in self._row.values)
        given = day.isoformat() if day and is_dated else None
        consent_date = self._settled(person.id, "the date of consent", held, given)
        return replace(person, research_consent=consent, consent_date=consent_date)

    def _with_details(self, person: Participant) -> Participant:
        values, name = self._row.values, self._row.values.get("name", "")
        if name and person.name and sorted(key_of(name).split("_")) != sorted(key_of(person.name).split("_")):
            self._conflict("the name differs from the one that this ID already has. Correct either.")
        born, held = values.get("born"), person.born
        if born and held and (born.startswith(held) or held.startswith(born)):
            born = held = max(born, held)  # a date, and its year
        person = replace(
            person,
            name=person.name or name,
            born=self._settled(person.id, "the birth", held, born),
            sex=self._settled(person.id, "sex", person.sex, values.get("sex")),
            hand=self._settled(person.id, "the hand", person.hand, values.get("hand")),
            education_years=self._settled(
                person.id, "education", person.education_years, values.get("education")
            ),
        )
        return self._with_age(person, values["age"]) if "age" in values and not born else person

    def _with_age(self, person: Participant, age: float) -> Participant:
        if math.isinf(age):
            self._report.note("A capped age, such as 89+, gives no year of birth, and is left out.")
            return person
        if person.born and not ("date" in self._row.values or self._day):
            return person
        day = self._row_day()
        if not person.born:
            self._report.note("Years of birth are reckoned from ages at the visit, and may be a year out.")
            # A year of birth counts from its middle.
            return replace(person, born=str(day.year - int(age) - (day.month < 7)))
        if abs(person.age_years(day) - int(age)) > 1:
            self._conflict(
                f"the age is {age:g}, but a birth in {person.born[:4]} does not give that on {day}."
            )
        return person

    def _row_day(self) -> date:
        values = self._row.values
        if "date" in values:
            return cast(date, values["date"])
        if not self._day:
            raise InputError(
                "it has an age or scores, but no date of the visit. Fill in a column of dates, or say which "
                "day to use with --date YYYY-MM-DD. Planned months count from that day."
            )
        self._report.note(f"Rows without a date are taken to be of {self._day}, plus any planned months.")
        day = dates.months_after(self._day, Assessment().changed(month=values.get("month")).month or 0)
        if day > today():
            raise InputError(f"its planned month falls on {day}, in the future. Give an earlier --date.")
        return day

    def _find_visit(self, person: Participant) -> Visit | None:
        """By its day; or, for a row without one, by its planned month. None if the row is passed over."""
        values, visits = self._row.values, visits_of(self._study, person.id)
        same_month = [one for one in visits if "month" in values and one.assessment.month == values["month"]]
        if "date" not in values and same_month:
            return same_month[0]
        day = self._row_day()
        if person.born and day.isoformat() < person.born:
            raise InputError(f"the visit on {day} comes before the birth. Correct either date.")
        if same_day := [visit for visit in visits if visit.day == day]:
            return same_day[0]
        if person.id not in self._new:
            former = former_days(self._study, person.id, self._moved.get(person.id, []))
            if day in former.gone:
                self._report.skipped["visits that were withdrawn or moved"] += 1
                return None
            if corrected := [visit for visit in visits if visit.id == former.corrected.get(day)]:
                self._report.note(self._line(f"{day} was corrected to {corrected[0].day}, which stays."))
                return corrected[0]
            if self._options.update and (missing := self._not_in_table(visits)):
                return self._dated_anew(missing, same_month, day)
        visit = add_visit(self._study, person.id, start_of(day))
        self._added("visits", visit.id)
        return visit

    def _not_in_table(self, visits: list[Visit]) -> list[Visit]:
        """The person's imported visits on days that none of their rows has."""
        days = {row.values.get("date") for row in self._rows}
        earlier = [visit for visit in visits if visit.id not in self._new and visit.day not in days]
        return [visit for visit in earlier if was_imported(self._study, visit.id)]

    def _dated_anew(self, missing: list[Visit], same_month: list[Visit], day: date) -> Visit | None:
        """A new day may be a new visit, or a corrected date. Only the planned month can tell."""
        if not (same := [visit for visit in same_month if visit in missing]):
            self._conflict(
                f"{day} may be a new visit, or the right date of the one on {missing[0].day}. Correct that "
                "date in the study first, or import new visits without updating."
            )
            return None
        self._report.changes.append(self._line(f"the date changes from {same[0].day} to {day}."))
        set_day(self._study, same[0].id, day)
        self._filled("visits", same[0].id, [])
        return same[0]

    def _visit(self, visit: Visit) -> None:
        values = self._row.values
        diagnosis = self._settled(visit.id, "the diagnosis", visit.diagnosis, values.get("diagnosis"))
        if diagnosis != visit.diagnosis:
            set_diagnosis(self._study, visit.id, diagnosis)
            self._filled("visits", visit.id, [] if visit.diagnosis else ["diagnosis"])
        assessment = self._assessment(visit)
        if assessment != visit.assessment:
            set_assessment(self._study, visit.id, assessment)
            self._filled("visits", visit.id, _gaps_filled(vars(visit.assessment), vars(assessment)))
        for part, sheet in self._sheets.items():
            if entry := values.get(f"{part}_time"):
                self._block(visit, sheet, entry, values.get(f"{part}_errors"))

    def _assessment(self, visit: Visit) -> Assessment:
        values, held = self._row.values, visit.assessment
        if not values.keys() & {*_ASSESSED, "scores"}:
            return held
        stated = {name: values[name] for name in _ASSESSED if name in values}
        maxima = VERSIONS.get(values.get("mmse_version", 0), held.mmse_maxima)
        given = Assessment().changed(**stated, mmse_maxima=maxima)
        if held.group and given.group and held.group.casefold() == given.group.casefold():
            given = given.changed(group=held.group)
        others = [name for name in _ASSESSED if name not in _MMSE]
        changes = {
            name: self._settled(visit.id, name, getattr(held, name), getattr(given, name)) for name in others
        }
        if given.mmse is not None:
            changes |= self._mmse(visit, given)
        scores = dict(held.scores)
        for column, value in values.get("scores", {}).items():
            name = self._score_names.setdefault(key_of(column), column)
            scores[name] = self._settled(visit.id, name, scores.get(name), value)
        return held.changed(**changes, scores=scores)

    def _mmse(self, visit: Visit, given: Assessment) -> dict[str, Any]:
        """The MMSE's fields to change. Another total or version replaces the whole of it, or nothing."""
        held, whole = visit.assessment, {name: getattr(given, name) for name in _MMSE}
        if held.mmse is None:
            return whole
        for what, old, new in (
            ("total", held.mmse, given.mmse),
            ("version", held.mmse_maxima, given.mmse_maxima),
        ):
            if old != new:
                return whole if self._settled(visit.id, f"the MMSE {what}", old, new) == new else {}
        return {name: self._settled(visit.id, name, getattr(held, name), whole[name]) for name in _MMSE}

    def _block(self, visit: Visit, sheet: Sheet, entry: Entry, errors: float | None) -> None:
        reason = parse_reason(entry.stop_reason)
        counts = Counts(entry.completion_s, None, None if errors is None else int(errors), None, None)
        try:
            counts = checked_counts(sheet, counts, reason, None)
        except InputError as error:
            raise InputError(f"{sheet.title}: {error}") from error
        if entry.completion_s == _USUAL_LIMITS_S[sheet.role]:
            limit = _USUAL_LIMITS_S[sheet.role]
            self._report.note(
                f"{sheet.title} times of {limit} s count as finished. If they ran out, write >{limit}."
            )
        held = [block for block in blocks_of(self._study, visit.id) if block.sheet.role == sheet.role]
        typed = [(block, block.typed) for block in held if block.typed]
        if not held:
            known = {"started_at": visit.started_at, "limit_s": entry.limit_s}
            self._added("blocks", add_typed_block(self._study, visit.id, sheet, counts, reason, **known))
        elif not typed:
            self._report.skipped["times of parts that were recorded with the pen"] += 1
        else:
            outcome = entry.completion_s or reason
            block, old = min(typed, key=lambda pair: (pair[1].completion_s or pair[0].stop_reason) != outcome)
            self._amend(block, old, counts, entry)

    def _amend(self, block: Block, old: Counts, given: Counts, entry: Entry) -> None:
        title, reason, limit_s = block.sheet.title, block.stop_reason, block.conduct.limit_s
        new = replace(old, errors=self._settled(block.id, f"{title} errors", old.errors, given.errors))
        held, outcome = old.completion_s or reason, entry.completion_s or entry.stop_reason
        if self._settled(block.id, title, held, outcome) != held:
            new = replace(new, completion_s=given.completion_s, targets_reached=given.targets_reached)
            reason, limit_s = parse_reason(entry.stop_reason), entry.limit_s
        if (new, reason) != (old, block.stop_reason):
            set_typed(self._study, block.id, new, reason, limit_s)
            has_gained = old.errors is None and new.errors is not None
            self._filled("blocks", block.id, [f"{title} errors"] if has_gained else [])


def _gaps_filled(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    """The fields that were empty or have gained something: more scores, or a day for a year of birth."""
    changed = [name for name in new if new[name] != old[name]]
    return [
        name
        for name in changed
        if old[name] in (None, "")
        or (name == "scores" and new[name].keys() - old[name].keys())
        or (name == "born" and new[name].startswith(old[name]))
    ]


def _unpadded(code: str) -> str:
    """Spreadsheets turn 007 into 7."""
    return re.sub(r"^0+(?=\d+$)", "", code)


def _shown(value: object) -> str:
    if isinstance(value, tuple):
        return "/".join(map(_shown, value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.10g}" if isinstance(value, float) else str(value)
