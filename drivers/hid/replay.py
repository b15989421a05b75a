"""A recording, played as a tablet would send it."""

import time
from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate

from trailpen.drivers.errors import SourceEnded
from trailpen.drivers.hid.reports import Recording
from trailpen.drivers.transport import Report

_MOST_REPORTS_A_READ = 200
_TICK_S = 0.004


class Replay:
    """Reports keep their recorded times at any `speed`, so that scores do not depend on it."""

    def __init__(
        self, recording: Recording, speed: Callable[[], float], clock: Callable[[], float] = time.perf_counter
    ) -> None:
        self._reports = recording.reports
        self._due_s = list(accumulate((time_s for time_s, _ in recording.reports), max))
        self._speed = speed
        self._clock = clock
        self._played = 0
        self._now_s = self._due_s[0] if self._due_s else 0.0
        self._read_at: float | None = None

    def now(self) -> float:
        return self._now_s

    def read(self, timeout_s: float) -> list[Report]:
        first = self._played
        if first == len(self._reports):
            raise SourceEnded
        time.sleep(min(timeout_s, _TICK_S))
        read_at = self._clock()
        passed_s = 0.0 if self._read_at is None else (read_at - self._read_at) * self._speed()
        self._read_at = read_at
        last = min(first + _MOST_REPORTS_A_READ, len(self._reports)) - 1
        self._now_s = min(self._now_s + passed_s, self._due_s[last])
        self._played = bisect_right(self._due_s, self._now_s)
        return self._reports[first : self._played]

    def close(self) -> None:
        self._played = len(self._reports)
