"""A table's cells, read as what their columns stand for."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from trailpen.analysis import table as cells
from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.headings import DIAGNOSIS_OF
from trailpen.analysis.statistics.mmse.columns import TAKING
from trailpen.analysis.statistics.mmse.person import CATEGORIES, VERSIONS
from trailpen.analysis.trail.typed_times import Entry, parse_entry
from trailpen.app.imports import dates
from trailpen.app.imports.options import REPEATABLE
from trailpen.app.operations.assessing import medications_in
from trailpen.app.study.participants import tidy

_YES_NO = {word: bool(value) for word, value in TAKING.items()} | {"是": True, "否": False}
#: The study has no word for both hands, so that is left unknown.
_HANDS = {"r": "right", "right": "right", "右": "right", "l": "left", "left": "left", "左": "left"}
_BOTH_HANDS = dict.fromkeys(("a", "ambidextrous", "both", "mixed"))
#: NACC's codes in place of a count of errors.
_NO_COUNT = (-4, 88, 95, 96, 97, 98, 99, 995, 996, 997, 998)
_NO_PERSON = ("", "total", "totals", "sum", "mean", "average", "median", "sd", "合计")
_EXPONENT = re.compile(r"\d(\.\d+)?[eE][+-]\d\d")
_NUMBERS = ("education", "month", "depression", "mmse_total", *(f"mmse_{name}" for name in CATEGORIES))


@dataclass(frozen=True)
class Row:
    number: int
    #: By role, without what is missing. `scores` and `mmse_points` gather several columns.
    values: dict[str, Any]


def read_rows(table: pd.DataFrame, roles: Mapping[str, str], date_order: str | None) -> list[Row]:
    single = {role: name for name, role in roles.items() if role not in REPEATABLE}
    if "id" not in single:
        raise AnalysisError("No column says whose each row is. Add one named ID, or give --column NAME=id.")
    _check_ids(table, single["id"])
    columns = {role: _read(table, name, role, date_order) for role, name in single.items()}
    several = {
        role: {name: _read(table, name, role, None) for name in roles if roles[name] == role}
        for role in ("name", "takes", "score")
    }
    rows = []
    for at, number in enumerate(table.index.tolist()):
        values = _filled(columns, at)
        names, takes, scores = (_filled(found, at) for found in several.values())
        if takes:
            taken = medications_in(",".join(name for name in takes if takes[name])) or []
            values["medications"] = sorted({*values.get("medications", ()), *taken})
        points = [values.pop(f"mmse_{name}") for name in CATEGORIES if f"mmse_{name}" in values]
        if 0 < len(points) < len(CATEGORIES):
            raise AnalysisError(
                f"Row {number}: the MMSE needs points for each of {', '.join(CATEGORIES)}. "
                "Fill them in, or give the total alone."
            )
        gathered = {"name": " ".join(names.values()), "scores": scores, "mmse_points": points}
        rows.append(Row(number, values | {role: value for role, value in gathered.items() if value}))
    return rows


def _check_ids(table: pd.DataFrame, name: str) -> None:
    """A footnote or a row of totals must not become a participant."""
    codes, others = cells.texts(table, name).tolist(), (table.drop(columns=name) != "").to_numpy()
    alone = np.logical_and(others.sum(axis=1) == 0, others.any())
    stray = [
        cells.key_of(code) in _NO_PERSON or (lone and " " in code)
        for code, lone in zip(codes, alone, strict=True)
    ]
    cells.refuse_rows(table, name, np.array(stray), "names no person. Give an ID, or delete the row.")
    rounded = np.array([bool(_EXPONENT.fullmatch(code)) for code in codes])
    cells.refuse_rows(table, name, rounded, "was rounded by a spreadsheet. Save the IDs as text.")


def _filled(columns: Mapping[str, list[Any]], at: int) -> dict[str, Any]:
    return {name: values[at] for name, values in columns.items() if values[at] is not None}


def _read(table: pd.DataFrame, name: str, role: str, date_order: str | None) -> list[Any]:
    """None where a value is missing."""
    if role in (*_NUMBERS, "score", "age", "mmse_version", "a_errors", "b_errors"):
        return [None if math.isnan(value) else value for value in _numbers(table, name, role)]
    if role in ("sex", "group"):
        if role == "sex" and cells.is_numeric(table, name):
            remedy = f"is a code for either sex. Say which, as in --recode '{name}:1=male'."
            cells.refuse_rows(table, name, np.char.isdigit(cells.texts(table, name)), remedy)
        return [
            text or None
            for text in (cells.sexes if role == "sex" else cells.categories)(table, name).tolist()
        ]
    if role in ("born", "date", "consent_date"):
        date_order = date_order or dates.order_shown(cells.texts(table, name).tolist())
    parsers: dict[str, Callable[[str], object]] = {
        "born": partial(_birth, order=date_order),
        **dict.fromkeys(
            ("date", "consent_date"), partial(dates.parse_day, order=date_order, most_years=dates.VISIT_YEARS)
        ),
        "hand": partial(_word, name, _HANDS | _BOTH_HANDS, "right or left"),
        "diagnosis": partial(_word, name, DIAGNOSIS_OF, "healthy, mci or ad"),
        **dict.fromkeys(("consent", "takes"), partial(_word, name, _YES_NO, "yes or no")),
        **dict.fromkeys(("a_time", "b_time"), _entry),
        "medications": medications_in,
        "name": str,
    }
    parse = parsers.get(role, tidy)
    return cells.parsed(table, name, lambda text: parse(text) if text else None)


def _numbers(table: pd.DataFrame, name: str, role: str) -> list[float]:
    values = (cells.ages if role == "age" else cells.numbers)(table, name)
    if role == "age":  # one that was capped, as in 89+, gives no year of birth
        values[np.char.endswith(cells.texts(table, name), "+")] = math.inf
    elif role == "mmse_version":
        unknown = np.isfinite(values) & ~np.isin(values, list(VERSIONS))
        cells.refuse_rows(table, name, unknown, "is no MMSE version. Write 30, 51 or 56.")
    elif role.endswith("_errors"):
        values[np.isin(values, _NO_COUNT)] = math.nan
        cells.refuse_rows(table, name, values % 1 > 0, "is no count of errors. Write a whole number.")
    return list(values.tolist())


def _word(column: str, meanings: Mapping[str, object], choices: str, text: str) -> object:
    """It may follow its code, as in `3 Right`."""
    key = re.sub(r"^\d+_(?=\D)|_?handed$", "", cells.key_of(text.removesuffix(".0")))
    if key not in meanings or re.search(r"[?]|^-", text):
        raise AnalysisError(
            f"{text[:40]!r} is not {choices}. Correct it, or say what it means with "
            f"--recode '{column}:{text[:40]}=NEW', where an empty NEW leaves it out."
        )
    return meanings[key]


def _birth(text: str, order: str | None) -> str:
    if year := re.fullmatch(r"(\d{4})(\.0|年)?", text):
        return year[1]
    return date.isoformat(dates.parse_day(text, order, dates.BIRTH_YEARS))


def _entry(text: str) -> Entry | None:
    if re.fullmatch(r"0?0:[2-5]\d:00", text):
        raise AnalysisError(f"{text!r} may be seconds that a spreadsheet took for minutes. Write seconds.")
    entry = parse_entry(tidy(text))
    return entry if any(entry) else None
