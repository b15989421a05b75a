"""What every source yields: samples in device counts, and a description of the device."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from trailpen.drivers.packet import Flag, Reading

#: One pen report as it came. Studies store these bytes, so the layout is part of the study format.
SAMPLE = np.dtype(
    [
        ("time_s", "<f8"),  # the source's clock when the report was read
        ("x", "<i4"),
        ("y", "<i4"),
        ("pressure", "<i4"),
        ("scan_time", "<u4"),  # the device's own clock, if it has one
        ("sequence", "<u2"),  # the device's report counter, if it has one
        ("flags", "u1"),
        ("mode", "u1"),  # the key of the sample's Mode in Device.modes
    ]
)
Samples = NDArray[np.void]


@dataclass(frozen=True)
class Mode:
    """One kind of pen report. A tablet may have several, each with its own ranges."""

    x_range: tuple[int, int]
    y_range: tuple[int, int]
    #: None on a tablet without pressure.
    pressure_range: tuple[int, int] | None
    #: Which of the flags, `scan_time` and `sequence` the report carries. The others read 0.
    carries: tuple[str, ...]
    #: The counts at which `scan_time` and `sequence` start again from 0.
    wraps: dict[str, int] = field(default_factory=dict, hash=False)
    range_inverted: bool = False
    pressure_big_endian: bool = False


@dataclass(frozen=True)
class Device:
    name: str
    #: Tells one tablet from another, so that a study can remember each one's alignment.
    key: str
    modes: dict[int, Mode] = field(hash=False)
    #: The active area, where a profile or the protocol gives it.
    size_mm: tuple[float, float] | None = None
    #: What a descriptor says. It is often wrong, so nothing is measured with it.
    declared_size_mm: tuple[float, float] | None = None
    #: It reports steadily while it senses the pen, and says nothing when the pen leaves.
    leaves_silently: bool = False


class Source(Protocol):
    """An open stream of samples. Use it from one thread at a time, except for `now`."""

    device: Device

    def now(self) -> float:
        """The time on the clock that stamps the samples."""

    def read(self, timeout_s: float) -> Samples:
        """All samples not yet returned. Raises SourceEnded or DeviceError once none is left."""

    def close(self) -> None: ...


def samples_of(readings: Iterable[tuple[float, Reading | None]]) -> Samples:
    """From times and readings, passing over any that is None."""
    return np.array([(time_s, *read[:3], 0, 0, read[3], 0) for time_s, read in readings if read], SAMPLE)


def is_set(samples: Samples, flag: Flag) -> NDArray[np.bool_]:
    return np.asarray(samples["flags"] & flag.value, dtype=bool)
