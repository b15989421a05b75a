"""Trace files (CSV with `time_s,x_mm,y_mm,pressure`) and `.hid` recordings."""

import csv
import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from trailpen.analysis.trail.trace import Floats, Trace
from trailpen.app.errors import InputError, naming
from trailpen.app.files.disk import read_text
from trailpen.drivers.hid.hid_file import parse_recording
from trailpen.drivers.hid.reports import Recording

COLUMNS = ("time_s", "x_mm", "y_mm", "pressure")
MAX_DURATION_S = 7200
MAX_POSITION_MM = 5000
MAX_BACKWARD_S = 0.5
_MOST_TITLE_ROWS = 50
_MOST_EQUAL_STAMPS = 20


def read_recording(path: Path) -> Recording:
    with naming(path):
        return parse_recording(read_text(path))


def read_trace(path: Path) -> Trace:
    lines = read_text(path).split("\n")
    header, delimiter, columns = _find_header(path, lines)
    blank = f' \t"{delimiter}'
    numbers = [n for n in range(header + 1, len(lines)) if lines[n].strip(blank) and lines[n][0] != "#"]
    if numbers and _states_units(lines[numbers[0]], delimiter, columns):
        del numbers[0]
    if not numbers:
        raise InputError(f"{path} has a header but no samples. Check that it was saved completely.")
    rows = [lines[n] for n in numbers]
    width = len(_cells(lines[header], delimiter))
    values = np.empty((len(rows), len(COLUMNS)))

    def refuse(row: int, cause: str) -> InputError:
        return InputError(f"{path}, line {numbers[row] + 1}: {cause}")

    try:
        values = _read_plain(rows, delimiter, width)[:, columns]
    except ValueError:
        for row, line in enumerate(rows):
            try:
                values[row] = _read_row(_cells(line, delimiter), columns, width)
            except ValueError as error:
                raise refuse(row, f"{error}. Correct or delete that line.") from error
    for wrong, cause in _faults(values):
        if wrong.any():
            raise refuse(int(wrong.argmax()), cause)
    if len(values) > _MOST_EQUAL_STAMPS and not np.ptp(values[:, 0]):
        raise InputError(f"{path} has the same time in every row. Save it again with all of time_s's digits.")
    return Trace.of(values[:, 0], values[:, 1:3], values[:, 3])


def _find_header(path: Path, lines: list[str]) -> tuple[int, str, list[int]]:
    """The first line that names all columns, the delimiter that it uses, and where each column stands."""
    for number, line in enumerate(lines[:_MOST_TITLE_ROWS]):
        for delimiter in ",;\t|":
            names = ["_".join(cell.lower().split()) for cell in _cells(line[:10_000], delimiter)]
            if repeated := [name for name in COLUMNS if names.count(name) > 1]:
                raise InputError(f"{path} has two columns named {repeated[0]}. Delete or rename one.")
            if set(COLUMNS) <= set(names):
                return number, delimiter, [names.index(name) for name in COLUMNS]
    raise InputError(f"{path} is not a trace file. It needs a header with the columns {','.join(COLUMNS)}.")


def _states_units(line: str, delimiter: str, columns: list[int]) -> bool:
    """A row of any other units is refused, like other text."""
    cells = dict(enumerate(cell.strip(" ()[]").lower() for cell in _cells(line[:10_000], delimiter)))
    return [cells.get(column) for column in columns[:3]] == ["s", "mm", "mm"]


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error as error:
        raise ValueError("it is far too long") from error


def _read_plain(rows: list[str], delimiter: str, width: int) -> Floats:
    """The quick way, for a table of nothing but numbers."""
    table = np.loadtxt(rows, delimiter=delimiter, comments=None, ndmin=2)
    if table.shape[1] != width:
        raise ValueError(width)
    return table


def _read_row(cells: list[str], columns: list[int], width: int) -> list[float]:
    if len(cells) <= max(columns) or any(cell.strip() for cell in cells[width:]):
        raise ValueError(f"it has {len(cells)} values under {width} column names")
    values = []
    for name, column in zip(COLUMNS, columns, strict=True):
        text = cells[column].strip()
        try:
            values.append(float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-")) if text else math.nan)
        except ValueError:
            raise ValueError(f"{name} is {text[:40]!r}, which is not a number") from None
    return values


def _faults(values: Floats) -> list[tuple[NDArray[np.bool_], str]]:
    time_s, xy_mm, pressure = values[:, 0], values[:, 1:3], values[:, 3]
    # A lifted pen may be out of the tablet's sight, so its position may be empty.
    missing = ~np.isfinite(time_s) | ~np.isfinite(pressure) | (np.isnan(xy_mm).any(axis=1) & (pressure > 0))
    time_s = np.where(missing, 0, time_s)
    return [
        (missing, "a value is missing. Correct or delete that line."),
        ((pressure < 0) | (pressure > 1), "pressure lies outside 0 to 1. Divide it by the pen's maximum."),
        (
            np.fmax(*np.abs(xy_mm).T) > MAX_POSITION_MM,
            "the position lies metres from the page. Convert x_mm and y_mm to millimetres.",
        ),
        (
            np.maximum.accumulate(time_s) - time_s > MAX_BACKWARD_S,
            "time runs backwards. Keep one block in a file, with its rows in the order of recording.",
        ),
        (time_s - time_s[0] > MAX_DURATION_S, "the trace passes two hours. Check that time_s is in seconds."),
    ]
