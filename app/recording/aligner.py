"""Finding a sheet on a tablet: four taps the first time, which the study remembers, and two from then on."""

import numpy as np

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.trail import alignment as fitting
from trailpen.analysis.trail.alignment import SCALE_TOLERANCE, TOLERANCE_MM, Alignment, TapFinder
from trailpen.analysis.trail.sheet import Anchor, Sheet
from trailpen.analysis.trail.trace import Floats
from trailpen.app.errors import InputError
from trailpen.app.recording.pens import Pen
from trailpen.app.study.study import Study
from trailpen.app.study.tablets import save_alignment
from trailpen.drivers.errors import SourceEnded
from trailpen.drivers.interpreter import Interpreter

_UNMARKED_TOLERANCE_MM = 2.5  # a target's centre is judged by eye
_PRINTER_SCALES = (0.85, 1.1)


class Taps:
    """A pen's taps, as shares of its tablet's size."""

    def __init__(self, pen: Pen) -> None:
        self.pen, self._interpreter = pen, Interpreter(pen.setup.device, pen.setup.threshold)
        self.finder = TapFinder()

    def poll(self, timeout_s: float) -> list[Floats]:
        """All so far."""
        try:
            readings = self._interpreter.interpret(self.pen.source.read(timeout_s))
        except SourceEnded:
            raise InputError(
                f"The recording ended after {len(self.finder.taps)} taps. Use a live pen."
            ) from None
        self.finder.feed(readings.position, readings.down)
        return self.finder.taps


class Aligner:
    def __init__(self, study: Study, pen: Pen, sheet: Sheet, full: bool = False) -> None:
        self._study, self.pen, self._taps = study, pen, Taps(pen)
        self.is_full = full or pen.setup.alignment is None
        self.anchors = sheet.anchors if self.is_full else sheet.quick_anchors
        self._tolerance_mm = _UNMARKED_TOLERANCE_MM if self.anchors[0].target else TOLERANCE_MM
        self._doubted: Alignment | None = None

    @property
    def due(self) -> Anchor:
        return self.anchors[len(self._taps.finder.taps)]

    def poll(self, timeout_s: float = 0) -> Pen | None:
        """The pen, aligned to the sheet, once all taps fit. Taps that do not raise AnalysisError."""
        taps = np.array(self._taps.poll(timeout_s)[: len(self.anchors)])
        if len(taps) < len(self.anchors):
            return None
        self._taps.finder = TapFinder()
        anchors_mm, known = np.array([anchor[:2] for anchor in self.anchors]), self.pen.setup.alignment
        if known and not self.is_full:
            return self.pen.aligned(fitting.place_sheet(known, taps, anchors_mm, self._tolerance_mm))
        alignment = fitting.fit_alignment(taps, anchors_mm, self._tolerance_mm)
        self._check_scale(alignment)
        save_alignment(self._study, self.pen.setup.device, alignment)
        return self.pen.aligned(alignment)

    def _check_scale(self, alignment: Alignment) -> None:
        """Four taps fit a printout of any size, so only the tablet's own size can show a wrong one.

        An earlier alignment or a declared size may itself be wrong, so tapping again overrules those.
        """
        device, known = self.pen.setup.device, self.pen.setup.alignment
        size_mm = device.size_mm or (
            known.size_mm if known else _believable(device.declared_size_mm, alignment)
        )
        if size_mm is None:
            return
        scale = fitting.print_scale(alignment, np.array(size_mm))
        tolerance = SCALE_TOLERANCE * self._tolerance_mm / TOLERANCE_MM
        repeated = (
            self._doubted and abs(fitting.print_scale(alignment, self._doubted.size_mm) - 1) <= tolerance
        )
        if abs(scale - 1) > tolerance and (device.size_mm or not repeated):
            self._doubted = alignment
            overrule = "" if device.size_mm else " If its ruler does measure 100 mm, tap the marks again."
            raise AnalysisError(
                f"This sheet seems to be at {scale:.0%} of its size. Print it at actual size.{overrule}"
            )


def _believable(declared_mm: tuple[float, float] | None, alignment: Alignment) -> Floats | None:
    """Most declared sizes are wrong. One is heeded if both axes suggest a scaled printout."""
    if declared_mm is None:
        return None
    scales = np.array(declared_mm) / alignment.size_mm
    low, high = _PRINTER_SCALES
    return np.array(declared_mm) if np.ptp(scales) < SCALE_TOLERANCE and low < scales.mean() < high else None
