"""Raw samples, freed of each device's ranges and of its way of reporting contact."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trailpen.drivers.pen import Device, Flag, Mode, Samples


@dataclass(frozen=True)
class Readings:
    time_s: NDArray[np.float64]
    #: One row (x, y) a sample, 0 to 1 across the tablet; NaN while the pen is out of range.
    position: NDArray[np.float64]
    #: 0 to 1 of the device's range; 0 while the pen is off the paper.
    pressure: NDArray[np.float64]
    down: NDArray[np.bool_]


def interpret(samples: Samples, device: Device) -> Readings:
    position = np.empty((len(samples), 2))
    pressure = np.empty(len(samples))
    down = np.empty(len(samples), bool)
    for number, mode in device.modes.items():
        rows = samples["mode"] == number
        own = samples if rows.all() else samples[rows]
        down[rows] = contact = _contact(own, mode)
        pressure[rows] = _share(own["pressure"], mode.pressure_range).clip(0, 1) * contact
        place = np.column_stack([_share(own["x"], mode.x_range), _share(own["y"], mode.y_range)])
        if "in_range" in mode.carries:
            # Some tablets report 0, 0 as the pen leaves.
            place[~contact & ~_is_set(own, Flag.IN_RANGE)] = np.nan
        position[rows] = place
    return Readings(samples["time_s"].astype(float), position, pressure, down)


def _contact(samples: Samples, mode: Mode) -> NDArray[np.bool_]:
    """The switch decides, because a hovering pen can show pressure and a light stroke none."""
    if "tip" in mode.carries:
        return _is_set(samples, Flag.TIP)
    if "button1" in mode.carries:
        return _is_set(samples, Flag.BUTTON1)
    return np.asarray(samples["pressure"] > mode.pressure_range[0])


def _is_set(samples: Samples, flag: Flag) -> NDArray[np.bool_]:
    return np.asarray(samples["flags"] & flag.value, dtype=bool)


def _share(counts: NDArray[np.int32], limits: tuple[int, int]) -> NDArray[np.float64]:
    low, high = limits
    return np.asarray((counts.astype(float) - low) / (high - low or 1))
