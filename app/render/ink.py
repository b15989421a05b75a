"""A trace as ink: the harder the pen pressed, the wider and darker the line."""

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from trailpen.analysis.trail.trace import Trace

_LEVELS = 8
_WIDTH_MM = (0.35, 1.3)
_LIGHT, _DARK = np.array([120, 170, 215]), np.array([5, 35, 95])


class InkPainter:
    """Paints a trace piece by piece, joining each piece to the one before."""

    def __init__(self, pixel_mm: float) -> None:
        self._pixel_mm = pixel_mm
        self._last = np.full((1, 2), np.nan)  # where the pen was, if on the paper
        self._pens = [_pen(share) for share in np.linspace(0, 1, _LEVELS).tolist()]

    def paint(self, painter: QPainter, trace: Trace) -> QRectF:
        """Returns the area that changed, in millimetres."""
        points = np.vstack([self._last, np.where(trace.down[:, None], trace.xy_mm, np.nan)])
        # Samples within one pixel add nothing to the picture, and a resting pen gives thousands.
        cells = np.floor(points / self._pixel_mm)
        kept = (cells[1:] != cells[:-1]).any(axis=1)
        points = np.vstack([self._last, points[1:][kept]])
        self._last = points[-1:]
        starts, ends = points[:-1], points[1:]
        inked = ~np.isnan(ends[:, 0])
        if not inked.any():
            return QRectF()
        lines = np.hstack([np.where(np.isnan(starts), ends + 0.01, starts), ends])[inked]
        levels = np.minimum(
            np.nan_to_num(trace.pressure[kept][inked], nan=0.5) * _LEVELS, _LEVELS - 1
        ).astype(int)
        for level in sorted(set(levels.tolist())):
            painter.setPen(self._pens[level])
            painter.drawLines([QLineF(*line) for line in lines[levels == level].tolist()])
        corners = lines.reshape(-1, 2)
        low, high = corners.min(axis=0) - _WIDTH_MM[1], corners.max(axis=0) + _WIDTH_MM[1]
        return QRectF(*low.tolist(), *(high - low).tolist())


def _pen(share: float) -> QPen:
    colour = QColor(*(_LIGHT + share * (_DARK - _LIGHT)).astype(int).tolist())
    return QPen(colour, _WIDTH_MM[0] + share * (_WIDTH_MM[1] - _WIDTH_MM[0]), c=Qt.PenCapStyle.RoundCap)
