"""Pen files: our traces (CSV with `time_s,x_mm,y_mm,pressure`), other tools' text files, and `.hid`."""

import math
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from trailpen.analysis.trail.trace import Floats, Trace
from trailpen.app.errors import InputError, naming
from trailpen.app.files.disk import read_text
from trailpen.app.files.pen_clock import MAX_BACKWARD_S, find_resets, mended_clock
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
#: How long after a numbered stroke's last sample the pen is taken to lift.
_LIFT_AFTER_S = 0.005
_A4_MM = (210, 297)
_AS_STATED = PenFormat()

#: The values of each role that a file has.
_Columns = dict[str, Floats]
#: The samples that are wrong, and what to say of the first.
_Fault = tuple[NDArray[np.bool_], str]


@dataclass(frozen=True)
class PenFile:
    """A pen file as it was read."""

    trace: Trace
    #: The file's own. The trace has one more for each lift that only a stroke number shows.
    samples: int
    #: Whether its positions were taken for millimetres, though nothing said so.
    mm_assumed: bool


def read_recording(path: Path) -> Recording:
    with naming(path):
        return parse_recording(read_text(path))


def read_trace(
    path: Path, given: PenFormat = _AS_STATED, page_mm: tuple[float, float] | None = None
) -> Trace:
    """The trace in a pen file."""
    return read_pen_file(path, given, page_mm).trace


def read_pen_file(
    path: Path, given: PenFormat, page_mm: tuple[float, float] | None, may_assume_mm: bool = False
) -> PenFile:
    """Reads a pen file. Another tool's clock is mended; ours must be right.

    Axes are flipped across the page, or else A4. With `may_assume_mm`, positions of no stated unit are read
    as millimetres if they all lie on that page.
    """
    page_mm = page_mm or _A4_MM
    text = read_text(path)
    if text.count("\n") > MAX_LINES:
        raise InputError(f"{path} has more than {MAX_LINES:,} lines. Keep one block in a file.")
    lines = text.split("\n")
    layout = find_layout(path, lines, given.columns)
    numbers = _sample_lines(path, lines, layout)
    columns = dict(zip(layout.places, _read_values(path, lines, numbers, layout).T, strict=True))

    def refuse(faults: Iterable[_Fault]) -> None:
        for wrong, cause in faults:
            if wrong.any():
                raise InputError(f"{path}, line {numbers[int(wrong.argmax())] + 1}: {cause}")

    xy, pressure = np.column_stack([columns["x"], columns["y"]]), _pressure_of(columns, layout)
    xy = xy[:, ::-1] if given.swap_axes else xy
    contact = _contact_of(columns, pressure, layout)
    refuse(_missing_faults(columns["time"], xy, pressure, contact))
    mm_assumed = may_assume_mm and not (layout.in_mm or given.counts_per_mm) and _lies_on(xy, page_mm)
    given = replace(given, counts_per_mm=1) if mm_assumed else given
    unit_s, counts_per_mm, max_pressure = _units(path, layout, given, pressure)
    time_s, xy_mm = columns["time"] * unit_s, xy / counts_per_mm
    pressure = np.full(len(xy), np.nan) if pressure is None else _as_share(path, pressure, max_pressure)
    refuse(_scale_faults(xy_mm, pressure))
    if len(time_s) > _MOST_EQUAL_STAMPS and not np.ptp(time_s):
        raise InputError(
            f"{path} has the same time in every row. Save it again with all of the time's digits."
        )
    refuse([(~np.isin(contact, (0, 1)), "contact is neither 0 nor 1. Check the columns.")])
    down, new_stroke = contact == 1, _new_strokes(columns)
    pressure = np.where(down, np.maximum(pressure, _LIGHTEST), 0)
    if layout.is_own:
        resets = find_resets(time_s, down, new_stroke)
    else:
        with naming(path):
            time_s, resets = mended_clock(time_s, down, new_stroke)
    refuse(_clock_faults(time_s))
    xy_mm = np.where([given.flip_x, given.flip_y], np.subtract(page_mm, xy_mm), xy_mm)
    trace = _lifted_between(Trace.of(time_s, xy_mm, pressure), new_stroke)
    resets_s = tuple(np.maximum.accumulate(time_s)[resets].tolist())
    return PenFile(replace(trace, resets_s=resets_s), len(numbers), mm_assumed)


def _pressure_of(columns: _Columns, layout: Layout) -> Floats | None:
    """None if the file has no pressure: no such column, or one that holds none while the pen draws."""
    if "pressure" not in columns:
        return None
    pressure = columns["pressure"]
    if np.nan_to_num(pressure).any():
        return pressure
    has_other_contact = "contact" in columns or ("stroke" in columns and not layout.is_own)
    return None if has_other_contact or np.isnan(pressure).any() else pressure


