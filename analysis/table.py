"""Reading a table's columns as people write them. Each refusal names the column and the row.

A table is a DataFrame whose cells are numbers or text. Its index holds the row numbers that its owner sees.
"""

import re
import unicodedata
from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.trail.trace import Floats

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", ".", "-", "\N{EN DASH}", "\N{EM DASH}")
_SEXES = {
    "female": ("f", "female", "woman", "w", "女"),
    "male": ("m", "male", "man", "男"),
    "other": ("o", "other", "x"),
}
_MOST_LISTED = 30


def key_of(name: object) -> str:
    """The same for spellings that differ only in case, spaces and punctuation."""
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", str(name)).casefold()))


def find_column(table: pd.DataFrame, *names: str) -> str | None:
    """The column that has the first of these names, however it is spelled."""
    if names and names[0] in table.columns:  # the usual case, and far quicker in a wide table
        return names[0]
    keys = {key_of(column): column for column in table.columns}
    found = (name if name in table.columns else keys.get(key_of(name)) for name in names)
    return next((column for column in found if column is not None), None)


def column_named(table: pd.DataFrame, name: str) -> str:
    if (column := find_column(table, name)) is None:
        listed = ", ".join(map(str, table.columns[:_MOST_LISTED]))
        more = " …" if len(table.columns) > _MOST_LISTED else ""
        raise AnalysisError(f"There is no column {name!r}. Choose one of: {listed}{more}.")
    return column


def refuse_rows(table: pd.DataFrame, name: str, wrong: NDArray[np.bool_], cause: str) -> None:
    """Raises for the first wrong row, if any. `cause` follows the cell's value, and ends with the remedy."""
    if wrong.any():
        column, at = column_named(table, name), int(wrong.argmax())
        cell = table[column].iloc[at]
        text = "" if pd.isna(cell) else str(cell)[:40]
        value = repr(text) if text else "the empty cell"
        raise AnalysisError(f"Column {column!r}, row {table.index[at]}: {value} {cause}")


def texts(table: pd.DataFrame, name: str) -> NDArray[np.str_]:
    """Trimmed; a missing value is empty. A whole number has no decimals."""
    codes, cells = pd.factorize(table[column_named(table, name)])
    spelled = [f"{cell:.15g}" if isinstance(cell, float) else str(cell).strip() for cell in cells]
    return np.array([*("" if text.casefold() in MISSING else text for text in spelled), ""], str)[codes]


def categories(table: pd.DataFrame, name: str) -> NDArray[np.str_]:
    """As `texts`. Values that differ only in case, spacing or a last .0 are spelled as the first is."""
    codes, cells = pd.factorize(texts(table, name))
    first: dict[str, str] = {}
    return np.array([first.setdefault(_same(c), c) for c in cells], str)[codes]


def numbers(table: pd.DataFrame, name: str) -> Floats:
    """NaN where a value is missing."""
    values, is_text = _parse(table, name)
    if is_text.any() and re.fullmatch(r"[+-]?\d{1,3},\d{3}", texts(table, name)[is_text][0]):
        refuse_rows(table, name, is_text, "may have a decimal or a thousands comma. Write it with neither.")
    refuse_rows(table, name, is_text, "is not a number. Correct it, or leave the cell empty.")
    return values


def is_numeric(table: pd.DataFrame, name: str) -> bool:
    """Whether most of its values are numbers, so that any text among them is a slip."""
    values, is_text = _parse(table, name)
    return bool(np.isfinite(values).sum() > is_text.sum())


def ages(table: pd.DataFrame, name: str) -> Floats:
    """In years. An age that was capped for privacy, as in 89+, counts as its cap."""
    column = column_named(table, name)
    if not pd.api.types.is_numeric_dtype(table[column]):
        table = table[[column]].replace(r"^\s*(\d+)\s*\+\s*$", r"\1", regex=True)
    years = numbers(table, column)
    refuse_rows(
        table, column, (years < 0) | (years > 125), "is no age in years. Correct it, or leave it empty."
    )
    return years


def sexes(table: pd.DataFrame, name: str) -> NDArray[np.str_]:
    """Each is female, male, other or empty. Numbers are refused, since 1 means either."""
    codes, cells = pd.factorize(texts(table, name))
    known = {"": ""} | {spelling: sex for sex, spellings in _SEXES.items() for spelling in spellings}
    values = np.array([known.get(cell.casefold(), "?") for cell in cells], str)[codes]
    refuse_rows(table, name, values == "?", "does not say which sex is meant. Write F or M.")
    return values


def is_simulated(table: pd.DataFrame) -> bool:
    """As an export of the demo study marks itself."""
    return bool(find_column(table, "simulated")) and "1" in texts(table, "simulated")


def parsed[Value](table: pd.DataFrame, name: str, parse: Callable[[str], Value]) -> list[Value]:
    """Each cell's text through `parse`, whose refusal gains the column and the row."""
    codes, cells = pd.factorize(texts(table, name))
    values = []
    for code, cell in enumerate(cells.tolist()):
        try:
            values.append(parse(cell))
        except AnalysisError as error:
            row = table.index[int((codes == code).argmax())]
            raise AnalysisError(f"Column {column_named(table, name)!r}, row {row}: {error}") from error
    return [values[code] for code in codes.tolist()]


def _same(text: str) -> str:
    return re.sub(r"^(\d+)\.0+$", r"\1", " ".join(text.casefold().split()))


def _parse(table: pd.DataFrame, name: str) -> tuple[Floats, NDArray[np.bool_]]:
    """The values, and which cells hold something that is no finite number."""
    column = table[column_named(table, name)]
    if pd.api.types.is_numeric_dtype(column):
        values = column.to_numpy(float, copy=True, na_value=np.nan)
        return values, np.isinf(values)
    codes, cells = pd.factorize(column)
    values = np.array([*map(_number, cells.tolist()), np.nan])[codes]
    return np.where(np.isinf(values), np.nan, values), np.isinf(values)


def _number(cell: object) -> float:
    """Infinite for text."""
    text = str(cell).strip()
    try:
        return np.inf if "_" in text else float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return np.nan if text.casefold() in MISSING else np.inf
