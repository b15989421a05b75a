"""A finished drawing, coloured by the pen's speed, with its pauses and errors marked."""

import math

import numpy as np
from PySide6.QtCore import QCoreApplication, QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPainter, QPen

from trailpen.analysis.trail.motion import STEP_S, Motion
from trailpen.app.operations.scores import ScoredBlock
from trailpen.app.render import colours
from trailpen.app.render.sheet import (
    paint_cross,
    paint_labels_over_ink,
    paint_mistakes,
    paint_targets,
    paint_text,
)

#: The same for everyone, so that two drawings can be compared.
FASTEST_MM_S = 150
LEGEND_MM = (210, 25)
_LEVELS = 12
_LEAST_PAUSE_S = 1.0
_STRIDE = 3


def paint_drawing(painter: QPainter, area: QRectF, scored: ScoredBlock, motion: Motion | None) -> None:
    sheet = scored.block.sheet
    painter.save()
    _fit(painter, area, sheet.page_mm)
    painter.setPen(QPen(QColor(colours.LINE), 0.6))
    painter.setBrush(QColor("white"))
    painter.drawRect(page := QRectF(0, 0, *sheet.page_mm))
    painter.setClipRect(page, Qt.ClipOperation.IntersectClip)
    paint_targets(painter, sheet.targets, QColor(colours.MUTED))
    paint_text(painter, page.center().x(), 12, sheet.title, 9)
    if motion and scored.score:
        _paint_ink(painter, motion)
        # Where the tablet lost the pen, its silence would pass for a pause.
        is_whole = not scored.score.partly_unseen
        for pause in motion.pauses if is_whole else ():
            if (seconds := (pause.stop - pause.start) * STEP_S) >= _LEAST_PAUSE_S:
                spot = motion.path[pause].mean()
                _paint_pause(painter, QPointF(spot.real, spot.imag), seconds)
        for lost_s, back_s in scored.score.timed_lifts_s if is_whole else ():
            if back_s - lost_s >= _LEAST_PAUSE_S and len(motion.time_s):
                spot = np.interp(lost_s, motion.time_s, motion.points)
                _paint_pause(painter, QPointF(spot.real, spot.imag), back_s - lost_s)
        paint_mistakes(painter, scored.score.mistakes)
        paint_labels_over_ink(painter, sheet.targets, QColor(colours.TEXT))
    painter.restore()


def paint_legend(painter: QPainter, area: QRectF) -> None:
    painter.save()
    _fit(painter, area, LEGEND_MM)
    scale = QLinearGradient(4, 0, 74, 0)
    for at, colour in enumerate(colours.SPEEDS):
        scale.setColorAt(at / (len(colours.SPEEDS) - 1), QColor(colour))
    painter.fillRect(QRectF(4, 6, 70, 4), scale)
    _paint_pause(painter, QPointF(108, 8), 2)
    _paint_pause(painter, QPointF(124, 8), 8)
    paint_cross(painter, QRectF(181, 4, 8, 8))
    painter.setPen(QColor(colours.TEXT))
    for x_mm, text in (
        (39, QCoreApplication.translate("speed", "Speed, 0 to {} mm/s").format(FASTEST_MM_S)),
        (116, QCoreApplication.translate("speed", "Pause or lift: 2 s, 8 s")),
        (185, QCoreApplication.translate("speed", "Error")),
    ):
        paint_text(painter, x_mm, 20, text, 6)
    painter.restore()


def _fit(painter: QPainter, area: QRectF, size_mm: tuple[float, float]) -> None:
    scale = min(area.width() / size_mm[0], area.height() / size_mm[1])
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.translate(area.center() - QPointF(*size_mm) * scale / 2)
    painter.scale(scale, scale)


def _paint_ink(painter: QPainter, motion: Motion) -> None:
    points, speed = motion.path[::_STRIDE], motion.speed_mm_s[::_STRIDE]
    speed = np.where(motion.paused[::_STRIDE][1:], np.nan, (speed[:-1] + speed[1:]) / 2)
    lines = np.column_stack([points[:-1].real, points[:-1].imag, points[1:].real, points[1:].imag])
    levels = np.minimum(np.round(speed / FASTEST_MM_S * _LEVELS), _LEVELS)
    stops = np.array([QColor(colour).getRgb() for colour in colours.SPEEDS])
    for level in range(_LEVELS + 1):
        mixed = (round(np.interp(level, np.linspace(0, _LEVELS, len(stops)), part)) for part in stops.T)
        painter.setPen(QPen(QColor(*mixed), 1.3, c=Qt.PenCapStyle.RoundCap))
        painter.drawLines([QLineF(*line) for line in lines[levels == level].tolist()])


def _paint_pause(painter: QPainter, spot: QPointF, seconds: float) -> None:
    """Its area is in proportion to its length."""
    colour, radius_mm = QColor(colours.SERIES[3]), min(2.5 * math.sqrt(seconds), 18)
    painter.setPen(QPen(colour, 0.5))
    colour.setAlpha(70)
    painter.setBrush(colour)
    painter.drawEllipse(spot, radius_mm, radius_mm)
