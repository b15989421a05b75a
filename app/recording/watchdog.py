"""Keeps the computer awake during a block, and notices when the equipment fails without saying so."""

import math
import sys
import threading
import time
from collections.abc import Callable

import numpy as np

from trailpen.analysis.trail.trace import Trace
from trailpen.drivers.errors import DeviceError

SLEEP_S = 3.0
#: A silence with the pen last on the paper: first worth a warning, then long enough to have missed ink.
WARNING_S, GAP_S = 2.0, 5.0
_RESTED_MM = 3.0


def sleepless_clock() -> float:
    """Unlike the samples' clock, it runs on while the computer sleeps. Setting the time does not move it."""
    if sys.platform == "win32":
        return time.monotonic()
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


def keep_awake(until: threading.Event) -> None:
    """Blocks its thread. Where the desktop offers no way, a sleep is still noticed afterwards."""
    from wakepy import keep

    with keep.presenting(on_fail="pass"):
        until.wait()


class Watchdog:
    """A tablet that falls silent under a lifted pen is in order: the person may think for minutes."""

    def __init__(self, leaves_silently: bool, clock: Callable[[], float] = sleepless_clock) -> None:
        self._leaves_silently, self._clock = leaves_silently, clock
        self._awake_at = clock()
        self._heard_s, self._on_paper, self._place = -math.inf, False, complex(math.nan)
        self._silent_s = 0.0

    @property
    def is_silent(self) -> bool:
        """Whether the silence is long enough to tell the examiner."""
        return self._silent_s >= WARNING_S

    def lost_s(self, now_s: float) -> float:
        """From when ink may be missing, if the tablet is lost now."""
        return self._heard_s if self._on_paper else now_s

    def check_awake(self) -> None:
        gone_s, self._awake_at = self._clock() - self._awake_at, self._clock()
        if gone_s >= SLEEP_S:
            raise DeviceError(f"The computer slept or froze for {gone_s:.0f} s.")

    def update(self, trace: Trace | None, now_s: float, start_s: float | None) -> tuple[float, float] | None:
        """Returns the span of a silence that has just ended, if the pen went on unseen during it."""
        since_s = math.inf if start_s is None else max(start_s, self._heard_s)
        gap_s = None
        if trace:
            # Some tablets report changes only. A pen that goes on from the same spot was resting.
            has_rested = np.abs(trace.points[0] - self._place) <= _RESTED_MM
            if self._on_paper and not has_rested and trace.time_s[0] - since_s >= GAP_S:
                gap_s = since_s, float(trace.time_s[0])
            self._heard_s = since_s = float(trace.time_s[-1])
            self._on_paper, self._place = bool(trace.down[-1]) and not self._leaves_silently, trace.points[-1]
        self._silent_s = max(now_s - since_s, 0.0) if self._on_paper else 0.0
        return gap_s
