"""The chosen visits as a wide and a long table. They are pseudonymised here, so no format can leak."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from trailpen.analysis.screen.case import contrasts
from trailpen.analysis.statistics.mmse.person import CATEGORIES
from trailpen.analysis.trail.definitions import ROLE_TITLES
from trailpen.app.exports import columns
from trailpen.app.exports.columns import Column, Row, Table, Value
from trailpen.app.exports.pseudonymiser import Pseudonymiser, column_passes, sheet_name
from trailpen.app.exports.selection import Selection
from trailpen.app.operations.measuring import measures_of, person_at
from trailpen.app.operations.results import shown_features
from trailpen.app.operations.scores import counted
from trailpen.app.operations.screening import Templates, parts_to_review, study_templates, why_withheld
from trailpen.app.progress import Progress, part_of
from trailpen.app.study.measures import Measures
from trailpen.app.study.participants import Participant
from trailpen.app.study.study import Study
from trailpen.app.study.visits import Visit, all_visits

_DAYS_IN_MONTH = 365.25 / 12


class Drawn(NamedTuple):
    """A block whose trace lies on the page."""

    block_id: str
    #: Its row in the long table.
    row: Row


@dataclass(frozen=True)
class Dataset:
    """Rows are in the order of `participant`, then of time."""

    #: A row for each visit.
    wide: Table
    #: A row for each block.
    long: Table
    drawn: list[Drawn]
    #: By `participant`, what stands for the person in file names. It is never the ID.
    labels: dict[Value, str]
    identified: bool
    test: str
    recipe: str
    without_consent: int
    #: Typed names that have stand-ins, because nobody has confirmed them as labels.
    unconfirmed_labels: list[str]


def dataset_of(study: Study, selection: Selection, identified: bool, progress: Progress) -> Dataset:
    templates, visits = study_templates(study), selection.visits
    measured = measures_of(study, [visit.id for visit in visits], part_of(progress, 0, 0.7), templates.recipe)
    people, places = {person.id: person for person in selection.people}, _places(all_visits(study))
    shown_ids = {person.id: person.code if identified else person.pseudonym for person in selection.people}
    guard = None if identified else Pseudonymiser(study)
    scores = _named(columns.score_columns, guard, {name for v in visits for name in v.assessment.scores})
    medications = {name for visit in visits for name in visit.assessment.medications or ()}
    taken = _named(columns.medication_columns, guard, medications)
    last_columns = [*scores.values(), *taken.values(), *columns.feature_columns(identified)]
    every = [*columns.PERSON, *columns.VISIT, *columns.OPTIONAL, *last_columns, *columns.LONG]
    passing = {column.name for column in every if identified or column_passes(column)}
    wide: list[Row] = []
    long, drawn = [], []
    for visit in sorted(visits, key=lambda visit: shown_ids[visit.participant_id]):
        if len(wide) % 100 == 0:
            progress("Making the tables", 0.7 + 0.3 * len(wide) / len(visits))
        person, blocks = people[visit.participant_id], measured[visit.id]
        shared = places[visit.id] | {
            "participant": person.code,
            "diagnosis": visit.diagnosis,
            "simulated": int(study.is_demo or any(block.outcome.simulated for block in blocks)),
        }
        parts, block_rows = _block_rows(blocks, templates)
        visit_row = _person_row(person) | _assessed(visit, scores, taken) | _visit_row(person, visit, blocks)
        rows = [shared | row for row in (visit_row | parts, *block_rows)]
        if guard:
            rows = [guard.row(person, visit.day, row, passing) for row in rows]
        wide.append(rows[0])
        long += rows[1:]
        for block, row in zip(blocks, rows[1:], strict=True):
            if block.summary["samples"] and block.summary["scored"]:
                drawn.append(Drawn(block.outcome.block_id, row))
    used = [column for column in columns.OPTIONAL if any(row.get(column.name) is not None for row in wide)]
    described = [*columns.PERSON, *columns.VISIT, *used, *last_columns]
    return Dataset(
        Table("wide", [column for column in described if column.name in passing], wide),
        Table("long", [column for column in columns.LONG if column.name in passing], long),
        drawn,
        {shown_ids[person.id]: re.sub("[^A-Za-z0-9]", "", person.pseudonym) for person in selection.people},
        identified,
        study.settings.test,
        templates.recipe,
        selection.without_consent,
        sorted(guard.unconfirmed) if guard else [],
    )


def _named(
    columns_for: Callable[[Iterable[str]], dict[str, Column]], guard: Pseudonymiser | None, texts: set[str]
) -> dict[str, Column]:
    """By each typed name, its column, which is named by a stand-in unless the name may leave the study."""
    shown = {text: guard.label(text) if guard else text for text in texts}
    found = columns_for(shown.values())
    return {text: found[shown[text]] for text in sorted(texts, key=shown.__getitem__)}


def _block_rows(blocks: Sequence[Measures], templates: Templates) -> tuple[Row, list[Row]]:
    """What a visit's blocks add to its row in the wide table, and their rows in the long one."""
    parts: Row = {}
    rows = []
    counting, attempts = counted(block.outcome for block in blocks), Counter[str]()
    for block in blocks:
        role = block.outcome.role
        part, counts = role if role in ROLE_TITLES else "other", counting.get(role) == block.outcome
        attempts[part] += 1
        attempt, features = _attempt(block), _numbers(shown_features(block, templates))
        place: Row = {"part": part, "attempt": attempts[part], "counts": int(counts)}
        rows.append(place | attempt | features | _details(block))
        if counts or role not in counting:
            parts |= {f"{part}_{name}": value for name, value in attempt.items()}
            parts |= {f"{part}_{name}": value for name, value in features.items() if counts}
    return parts | {f"{role}_targets_reached": None for role in "ab" if role not in counting}, rows


