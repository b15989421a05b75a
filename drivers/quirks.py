"""Where samples contradict their device's description. Found from the samples, so on any model."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from trailpen.drivers.packet import Flag
from trailpen.drivers.pen import Mode, Samples, is_set

#: Pressure up to this many times the declared range means a wider range. Beyond, it is something else.
_WIDEST = 8
_SLACK = 1.05  # one model reaches 2048 of 2047


def with_quirks_seen(mode: Mode, samples: Samples) -> Mode:
    tip = is_set(samples, Flag.TIP)
    if "in_range" in mode.carries and tip.any():
        inverted = bool(is_set(samples, Flag.IN_RANGE)[tip].mean() < 0.5)
        mode = mode if inverted == mode.range_inverted else replace(mode, range_inverted=inverted)
    if not mode.pressure_range or pressure_counts(samples, mode).max() <= _SLACK * mode.pressure_range[1]:
        return mode
    (low, high), counts = mode.pressure_range, pressure_counts(samples, mode)
    usual_top = int(np.quantile(counts, 0.99))  # one stray report changes nothing
    if _SLACK * high < usual_top < _WIDEST * (high + 1):
        return replace(mode, pressure_range=(low, (1 << (usual_top - 1).bit_length()) - 1))
    swapped = replace(mode, pressure_big_endian=not mode.pressure_big_endian)
    return swapped if usual_top > high >= np.quantile(pressure_counts(samples, swapped), 0.99) else mode


def pressure_counts(samples: Samples, mode: Mode) -> NDArray[np.int32]:
    counts: NDArray[np.int32] = samples["pressure"]
    return counts.astype(np.uint16).byteswap().astype(np.int32) if mode.pressure_big_endian else counts
