"""Aligning a tablet: the examiner taps the sheet's marks, and the study remembers the result."""

import numpy as np

from trailpen.analysis.trail.alignment import TapFinder, fit_alignment
from trailpen.analysis.trail.sheet import Sheet
from trailpen.app.errors import InputError
from trailpen.app.recording.pens import Pen
from trailpen.app.study.alignments import save_alignment
from trailpen.app.study.study import Study
from trailpen.drivers.errors import SourceEnded
from trailpen.drivers.readings import interpret


class Aligner:
    def __init__(self, study: Study, pen: Pen, sheet: Sheet) -> None:
        self._study, self.pen = study, pen
        self._marks_mm = np.array(sheet.marks_mm)
        self._finder = TapFinder()

    @property
    def taps(self) -> int:
        return len(self._finder.taps)

    def poll(self, timeout_s: float = 0) -> bool:
        """Whether the alignment is now saved. Taps that do not fit raise AnalysisError, and are forgotten."""
        source, marks = self.pen.source, len(self._marks_mm)
        try:
            readings = interpret(source.read(timeout_s), source.device)
        except SourceEnded:
            raise InputError(
                f"The recording ended after {self.taps} of {marks} taps. Use a live pen."
            ) from None
        self._finder.feed(readings.position, readings.down)
        if self.taps < marks:
            return False
        taps, self._finder = self._finder.taps[:marks], TapFinder()
        save_alignment(self._study, source.device, fit_alignment(np.array(taps), self._marks_mm))
        return True
