"""A cohort from any table, such as years of stopwatch scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from trailpen.analysis import table as cells
from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.headings import DIAGNOSIS_OF, FEATURE_HEADINGS
from trailpen.analysis.screen.case import CONTROLS, LABELS, UNFINISHED_S, contrasts
from trailpen.analysis.screen.cohort import Cohort
from trailpen.analysis.screen.forest import Integers
from trailpen.analysis.screen.leaks import find_person, refuse_restating, why_no_feature
from trailpen.analysis.screen.scope import Scope
from trailpen.analysis.trail.definitions import ALL_FEATURES
from trailpen.analysis.trail.trace import Floats
from trailpen.analysis.trail.typed_times import parse_entry

MOST_LABELS = 8
_LARGEST = 1e30  # forests work in float32
_PORTABLE = Scope(kind="portable", roles=["a", "b"])
#: Pressure and template features belong to one tablet and one form, which a table does not name.
MATCHABLE = [n for n in ALL_FEATURES if _PORTABLE.allows(n) and n not in contrasts(1, 1)]


@dataclass(frozen=True)
class Roles:
    """What a table's columns are for."""

    label: str
    #: Without one, a column with a usual name serves; failing that, each row is one person.
    person: str | None = None
    ignore: Sequence[str] = ()
    #: The controls' label, if its name does not say so.
    control: str | None = None
    #: Our feature's name by column, beside or in place of the matches found by name. Empty for no match.
    matches: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class TableCohort:
    cohort: Cohort
    person: str | None
    matches: dict[str, str]
    #: Why each unused column is so.
    left_out: dict[str, str]
    #: They have no label, or are marked as not valid.
    unused_rows: int


def suggest_matches(table: pd.DataFrame) -> dict[str, str]:
    """A sex that is coded in numbers is not matched, since 1 means either."""
    found = {cells.find_column(table, name, *FEATURE_HEADINGS.get(name, ())): name for name in MATCHABLE}
    return {
        column: name
        for column, name in found.items()
        if column
        and (name != "female" or cells.key_of(column) == name or not cells.is_numeric(table, column))
    }


def table_cohort(table: pd.DataFrame, roles: Roles) -> TableCohort:
    label = cells.column_named(table, roles.label)
    person = cells.column_named(table, roles.person) if roles.person else find_person(table, label)
    unused = {label, person, *(cells.column_named(table, name) for name in roles.ignore)}
    usable = cells.texts(table, label) != ""
    if cells.find_column(table, "validity"):  # as an export has
        usable &= ~np.isin(cells.texts(table, "validity"), ("limited", "invalid", "review"))
    rows_given, table = len(table), table[usable]
    labels, has_controls, classes = _classes(table, label, roles.control)
    people = cells.categories(table, person) if person else table.index.to_numpy(str)
    cells.refuse_rows(table, person or label, people == "", "names no person. Fill it in, or delete the row.")

    matches = {c: name for c, name in _matches(table, roles.matches).items() if c not in unused}
    columns: dict[str, Floats] = {}
    left_out = {}
    for column in (column for column in table.columns if column not in unused):
        if column in matches:
            found = {matches[column]: _matched(table, column, matches[column])}
        elif why := why_no_feature(table, column):
            left_out[column] = why
            continue
        else:
            found = _unmatched(table, column)
        refuse_restating(table, column, label, classes)
        columns |= found
    if not columns:
        raise AnalysisError(f"The table has nothing to learn from but {label!r}. Add columns of scores.")

    parts = [role for role in "ab" if f"{role}_completion_s" in columns]
    if len(parts) == 2:
        rows = [contrasts(*pair) for pair in zip(*(columns[f"{r}_completion_s"] for r in parts), strict=True)]
        columns |= {name: np.array([row[name] for row in rows]) for name in contrasts(1, 1)}
    cohort = Cohort(labels, has_controls, classes, people, columns, _scopes(columns, parts))
    return TableCohort(cohort, person, matches, left_out, rows_given - len(table))


