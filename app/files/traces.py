"""Pen files: our traces (CSV with `time_s,x_mm,y_mm,pressure`), other tools' text files, and `.hid`."""

import math
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from trailpen.analysis.trail.trace import Floats, Trace
from trailpen.app.errors import InputError, naming
from trailpen.app.files.disk import read_text
from trailpen.app.files.pen_clock import MAX_BACKWARD_S, left_unseen, mended_clock
from trailpen.app.files.pen_format import TIME_UNITS, PenFormat
from trailpen.app.files.pen_layouts import Layout, cells_of, find_layout, is_remark, number_in
from trailpen.drivers.hid.hid_file import parse_recording
from trailpen.drivers.hid.reports import Recording

MAX_LINES = 2_000_000
MAX_DURATION_S = 7200
MAX_POSITION_MM = 5000
_MOST_EQUAL_STAMPS = 20
#: For a pen that is said to touch and has no pressure, since a pressure of 0 is a lifted pen.
_LIGHTEST = 1e-6
_AS_STATED = PenFormat()

#: The samples that are wrong, and what to say of the first.
_Fault = tuple[NDArray[np.bool_], str]


def read_recording(path: Path) -> Recording:
    with naming(path):
        return parse_recording(read_text(path))


def read_trace(
    path: Path, given: PenFormat = _AS_STATED, page_mm: tuple[float, float] | None = None
) -> Trace:
    """Another tool's clock is mended; ours must be right. Axes are flipped across the page, or else A4."""
    text = read_text(path)
    if text.count("\n") > MAX_LINES:
        raise InputError(f"{path} has more than {MAX_LINES:,} lines. Keep one block in a file.")
    lines = text.split("\n")
    layout = find_layout(path, lines, given.columns)
    numbers = _sample_lines(path, lines, layout)
    values = _read_values(path, lines, numbers, layout)

    def refuse(faults: Iterable[_Fault]) -> None:
        for wrong, cause in faults:
            if wrong.any():
                raise InputError(f"{path}, line {numbers[int(wrong.argmax())] + 1}: {cause}")

    # A lifted pen may be out of the tablet's sight, so its position may be empty.
    unseen = np.isnan(values[:, 1:3]).any(axis=1) & (values[:, 3] > 0)
    missing = unseen | ~np.isfinite(np.delete(values, [1, 2], axis=1)).all(axis=1)
    refuse([(missing, "a value is missing. Correct or delete that line.")])
    time_s, xy_mm, pressure = _in_our_units(path, values, layout, given)
    refuse(_scale_faults(xy_mm, pressure))
    if len(values) > _MOST_EQUAL_STAMPS and not np.ptp(time_s):
        raise InputError(
            f"{path} has the same time in every row. Save it again with all of the time's digits."
        )
    if not layout.is_own:
        if values.shape[1] > 4:
            refuse([(~np.isin(values[:, 4], (0, 1)), "contact is neither 0 nor 1. Check the columns.")])
            pressure = np.maximum(pressure, _LIGHTEST) * values[:, 4]
        with naming(path):
            time_s = mended_clock(time_s, pressure > 0)
        pressure = np.where(left_unseen(time_s, xy_mm), 0, pressure)
    refuse(_clock_faults(time_s))
    xy_mm = xy_mm[:, ::-1] if given.swap_axes else xy_mm
    flipped = np.subtract(page_mm or (210, 297), xy_mm)
    return Trace.of(time_s, np.where([given.flip_x, given.flip_y], flipped, xy_mm), pressure)


def _sample_lines(path: Path, lines: list[str], layout: Layout) -> list[int]:
    blank, places = f' \t"{layout.delimiter}', range(layout.start, len(lines))
    numbers = [n for n in places if lines[n].strip(blank) and not is_remark(lines[n])]
    if numbers and layout.is_own and _states_units(lines[numbers[0]], layout):
        del numbers[0]
    if not numbers:
        raise InputError(f"{path} has a header but no samples. Check that it was saved completely.")
    if len(numbers) < (layout.count or 0) - 1:  # some tools count the first line too
        raise InputError(
            f"{path} has {len(numbers)} of the {layout.count} samples that its first line announces. "
            "Copy it again, or correct that line."
        )
    return numbers


