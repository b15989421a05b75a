"""A desk with no tablet: a source that has a clock and never a sample."""

import time

import numpy as np

from trailpen.app.recording.pens import ON_PAGE, Pen
from trailpen.app.study.blocks import Setup
from trailpen.drivers.pen import SAMPLE, Device, Samples


class _NoPen:
    device = Device("Stopwatch", "stopwatch", {})

    def now(self) -> float:
        return time.perf_counter()

    def read(self, timeout_s: float) -> Samples:
        time.sleep(timeout_s)
        return np.empty(0, SAMPLE)

    def close(self) -> None:
        """There is nothing to release."""


def stopwatch_pen() -> Pen:
    source = _NoPen()
    return Pen(source, Setup("stopwatch", source.device, ON_PAGE))
