"""What the benchmarks share: a stopwatch, a long trace, and Qt."""

import os
import threading
import time
from contextlib import suppress
from statistics import median

import numpy as np
import psutil

from tests.traces import trace_of
from trailpen.analysis.trail.catalogue import built_in_sheet
from trailpen.analysis.trail.sheet import Shapes
from trailpen.app.display import has_display
from trailpen.drivers.simulation.drawing import draw
from trailpen.drivers.simulation.person import invent_person

SHEET = built_in_sheet("shape-B")


def seconds(work, repeats=7):
    """The median."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return median(times)


class PeakMemory:
    """Of this process's children, and of itself if `own`, together, while it is entered."""

    def __init__(self, own=True):
        self._counts_own = own

    def __enter__(self):
        self.megabytes, self._done = 0, threading.Event()
        self._thread = threading.Thread(target=self._watch)
        self._thread.start()
        return self

    def __exit__(self, *exception):
        self._done.set()
        self._thread.join()

    def _watch(self):
        own = psutil.Process()
        while not self._done.wait(0.1):
            with suppress(psutil.NoSuchProcess):
                size = sum(
                    process.memory_info().rss
                    for process in (*[own] * self._counts_own, *own.children(recursive=True))
                )
                self.megabytes = max(self.megabytes, size / 1e6)


def simulated_trace(rng, samples):
    """A simulated person with Alzheimer's on SHEET, stretched to so many samples at 200 a second."""
    centres = (Shapes(targets).centres_mm for targets in (SHEET.route, SHEET.distractors))
    drawn = draw(invent_person("ad", rng), *centres, rng)
    at = np.linspace(0, len(drawn.time_s) - 1, samples)
    xy_mm = np.column_stack([np.interp(at, np.arange(len(axis)), axis) for axis in drawn.xy_mm.T])
    xy_mm += rng.normal(0, 0.02, xy_mm.shape)
    return trace_of(np.arange(samples) / 200, xy_mm, drawn.pressure[at.round().astype(int)])


def application():
    from PySide6.QtWidgets import QApplication

    from trailpen.app.gui.theme import apply_theme

    if not QApplication.instance():
        if not has_display():
            os.environ["QT_QPA_PLATFORM"] = "offscreen"
        apply_theme(QApplication([]))
    return QApplication.instance()