def _states_units(line: str, layout: Layout) -> bool:
    """A row of any other units is refused, like other text."""
    cells = dict(enumerate(cell.strip(" ()[]").lower() for cell in cells_of(line[:10_000], layout.delimiter)))
    return [cells.get(place) for place in layout.places[:3]] == ["s", "mm", "mm"]


def _read_values(path: Path, lines: list[str], numbers: list[int], layout: Layout) -> Floats:
    try:
        return _read_plain([lines[n] for n in numbers], layout)
    except ValueError:
        values = np.empty((len(numbers), len(layout.places)))
    for row, number in enumerate(numbers):
        try:
            values[row] = _read_row(cells_of(lines[number], layout.delimiter), layout)
        except ValueError as error:
            raise InputError(f"{path}, line {number + 1}: {error}. Correct or delete that line.") from error
    return values


def _read_plain(rows: list[str], layout: Layout) -> Floats:
    """The quick way, for a table of nothing but numbers."""
    delimiter = None if layout.delimiter == " " else layout.delimiter
    table = np.loadtxt(rows, delimiter=delimiter, comments=None, ndmin=2)
    if table.shape[1] != layout.width:
        raise ValueError(layout.width)
    return table[:, layout.places]


def _read_row(cells: list[str], layout: Layout) -> list[float]:
    # Between blanks, a value that is left out would shift the others.
    least = layout.width if layout.delimiter == " " else max(layout.places) + 1
    if len(cells) < least or any(cell.strip() for cell in cells[layout.width :]):
        raise ValueError(f"it has {len(cells)} values for {layout.width} columns")
    values = []
    for name, place in zip(layout.names, layout.places, strict=True):
        text = cells[place].strip()
        try:
            values.append(number_in(text) if text else math.nan)
        except ValueError:
            raise ValueError(f"{name} is {text[:40]!r}, which is not a number") from None
    return values


def _in_our_units(path: Path, values: Floats, layout: Layout, given: PenFormat) -> tuple[Floats, ...]:
    pressure, highest = values[:, 3], values[:, 3].max()
    time_unit = layout.time_unit or given.time_unit
    counts_per_mm = 1 if layout.in_mm else given.counts_per_mm
    most = given.max_pressure
    if layout.is_own and (highest <= 1 or not most):
        most = 1
    if not (time_unit and counts_per_mm and most):
        options = {
            "--counts-per-mm N (1 for millimetres)": counts_per_mm,
            f"--max-pressure N (the pen's maximum; the file reaches {highest:g})": most,
            "--time-unit s|ms": time_unit,
        }
        lacking = ", ".join(option for option, value in options.items() if not value)
        raise InputError(f"{path} does not state its units. Give {lacking}.")
    if most > 1 and 0 < highest < 1:
        raise InputError(
            f"{path} has pressures of 0 to 1 already. Give --max-pressure 1, and check the rest."
        )
    if most > 1 and highest == most + 1:  # a pen with 1024 levels is said to reach either 1023 or 1024
        pressure = np.minimum(pressure, most)
    return values[:, 0] * TIME_UNITS[time_unit], values[:, 1:3] / counts_per_mm, pressure / most


def _scale_faults(xy_mm: Floats, pressure: Floats) -> list[_Fault]:
    return [
        (
            (pressure < 0) | (pressure > 1),
            "pressure lies outside 0 to the pen's maximum. Give that maximum with --max-pressure.",
        ),
        (
            np.fmax(*np.abs(xy_mm).T) > MAX_POSITION_MM,
            "the position lies metres from the page. Check its unit, or --counts-per-mm.",
        ),
    ]


def _clock_faults(time_s: Floats) -> list[_Fault]:
    return [
        (
            np.maximum.accumulate(time_s) - time_s > MAX_BACKWARD_S,
            "time runs backwards. Keep one block in a file, with its rows in the order of recording.",
        ),
        (time_s - time_s[0] > MAX_DURATION_S, "the trace passes two hours. Check the unit of its time."),
    ]