def _contact_of(columns: _Columns, pressure: Floats | None, layout: Layout) -> Floats:
    """1 where the pen is on the paper and 0 where it is not, unless a contact column holds something else."""
    if "contact" in columns and (pressure is None or not layout.is_own):
        return columns["contact"]
    if pressure is not None:
        return (pressure > 0).astype(float)
    down = ~(np.isnan(columns["x"]) & np.isnan(columns["y"]))
    if "pressure" in columns and np.isnan(columns["pressure"]).any():
        down &= columns["pressure"] != 0
    if "stroke" in columns and not np.isnan(columns["stroke"]).all():
        down &= ~np.isnan(columns["stroke"])
    return down.astype(float)


def _new_strokes(columns: _Columns) -> NDArray[np.bool_]:
    """The samples at which the stroke number changes. One that changes in most rows only counts the rows."""
    changes = np.zeros(len(columns["time"]), bool)
    if "stroke" in columns:
        changes[1:] = np.nan_to_num(np.diff(columns["stroke"])) != 0
    return changes if changes.mean() <= 0.5 else np.zeros_like(changes)


def _lifted_between(trace: Trace, new_stroke: NDArray[np.bool_]) -> Trace:
    """Adds a lifted sample before each new stroke that has none."""
    rows = np.flatnonzero(new_stroke[1:] & trace.down[1:] & trace.down[:-1]) + 1
    last_s = trace.time_s[rows - 1]
    lifted_s = last_s + np.clip((trace.time_s[rows] - last_s) / 2, 0, _LIFT_AFTER_S)
    return trace.lifted_before(rows, lifted_s)


def _lies_on(xy: Floats, page_mm: tuple[float, float]) -> bool:
    return not ((xy < 0) | (xy > page_mm)).any()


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
    return [cells.get(layout.places[role]) for role in ("time", "x", "y")] == ["s", "mm", "mm"]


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
    return table[:, list(layout.places.values())]


def _read_row(cells: list[str], layout: Layout) -> list[float]:
    # Between blanks, a value that is left out would shift the others.
    least = layout.width if layout.delimiter == " " else max(layout.places.values()) + 1
    if len(cells) < least or any(cell.strip() for cell in cells[layout.width :]):
        raise ValueError(f"it has {len(cells)} values for {layout.width} columns")
    values = []
    for role, place in layout.places.items():
        text = cells[place].strip()
        try:
            values.append(number_in(text) if text else math.nan)
        except ValueError:
            if role != "stroke" or text.startswith("#"):
                raise ValueError(f"{layout.names[role]} is {text[:40]!r}, which is not a number") from None
            values.append(zlib.crc32(text.encode()))  # a stroke may have a name for a number
    return values


def _units(path: Path, layout: Layout, given: PenFormat, pressure: Floats | None) -> tuple[float, ...]:
    """The seconds in a unit of time, the counts in a millimetre, and the pen's maximum pressure."""
    highest = 0 if pressure is None else pressure.max()
    time_unit = layout.time_unit or given.time_unit
    counts_per_mm = 1 if layout.in_mm else given.counts_per_mm
    most = given.max_pressure
    if pressure is None or (layout.is_own and (highest <= 1 or not most)):
        most = 1
    if time_unit and counts_per_mm and most:
        return TIME_UNITS[time_unit], counts_per_mm, most
    options = {
        "--counts-per-mm N (1 for millimetres)": counts_per_mm,
        f"--max-pressure N (the pen's maximum; the file reaches {highest:g})": most,
        "--time-unit s|ms": time_unit,
    }
    lacking = ", ".join(option for option, value in options.items() if not value)
    unstated = "its unit of length" if time_unit and most else "its units"
    raise InputError(f"{path} does not state {unstated}. Give {lacking}.")


def _as_share(path: Path, pressure: Floats, most: float) -> Floats:
    """Pressure as a share of the pen's maximum."""
    highest = pressure.max()
    if most > 1 and 0 < highest < 1:
        raise InputError(
            f"{path} has pressures of 0 to 1 already. Give --max-pressure 1, and check the rest."
        )
    if most > 1 and highest == most + 1:  # a pen with 1024 levels is said to reach either 1023 or 1024
        pressure = np.minimum(pressure, most)
    return pressure / most


def _missing_faults(time: Floats, xy: Floats, pressure: Floats | None, contact: Floats) -> list[_Fault]:
    # A lifted pen may be out of the tablet's sight, so its position may be empty.
    missing = np.isnan(xy).any(axis=1) & (contact != 0)
    missing |= ~np.isfinite(time) | np.isnan(contact)
    if pressure is not None:
        missing |= ~np.isfinite(pressure)
    return [(missing, "a value is missing. Correct or delete that line.")]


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