def _person_row(person: Participant) -> Row:
    names = ("pseudonym", "name", "born", "sex", "hand", "consent_date")
    return {name: getattr(person, name) or None for name in names}


def _places(visits: Sequence[Visit]) -> dict[str, Row]:
    """By visit, where it stands among all of the person's. A month is whole unless two visits share it."""
    places: dict[str, Row] = {}
    by_person = defaultdict(list)
    for visit in visits:
        by_person[visit.participant_id].append(visit)
    for own in by_person.values():
        used = {visit.assessment.month for visit in own}
        for number, visit in enumerate(own, 1):
            days, month = (visit.day - own[0].day).days, visit.assessment.month
            if month is None:
                months = days / _DAYS_IN_MONTH
                used.add(month := round(months, 2 if round(months) in used else 0))
            places[visit.id] = _numbers({"visit": number, "days": days, "month": month})
    return places


def _visit_row(person: Participant, visit: Visit, blocks: Sequence[Measures]) -> Row:
    age_years, education_years, female = person_at(person, visit)
    counting = counted(block.outcome for block in blocks)
    row = _numbers(
        {"age_years": age_years, "education_years": education_years, "female": female}
        | contrasts(*((role in counting and counting[role].completion_s) or math.nan for role in "ab"))
    )
    if parts_to_review([block.outcome for block in blocks]) and not visit.limited_by:
        row["validity"] = "review"
    elif why_withheld(visit, blocks):
        row["validity"] = "limited" if visit.limited_by else "invalid"
    else:
        row["validity"] = "valid" if {"a", "b"} <= counting.keys() else "incomplete"
    row |= {f"condition_{name}": "limiting" if did else "present" for name, did in visit.conditions.items()}
    return row | {"date": visit.day.isoformat(), "examiner": visit.examiner, "note": visit.note or None}


def _assessed(visit: Visit, scores: Mapping[str, Column], taken: Mapping[str, Column]) -> Row:
    found = visit.assessment
    numbers = {"depression": found.depression, "mmse_total": found.mmse}
    numbers["mmse_version"] = None if found.mmse is None else sum(found.mmse_maxima)
    numbers |= {f"mmse_{name}": p for name, p in zip(CATEGORIES, found.mmse_points or (), strict=False)}
    numbers |= {scores[name].name: value for name, value in found.scores.items()}
    if found.medications is not None:
        numbers |= {column.name: name in found.medications for name, column in taken.items()}
    return _numbers(numbers, digits=15) | {"group": found.group, "apoe": found.apoe}


def _attempt(block: Measures) -> Row:
    outcome, summary = block.outcome, block.summary
    ended = summary["stop_reason"] if summary["stop_reason"] in ("time", "cognitive") else "unfinished"
    scoring = "stopwatch" if summary["source"] == "stopwatch" else "automatic" if summary["scored"] else None
    return _numbers({"limit_s": outcome.limit_s, "targets_reached": summary.get("targets_reached")}) | {
        "outcome": "invalid" if not outcome.valid else ended if outcome.completion_s is None else "finished",
        "sheet": sheet_name(summary["sheet"], outcome.sheet),
        "scoring": "reviewed" if summary["reviewed"] else scoring,
        "needs_review": int(outcome.needs_review),
    }


def _details(block: Measures) -> Row:
    summary = block.summary
    automatic, timing = summary["automatic"] or {}, summary["timing"] or {}
    row: dict[str, Any] = {column.name: summary.get(column.name) for column in columns.FROM_SUMMARY}
    row |= {name: int(value) for name, value in row.items() if isinstance(value, bool)}
    # The other sheet may be the site's own, whose name is free text.
    row["why_invalid"] = row["why_invalid"] and re.sub(
        "(?s)(drawn on) .*", r"\1 another sheet", row["why_invalid"]
    )
    numbers = {f"automatic_{name}": automatic.get(name) for name in ("completion_s", "errors")}
    numbers |= {name: timing.get(name) for name in ("rate_hz", "lost_samples")}
    return row | _numbers(numbers) | {"tablet": block.outcome.tablet}


def _numbers(values: Mapping[str, float | None], digits: int = 7) -> Row:
    """Whole numbers have no decimal point, and the rest no more digits than mean something."""
    row: Row = {}
    for name, value in values.items():
        if value is None or not math.isfinite(value):
            row[name] = None
        else:
            row[name] = int(value) if value % 1 == 0 and abs(value) < 1e15 else float(f"{value:.{digits}g}")
    return row
