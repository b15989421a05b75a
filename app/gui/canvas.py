"""The sheet with its ink. Ink is painted once, onto a kept image, so a frame's cost does not grow with it."""

import math
from itertools import compress

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPixmap, QTransform
from PySide6.QtWidgets import QSizePolicy, QWidget

from trailpen.analysis.trail.score import Mistake, Score
from trailpen.analysis.trail.sheet import Sheet, Target
from trailpen.analysis.trail.trace import Trace
from trailpen.app.operations.scores import ScoredBlock
from trailpen.app.recording.tracing import surface_mm
from trailpen.app.render import colours
from trailpen.app.render.ink import InkPainter
from trailpen.app.render.sheet import outline, paint_labels_over_ink, paint_marks, paint_mistakes, paint_sheet

_RING_MM = 2.2
_MARK_RING_MM = 6.0
_CURSOR_MM = 1.8


class Canvas(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(self.tr("The sheet and the pen's ink"))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMouseTracking(True)
        self._cover = ""
        self.show_page(None, (210, 297))

    @property
    def has_ink(self) -> bool:
        return bool(self._ink)

    def minimumSizeHint(self) -> QSize:
        return QSize(140, 200)

    def show_page(self, sheet: Sheet | None, size_mm: tuple[float, float], blank: bool = False) -> None:
        """A clean page, with no targets if `blank`. With no sheet, it stands for a tablet's surface."""
        self._sheet, self._size_mm, self._blank = sheet, size_mm, blank
        self._ink: list[Trace] = []
        self._image = QPixmap()
        #: Which targets before the due one were reached; the errors; whether to ring the due one.
        self._progress: tuple[tuple[bool, ...], tuple[Mistake, ...], bool] = ((), (), False)
        self._spot: tuple[float, float] | None = None
        self._cursor: QPointF | None = None
        self.update()

    def show_block(self, scored: ScoredBlock, with_ink: bool = True) -> None:
        sheet, setup = scored.block.sheet, scored.block.setup
        if setup and not scored.score:
            # A tablet may report beyond the surface that it declares.
            width, height = np.fmax.reduce(
                [surface_mm(setup), *scored.trace.xy_mm[scored.trace.down]]
            ).tolist()
            self.show_page(None, (width, height))
        else:
            self.show_page(sheet, sheet.page_mm)
        if with_ink and len(scored.trace):
            self._ink = [scored.trace]
            self.show_score(scored.score, live=False)

    def reveal(self) -> None:
        """Shows the targets of a blank page."""
        if self._blank:
            self._blank, self._image = False, QPixmap()
            self.update()

    def cover(self, text: str) -> None:
        """Shows this in place of everything, until it is empty."""
        self._cover = text
        self.update()

    def to_mm(self, pixel: QPointF) -> QPointF:
        return self._to_pixels().inverted()[0].map(pixel)

    def show_score(self, score: Score | None, live: bool) -> None:
        drawn = tuple(reach.how not in ("skipped", "unseen") for reach in score.reached) if score else ()
        progress = (drawn, score.mistakes, live) if score else ((), (), False)
        if progress != self._progress:
            self._progress = progress
            self.update()

    def show_spot(self, spot_mm: tuple[float, float] | None, radius_mm: float = _MARK_RING_MM) -> None:
        """Rings a spot: the one to tap next, or the one in doubt."""
        self._spot, self._spot_radius_mm = spot_mm, radius_mm
        self.update()

    def add_ink(self, trace: Trace) -> None:
        self._ink.append(trace)
        changed = self._cursor_area()
        x, y = trace.xy_mm[-1].tolist()
        self._cursor = None if math.isnan(x) else QPointF(x, y)
        if not self._image.isNull():
            with self.painter_in_mm(self._image) as painter:
                changed |= self._ink_painter.paint(painter, trace)
        self.update(
            self._to_pixels().mapRect(changed | self._cursor_area()).toAlignedRect().adjusted(-2, -2, 2, 2)
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._cover:
            with QPainter(self) as painter:
                painter.fillRect(self.rect(), QColor(colours.BACKGROUND))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self._cover)
            return
        if self._image.size() != self.size() * self.devicePixelRatioF():
            self._paint_image()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._image)
        if self._sheet:
            with self.painter_in_mm(self) as painter:
                area_mm = self._to_pixels().inverted()[0].mapRect(QRectF(event.rect()))
                self._paint_progress(painter, self._sheet, area_mm)
            with QPainter(self) as painter:
                painter.drawPixmap(0, 0, self._labels)
        with self.painter_in_mm(self) as painter:
            if self._cursor is not None:
                painter.setPen(QPen(QColor(colours.TEXT), 0.4))
                painter.drawEllipse(self._cursor, _CURSOR_MM, _CURSOR_MM)

    def _to_pixels(self) -> QTransform:
        width, height = self._size_mm
        scale = max(min((self.width() - 2) / width, (self.height() - 2) / height), 0.01)
        return QTransform(
            scale, 0, 0, scale, (self.width() - scale * width) / 2, (self.height() - scale * height) / 2
        )

    def painter_in_mm(self, surface: QPixmap | QWidget) -> QPainter:
        painter = QPainter(surface)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setTransform(self._to_pixels())
        return painter

    def _paint_image(self) -> None:
        ratio = self.devicePixelRatioF()
        self._image = QPixmap(self.size() * ratio)
        self._image.setDevicePixelRatio(ratio)
        self._image.fill(QColor(colours.BACKGROUND))
        self._labels = QPixmap(self._image)
        self._labels.fill(Qt.GlobalColor.transparent)
        if self._sheet and not self._blank:
            with self.painter_in_mm(self._labels) as painter:
                paint_labels_over_ink(painter, self._sheet.targets, QColor(colours.TEXT))
        self._ink_painter = InkPainter(1 / (self._to_pixels().m11() * ratio))
        self._ink = [Trace.joined(self._ink)] if self._ink else []
        with self.painter_in_mm(self._image) as painter:
            painter.setPen(QPen(QColor(colours.LINE), 0))
            painter.setBrush(QColor("white"))
            painter.drawRect(QRectF(0, 0, *self._size_mm))
            if self._sheet:
                (paint_marks if self._blank else paint_sheet)(painter, self._sheet, QColor(colours.TEXT))
            for trace in self._ink:
                self._ink_painter.paint(painter, trace)

    def _paint_progress(self, painter: QPainter, sheet: Sheet, area_mm: QRectF) -> None:
        drawn, mistakes, live = self._progress
        reached = len(drawn)
        tint = QColor(colours.REACHED)
        tint.setAlpha(50)
        for target in compress(sheet.route, drawn):
            if area_mm.intersects(_area(target)):
                painter.fillPath(outline(target), tint)
        paint_mistakes(painter, mistakes)
        painter.setPen(QPen(QColor(colours.DUE), 1.6))
        if live and reached < len(sheet.route):
            painter.drawPath(outline(sheet.route[reached], _RING_MM))
        if self._spot:
            painter.drawEllipse(QPointF(*self._spot), self._spot_radius_mm, self._spot_radius_mm)

    def _cursor_area(self) -> QRectF:
        reach = QPointF(_CURSOR_MM + 1, _CURSOR_MM + 1)
        return QRectF() if self._cursor is None else QRectF(self._cursor - reach, self._cursor + reach)


def _area(target: Target) -> QRectF:
    radius = target.radius_mm
    return QRectF(target.x_mm - radius, target.y_mm - radius, 2 * radius, 2 * radius)
