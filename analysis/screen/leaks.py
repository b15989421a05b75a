"""Columns that would give a table's label away, and so make a model look better than it is."""

from collections import Counter

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trailpen.analysis import table as cells
from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.headings import IMPORT_HEADINGS, PERSON
from trailpen.analysis.screen.cohort import LEAST_PEOPLE
from trailpen.analysis.screen.forest import Integers
from trailpen.analysis.trail.definitions import ALL_FEATURES

_MOST_LEVELS = 12
_RESTATING_SHARE = 0.95
_CODE_WORDS = ("id", "code", "mrn", "no", "nr", "number", *PERSON)


def find_person(table: pd.DataFrame, label: str) -> str | None:
    """By its name; or else a column of many repeated codes, each of which nearly always keeps one label."""
    labels = cells.categories(table, label)
    named = [column for name in IMPORT_HEADINGS["id"] if (column := cells.find_column(table, name))]
    for column in [*named, *table.columns]:
        codes = cells.categories(table, column)
        people = len(set(codes.tolist()))
        if column == label or people < 2 * LEAST_PEOPLE:
            continue
        if column in named:
            return column
        keeps_label = len(set(zip(codes.tolist(), labels.tolist(), strict=True))) <= 1.1 * people
        if people <= 0.8 * len(table) and keeps_label and "" not in codes and _is_code(table, column):
            return column
    return None


def _is_code(table: pd.DataFrame, column: str) -> bool:
    return cells.key_of(column).split("_")[-1] in _CODE_WORDS or not cells.is_numeric(table, column)


def why_no_feature(table: pd.DataFrame, column: str) -> str | None:
    """A table is often sorted by diagnosis, so a row's number or code would give the answer away."""
    texts = cells.categories(table, column)
    levels = len(set(texts[texts != ""].tolist()))
    if levels < 2:
        return "it does not vary"
    if not cells.is_numeric(table, column):
        return "it is text" if levels > _MOST_LEVELS else None
    if column in ALL_FEATURES and ALL_FEATURES[column].family in ("template", "time"):
        return "it is made from other columns or people"
    if {"date", "dob", "born"} & {*cells.key_of(column).split("_")}:
        return "it is a date"
    steps = np.diff(values := cells.numbers(table, column))
    in_order = levels > _MOST_LEVELS and ((steps >= 0).all() or (steps <= 0).all())
    counts_rows = levels == len(table) and (np.diff(np.sort(values)) == 1).all()
    return "it numbers the rows" if _is_code(table, column) or in_order or counts_rows else None


def refuse_restating(table: pd.DataFrame, column: str, label: str, classes: Integers) -> None:
    """It does if a few of its values mark out one label, or if being empty or the commonest value does."""
    texts = cells.categories(table, column)
    filled, commonest = texts != "", Counter(texts.tolist()).most_common(1)[0][0]
    for values, known in ((texts[filled], classes[filled]), (filled, classes), (texts == commonest, classes)):
        if _marks_a_label(values, known):
            raise AnalysisError(
                f"Column {column!r} restates the label {label!r}, so a model would only look it up. "
                f"Leave it out, with --ignore {column}."
            )


def _marks_a_label(values: NDArray[np.generic], classes: Integers) -> bool:
    levels, codes = np.unique(values, return_inverse=True)
    if not 1 < len(levels) <= min(_MOST_LEVELS, len(values) / 5):
        return False
    classes = np.unique(classes, return_inverse=True)[1]
    counts = np.zeros((len(levels), classes.max() + 1))
    np.add.at(counts, (codes, classes), 1)
    sizes = counts.sum(axis=0)
    misplaced = np.minimum(counts, counts.sum(axis=1, keepdims=True) - counts).sum(axis=0)
    return len(sizes) > 1 and bool(
        (misplaced <= (1 - _RESTATING_SHARE) * np.minimum(sizes, len(values) - sizes)).any()
    )
