"""What every source yields: samples in device counts, and a description of the device."""

from dataclasses import dataclass, field
from enum import IntFlag
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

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


class Flag(IntFlag):
    """The bits of a sample's `flags`, as the device set them."""

    TIP = 1
    IN_RANGE = 2
    ERASER = 4
    INVERT = 8
    BUTTON1 = 16


@dataclass(frozen=True)
class Mode:
    """One kind of pen report. A tablet may have several, each with its own ranges."""

    x_range: tuple[int, int]
    y_range: tuple[int, int]
    pressure_range: tuple[int, int]
    #: Which of the flags, `scan_time` and `sequence` the report carries. The others read 0.
    carries: tuple[str, ...]


@dataclass(frozen=True)
class Device:
    name: str
    #: Tells one tablet from another, so that a study can remember each one's alignment.
    key: str
    modes: dict[int, Mode] = field(hash=False)
    #: What the device says of itself. It is often wrong, so nothing is measured with it.
    declared_size_mm: tuple[float, float] | None = None


class Source(Protocol):
    """An open stream of samples. Use it from one thread at a time, except for `now`."""

    device: Device

    def now(self) -> float:
        """The time on the clock that stamps the samples."""

    def read(self, timeout_s: float) -> Samples:
        """All samples not yet returned. Raises SourceEnded or DeviceError once none is left."""

    def close(self) -> None: ...
