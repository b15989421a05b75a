"""From the tablet's surface to millimetres on the page, by way of taps on a sheet's anchors."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.trail.placement import Placement
from trailpen.analysis.trail.trace import Floats

#: With four marks, one tap that is 4 mm out leaves each mark 1 mm from the fit.
TOLERANCE_MM = 1.0
#: How far a printout's size may be off. Printers that fit to the page shrink it by 3% or more.
SCALE_TOLERANCE = 0.02
_LEAST_TAP_SAMPLES = 3
_SAME_SPOT = 0.02  # of the tablet's size


@dataclass(frozen=True)
class Alignment:
    """An affine map, so each axis has its own scale and the page may lie at any angle."""

    #: The rows multiply the tablet's x, its y and 1.
    matrix: tuple[tuple[float, float], ...]

    @classmethod
    def scaling(cls, width_mm: float, height_mm: float) -> Alignment:
        return cls(((width_mm, 0.0), (0.0, height_mm), (0.0, 0.0)))

    @classmethod
    def of(cls, matrix: Floats) -> Alignment:
        return cls(tuple((x, y) for x, y in matrix.tolist()))

    @property
    def size_mm(self) -> Floats:
        """The width and height that this gives the tablet."""
        return np.asarray(np.hypot(*np.array(self.matrix[:2]).T))

    def apply(self, points: Floats) -> Floats:
        along_x, along_y, origin = np.array(self.matrix)
        return np.asarray(points[:, :1] * along_x + points[:, 1:] * along_y + origin)


def fit_alignment(taps: Floats, anchors_mm: Floats, tolerance_mm: float = TOLERANCE_MM) -> Alignment:
    """The marks are no rectangle, so taps in a wrong order do not fit either."""
    matrix, *_ = np.linalg.lstsq(np.column_stack([taps, np.ones(len(taps))]), anchors_mm)
    alignment = Alignment.of(matrix)
    if np.hypot(*(alignment.apply(taps) - anchors_mm).T).max() > tolerance_mm:
        raise AnalysisError(
            "The taps do not match the marks. Check that the whole sheet lies on the tablet's active area, "
            "hold it still, and tap each one's centre in the order asked for."
        )
    return alignment


def place_sheet(
    alignment: Alignment, taps: Floats, anchors_mm: Floats, tolerance_mm: float = TOLERANCE_MM
) -> Alignment:
    """The alignment, turned and shifted to a new sheet by two taps. Their distance checks its size."""
    found, anchors = alignment.apply(taps) @ np.array([1, 1j]), anchors_mm @ np.array([1, 1j])
    apart_mm, wanted_mm = abs(found[1] - found[0]), abs(anchors[1] - anchors[0])
    if abs(apart_mm - wanted_mm) > max(SCALE_TOLERANCE * wanted_mm, 2 * tolerance_mm):
        raise AnalysisError(
            f"The taps are {apart_mm:.0f} mm apart, but should be {wanted_mm:.0f} mm. Tap the two asked for. "
            f"If you did, this sheet is at {apart_mm / wanted_mm:.0%} of its size: print it at actual size. "
            "If its ruler does measure 100 mm, go back and align with four taps."
        )
    placement = Placement.between(anchors, found)
    along_x, along_y, origin = np.array(alignment.matrix) @ np.array([1, 1j])
    rows = np.array([along_x, along_y, origin - placement.shift]) / placement.turn
    return Alignment.of(np.column_stack([rows.real, rows.imag]))


def print_scale(alignment: Alignment, size_mm: Floats) -> float:
    """The printout's size as a share of the right one, if the tablet is truly `size_mm`."""
    scales = size_mm / alignment.size_mm
    return float(scales[np.abs(scales - 1).argmax()])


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
