"""Raw samples, freed of each device's ranges, of its quirks and of its way of reporting contact."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trailpen.drivers.packet import Flag
from trailpen.drivers.pen import Device, Mode, Samples, is_set
from trailpen.drivers.quirks import pressure_counts, with_quirks_seen

#: With no switch in the tip, contact takes this share of full pressure: a hovering pen flickers above 0.
_LEAST_PRESSURE = 0.01


@dataclass(frozen=True)
class Readings:
    time_s: NDArray[np.float64]
    #: One row (x, y) a sample, about 0 to 1 across the tablet; NaN while the pen is out of range.
    position: NDArray[np.float64]
    #: 0 to 1 of the device's range. 0 off the paper, and NaN on it if the device has no pressure.
    pressure: NDArray[np.float64]
    down: NDArray[np.bool_]
    #: The device's own clock, in its own unit and from any origin; NaN if it has none.
    ticks: NDArray[np.float64]


class Interpreter:
    """Remembers the quirks that earlier samples showed. `threshold` is the pressure of a worn nib at rest."""

    def __init__(self, device: Device, threshold: float = 0.0) -> None:
        self._modes, self._threshold = dict(device.modes), threshold

    def interpret(self, samples: Samples) -> Readings:
        count = len(samples)
        position, pressure, down = np.empty((count, 2)), np.empty(count), np.empty(count, bool)
        ticks = np.full(count, np.nan)
        for number, mode in self._modes.items():
            rows = samples["mode"] == number
            if rows.any():
                own = samples if rows.all() else samples[rows]
                self._modes[number] = mode = with_quirks_seen(mode, own)
                position[rows], pressure[rows], down[rows] = self._interpret(own, mode)
                if "scan_time" in mode.wraps:
                    ticks[rows] = np.concatenate([[0], _steps(own, mode, "scan_time").cumsum()])
        return Readings(samples["time_s"].astype(float), position, pressure, down, ticks)

    def _interpret(
        self, samples: Samples, mode: Mode
    ) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.bool_]]:
        pressure = np.full(len(samples), np.nan)
        if mode.pressure_range:
            pressure = _share(pressure_counts(samples, mode), mode.pressure_range).clip(0, 1)
        in_range = is_set(samples, Flag.IN_RANGE)
        nowhere = ~in_range & (samples["x"] == 0) & (samples["y"] == 0)  # as some say when the pen leaves
        contact = _contact(samples, mode, pressure) & ~nowhere
        if self._threshold:
            contact &= ~(pressure <= self._threshold)
        if "in_range" in mode.carries:
            nowhere |= ~contact & (in_range == mode.range_inverted)
        # Positions are not clamped: some tablets run well past their declared maximum.
        position = np.column_stack([_share(samples["x"], mode.x_range), _share(samples["y"], mode.y_range)])
        position[nowhere] = np.nan
        return position, np.where(contact, pressure, 0), contact


def missed_reports(samples: Samples, device: Device) -> int | None:
    """How many reports never arrived, by the device's own counter. None if it has none that counts."""
    missed = None
    for number, mode in device.modes.items():
        own = samples[samples["mode"] == number]
        if "sequence" in mode.wraps and (steps := _steps(own, mode, "sequence")).any():
            # The counter may start afresh when the pen comes back.
            seen = is_set(own, Flag.IN_RANGE)
            counted = seen[:-1] & seen[1:] & (steps > 0) & (steps < mode.wraps["sequence"] // 2)
            missed = (missed or 0) + int((steps[counted] - 1).sum())
    return missed


def _contact(samples: Samples, mode: Mode, pressure: NDArray[np.float64]) -> NDArray[np.bool_]:
    """The switch decides, because a hovering pen can show pressure and a light stroke none.

    The eraser's bit also needs pressure, since some pens use it for a side button.
    """
    pressed = pressure > _LEAST_PRESSURE
    if "tip" in mode.carries:
        return is_set(samples, Flag.TIP) | (is_set(samples, Flag.ERASER) & pressed)
    return is_set(samples, Flag.BUTTON1) if "button1" in mode.carries else pressed


def _steps(samples: Samples, mode: Mode, counter: str) -> NDArray[np.int64]:
    span = min(mode.wraps[counter], 1 << 8 * samples[counter].itemsize)
    return np.asarray(np.mod(np.diff(samples[counter].astype(np.int64)), span), np.int64)


def _share(counts: NDArray[np.int32], limits: tuple[int, int]) -> NDArray[np.float64]:
    low, high = limits
    return np.asarray((counts.astype(float) - low) / (high - low or 1))