def _classes(table: pd.DataFrame, label: str, control: str | None) -> tuple[list[str], bool, Integers]:
    values = cells.categories(table, label)
    found: list[str] = sorted(set(values.tolist()))
    if not 0 < len(found) <= MOST_LABELS:
        raise AnalysisError(
            f"Column {label!r} has {len(found)} different values, and a label may have 2 to {MOST_LABELS}. "
            "Choose the column of diagnoses."
        )
    meanings = {name: DIAGNOSIS_OF.get(cells.key_of(name), "") for name in found}
    if control is not None:
        meanings = {name: meaning.replace(CONTROLS, "") for name, meaning in meanings.items()}
        named = [name for name in found if name.casefold() == control.strip().casefold()]
        if not named:
            raise AnalysisError(f"Column {label!r} has no {control!r}. Choose one of: {', '.join(found)}.")
        meanings[named[0]] = CONTROLS
    if len(controls := [name for name in found if meanings[name] == CONTROLS]) > 1:
        raise AnalysisError(f"Column {label!r} calls controls both {' and '.join(controls)}. Use one name.")
    labels = sorted(found, key=lambda name: [*LABELS, ""].index(meanings[name]))
    return labels, bool(controls), np.array([labels.index(value) for value in values.tolist()], int)


def _matches(table: pd.DataFrame, given: Mapping[str, str]) -> dict[str, str]:
    chosen = {cells.column_named(table, column): cells.key_of(name) for column, name in given.items()}
    names = [name for name in chosen.values() if name]
    for name in names:
        if name not in MATCHABLE:
            raise AnalysisError(f"No feature is named {name!r}. Choose one of: {', '.join(MATCHABLE)}.")
        if names.count(name) > 1:
            raise AnalysisError(f"Two columns are matched to {name}. Match only one.")
    suggested = {column: name for column, name in suggest_matches(table).items() if name not in names}
    return {column: name for column, name in (suggested | chosen).items() if name}


def _matched(table: pd.DataFrame, column: str, name: str) -> Floats:
    if name.endswith("_completion_s"):
        failed = {"time": UNFINISHED_S, "cognitive": UNFINISHED_S}
        entries = cells.parsed(table, column, parse_entry)
        outcomes = cells.find_column(table, f"{name[0]}_outcome")  # as an export has
        reasons = cells.texts(table, outcomes).tolist() if outcomes else [e.stop_reason for e in entries]
        return np.array(
            [e.completion_s or failed.get(why or "", np.nan) for e, why in zip(entries, reasons, strict=True)]
        )
    if name != "female" and not cells.is_numeric(table, column) and name != "age_years":
        wrong = cells.texts(table, column) != ""
        cells.refuse_rows(table, column, wrong, f"cannot be {name}. Give numbers, or --ignore {column}.")
    if name == "female" and not cells.is_numeric(table, column):
        sexes = cells.sexes(table, column)
        return np.select([sexes == "female", sexes == "male"], [1.0, 0.0], np.nan)
    values = cells.ages(table, column) if name == "age_years" else _numbers(table, column)
    most = {"female": 1, "education_years": 30}.get(name, np.inf)
    wrong = (values < 0) | (values > most)
    cells.refuse_rows(table, column, wrong, f"cannot be {name}. Correct it, or leave the cell empty.")
    return np.floor(values) if name == "age_years" else values


def _numbers(table: pd.DataFrame, column: str) -> Floats:
    values = cells.numbers(table, column)
    cells.refuse_rows(table, column, np.abs(values) > _LARGEST, "is too large. Correct it.")
    return values


def _unmatched(table: pd.DataFrame, column: str) -> dict[str, Floats]:
    """Under names that none of our features has."""
    if cells.is_numeric(table, column):
        return {f"{column} (column)" if column in ALL_FEATURES else column: _numbers(table, column)}
    texts = cells.categories(table, column)
    levels = sorted(set(texts.tolist()) - {""})
    return {f"{column} is {level}": np.where(texts == "", np.nan, texts == level) for level in levels}


def _scopes(columns: Mapping[str, Floats], parts: list[str]) -> list[tuple[Scope, Integers]]:
    """Each has fewer columns than the one before. Those that can screen take the rows that have a time."""
    scopes = [Scope(kind="times", roles=parts), Scope(kind="portable", roles=parts)] if parts else []
    rows = np.arange(len(next(iter(columns.values()))))
    times_s = np.array([columns[f"{role}_completion_s"] for role in parts])
    kept, used = [], 0
    for scope in [*scopes, Scope(kind="table", roles=[])]:
        if (count := sum(map(scope.allows, columns))) > used:
            held = {
                "table": rows >= 0,
                "times": (times_s > 0).any(0),
                "portable": (times_s < UNFINISHED_S).all(0),
            }
            kept.append((scope, rows[held[scope.kind]]))
            used = count
    return kept[::-1]
