"""Reports that tablets send without describing them, by their makers' published layouts.

Each function takes one report, and gives x, y, pressure and flags, or None if it is not from the pen.
"""

from collections.abc import Callable
from typing import NamedTuple

from trailpen.drivers.hid.reports import Identity
from trailpen.drivers.packet import Reading, flags
from trailpen.drivers.pen import Mode


class Layout(NamedTuple):
    read: Callable[[bytes], Reading | None]
    carries: tuple[str, ...]


def huion(report: bytes) -> Reading | None:
    if len(report) < 10 or report[0] != 8 or report[1] & 0x60 == 0x60:  # the frame's buttons
        return None
    x, y, status = _little(report[2:4] + report[8:9]), _little(report[4:6] + report[9:10]), report[1]
    return x, y, _little(report[6:8]), flags(tip=status & 1, in_range=status & 0x80)


def xppen(report: bytes) -> Reading | None:
    if len(report) < 8 or report[0] != 2 or not (report[1] >> 4 == 0xA or report[1] == 0xC0):
        return None
    x_high, y_high = report[10:12] if len(report) >= 12 else (0, 0)
    x, y, pressure = (
        _little(report[2:4]) | x_high << 16,
        _little(report[4:6]) | y_high << 16,
        _little(report[6:8]),
    )
    if len(report) == 14:
        pressure = pressure & 0xBFFF | (report[13] & 1) << 13
    return x, y, pressure, flags(tip=report[1] & 1, in_range=report[1] != 0xC0)


def wacom1(report: bytes) -> Reading | None:
    """With pressure in 11 bits. Reports of a tool entering, nearing or leaving hold no reading."""
    if len(report) < 10 or report[0] != 2:
        return None
    status = report[1]
    if status & 0xFC == 0xC0 or status & 0xFE in (0x80, 0x20) or status >> 1 & 0x0F > 3:
        return None
    x = report[2] << 9 | report[3] << 1 | report[9] >> 1 & 1
    y = report[4] << 9 | report[5] << 1 | report[9] & 1
    return x, y, report[6] << 3 | report[7] >> 6 << 1 | status & 1, flags(in_range=True)


def wacom1_1023(report: bytes) -> Reading | None:
    reading = wacom1(report)
    return reading and (reading[0], reading[1], reading[2] >> 1, reading[3])


def wacom2(report: bytes) -> Reading | None:
    """Wacom's Windows driver hides the descriptor, and puts one byte before each report."""
    if len(report) < 11 or report[1] != 0x10:
        return None
    status = flags(tip=report[2] & 1, eraser=report[2] & 8, in_range=report[2] & 0x20)
    return _little(report[3:6]), _little(report[6:9]), _little(report[9:11]), status


def describe(name: str, identity: Identity) -> tuple[Layout, Mode, tuple[float, float] | None]:
    """The layout, its ranges, and the tablet's true size if known."""
    profile = identity.profile
    assert profile
    assert profile.maximum
    (x, y, pressure), size_mm = huion_parameters(identity.parameters) or (profile.maximum, profile.size_mm)
    layout = {
        "huion": Layout(huion, ("in_range", "tip")),
        "xppen": Layout(xppen, ("in_range", "tip")),
        "wacom1": Layout(wacom1_1023 if pressure == 1023 else wacom1, ("in_range",)),
        "wacom2": Layout(wacom2, ("eraser", "in_range", "tip")),
    }[name]
    return layout, Mode((0, x), (0, y), (0, pressure), layout.carries), size_mm


def huion_parameters(data: bytes) -> tuple[tuple[int, int, int], tuple[float, float]] | None:
    """The maxima and the size in mm. hidapi reads the bytes as text, and so may cut them short."""
    x, y, pressure, per_inch = _little(data[:3]), _little(data[3:6]), _little(data[6:8]), _little(data[8:10])
    if len(data) < 10 or not (x and y and per_inch) or pressure < 255 or pressure & pressure + 1:
        return None
    return (x, y, pressure), (25.4 * x / per_inch, 25.4 * y / per_inch)


def _little(data: bytes) -> int:
    return int.from_bytes(data, "little")
