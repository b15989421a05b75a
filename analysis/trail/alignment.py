"""From the tablet's surface to millimetres on the page, by way of taps on the printed marks."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.trail.trace import Floats

#: With four marks, one tap that is 4 mm out leaves each mark 1 mm from the fit.
TOLERANCE_MM = 1.0
_LEAST_TAP_SAMPLES = 3
_SAME_SPOT = 0.02  # of the tablet's size


@dataclass(frozen=True)
class Alignment:
    """An affine map, so each axis has its own scale and the page may lie at any angle."""

    #: The rows multiply the tablet's x, its y and 1.
    matrix: tuple[tuple[float, float], ...]

    @classmethod
    def scaling(cls, width_mm: float, height_mm: float) -> "Alignment":
        return cls(((width_mm, 0.0), (0.0, height_mm), (0.0, 0.0)))

    @classmethod
    def of(cls, matrix: Floats) -> "Alignment":
        return cls(tuple((x, y) for x, y in matrix.tolist()))

    def apply(self, points: Floats) -> Floats:
        along_x, along_y, origin = np.array(self.matrix)
        return np.asarray(points[:, :1] * along_x + points[:, 1:] * along_y + origin)


def fit_alignment(taps: Floats, marks_mm: Floats) -> Alignment:
    """The marks are no rectangle, so taps in a wrong order do not fit either."""
    matrix, *_ = np.linalg.lstsq(np.column_stack([taps, np.ones(len(taps))]), marks_mm)
    alignment = Alignment.of(matrix)
    if np.hypot(*(alignment.apply(taps) - marks_mm).T).max() > TOLERANCE_MM:
        raise AnalysisError(
            "The taps do not match the marks. Check that the whole sheet lies on the tablet's active area, "
            "hold it still, and tap the centre of each cross in the order of the letters."
        )
    return alignment


class TapFinder:
    """Collects one position for each touch of the pen. A bounce on the same spot is not a new tap."""

    def __init__(self) -> None:
        self.taps: list[Floats] = []
        self._touch: list[Floats] = []

    def feed(self, position: Floats, down: NDArray[np.bool_]) -> None:
        for point, touching in zip(position, down, strict=True):
            if touching:
                self._touch.append(point)
            elif self._touch:
                tap = np.median(self._touch, axis=0)
                is_new = not self.taps or np.hypot(*(tap - self.taps[-1])) > _SAME_SPOT
                if is_new and len(self._touch) >= _LEAST_TAP_SAMPLES:
                    self.taps.append(tap)
                self._touch = []
