"""Teaching a sheet: each tap of the pen places the next target."""

import numpy as np

from trailpen.analysis.trail.sheet import Target
from trailpen.analysis.trail.teaching import placed
from trailpen.app.errors import InputError
from trailpen.app.recording.aligner import Taps
from trailpen.app.recording.pens import Pen


class Teacher:
    def __init__(self, pen: Pen, planned: list[Target]) -> None:
        if pen.setup.alignment is None:
            pen.source.close()
            raise InputError(
                "The tablet must be aligned first, to learn its millimetres. Print one of Trailpen's own "
                "sheets, and align the tablet on it."
            )
        self.pen, self._alignment, self._planned, self._taps = pen, pen.setup.alignment, planned, Taps(pen)
        self.targets: list[Target] = []

    @property
    def due(self) -> Target | None:
        return self._planned[len(self.targets)] if len(self.targets) < len(self._planned) else None

    def poll(self, timeout_s: float = 0) -> None:
        taps_mm = self._alignment.apply(np.array(self._taps.poll(timeout_s)).reshape(-1, 2))
        self.targets = [placed(target, *tap) for target, tap in zip(self._planned, taps_mm, strict=False)]

    def undo(self) -> None:
        del self._taps.finder.taps[len(self.targets) - 1 :], self.targets[-1:]
