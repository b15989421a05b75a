"""A sheet as it is printed. Painters here work in millimetres."""

from collections.abc import Sequence
from functools import lru_cache

from PySide6.QtCore import QCoreApplication, QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPainterPath, QPen

from trailpen.analysis.trail.score import Mistake
from trailpen.analysis.trail.sheet import Sheet, Target
from trailpen.app.render.colours import WRONG

_CROSS_MM = 3.0
_RULER_AT_MM = (55, 13)
_FONT_PIXELS = 100
_LABEL_SIZE = 1.05  # of the radius


def paint_sheet(painter: QPainter, sheet: Sheet, colour: QColor) -> None:
    painter.save()
    paint_targets(painter, sheet.targets, colour)
    captions = QCoreApplication.translate("sheet", "Start"), QCoreApplication.translate("sheet", "End")
    for target, caption in zip((sheet.route[0], sheet.route[-1]), captions, strict=True):
        paint_text(painter, target.x_mm, target.y_mm - target.radius_mm - 2.6, caption, 3.6)
    paint_marks(painter, sheet, colour)
    painter.restore()


def paint_targets(painter: QPainter, targets: Sequence[Target], colour: QColor) -> None:
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(QPen(colour, 0.4, j=Qt.PenJoinStyle.MiterJoin))
    for target in targets:
        painter.drawPath(outline(target))
        paint_text(painter, target.x_mm, target.y_mm, target.label, target.radius_mm * _LABEL_SIZE)


def paint_labels_over_ink(painter: QPainter, targets: Sequence[Target], colour: QColor) -> None:
    """Each with a white rim, so that it can be read across the lines."""
    painter.save()
    rim = QPen(QColor("white"), 22, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)
    for target in targets:
        shape, scale = _label_shape(target.label), target.radius_mm * _LABEL_SIZE / _FONT_PIXELS
        painter.save()
        painter.translate(target.x_mm, target.y_mm)
        painter.scale(scale, scale)
        painter.strokePath(shape, rim)
        painter.fillPath(shape, colour)
        painter.restore()
    painter.restore()


def paint_cover(painter: QPainter, sheet: Sheet, colour: QColor) -> None:
    """A page that hides the sheet, with a cross over each spot to tap."""
    _paint_crosses(painter, sheet, colour, 5)
    x_mm, y_mm = (side_mm / 2 for side_mm in sheet.page_mm)
    paint_text(painter, x_mm, y_mm, QCoreApplication.translate("sheet", "Cover page"), 8)
    advice = QCoreApplication.translate(
        "sheet", "Lay it squarely on the sheet, and tap the crosses asked for."
    )
    paint_text(painter, x_mm, y_mm + 12, advice, 4)
    if sheet.anchors[0].target:
        paint_text(painter, x_mm, y_mm + 20, sheet.name, 4)


def paint_marks(painter: QPainter, sheet: Sheet, colour: QColor) -> None:
    """The sheet's own crosses, if it has any, and its name."""
    painter.setPen(QPen(colour, 0.2))
    if not sheet.anchors[0].target:
        _paint_crosses(painter, sheet, colour, 2.6)
    width, height = sheet.page_mm
    paint_text(painter, width / 2, min(height - 8, 266), f"Trailpen · {sheet.name}", 3)


def paint_mistakes(painter: QPainter, mistakes: Sequence[Mistake]) -> None:
    for mistake in mistakes:
        if mistake.target:
            paint_cross(painter, outline(mistake.target).boundingRect())


def paint_cross(painter: QPainter, box: QRectF) -> None:
    painter.setPen(QPen(QColor(WRONG), 0.9, c=Qt.PenCapStyle.RoundCap))
    painter.drawLines([QLineF(box.topLeft(), box.bottomRight()), QLineF(box.topRight(), box.bottomLeft())])


def paint_ruler(painter: QPainter) -> None:
    """For checking that a printout is at its true size."""
    (left, y), length = _RULER_AT_MM, 100
    painter.setPen(QPen(QColor("black"), 0.2, c=Qt.PenCapStyle.FlatCap))
    ticks = [
        QLineF(left + at, y, left + at, y - (3 if at % 50 == 0 else 1.5)) for at in range(0, length + 1, 10)
    ]
    painter.drawLines([QLineF(left, y, left + length, y), *ticks])
    caption = QCoreApplication.translate("sheet", "100 mm when printed at actual size")
    paint_text(painter, left + length / 2, y + 2.6, caption, 2.4)


def outline(target: Target, margin_mm: float = 0) -> QPainterPath:
    radius = target.radius_mm + margin_mm
    path = QPainterPath()
    if target.shape == "circle":
        path.addEllipse(QPointF(target.x_mm, target.y_mm), radius, radius)
    else:
        path.addRect(target.x_mm - radius, target.y_mm - radius, 2 * radius, 2 * radius)
    return path


def paint_text(painter: QPainter, x_mm: float, y_mm: float, text: str, size_mm: float) -> None:
    """Centred on the point. Fonts come in whole pixels, so a large one is scaled down."""
    font = _font()
    painter.save()
    painter.translate(x_mm, y_mm)
    painter.scale(size_mm / _FONT_PIXELS, size_mm / _FONT_PIXELS)
    painter.setFont(font)
    painter.drawText(_centred(text, font), text)
    painter.restore()


def _paint_crosses(painter: QPainter, sheet: Sheet, colour: QColor, letter_mm: float) -> None:
    painter.setPen(QPen(colour, 0.2))
    for x, y, letter, _ in sheet.anchors:
        painter.drawLines(
            [QLineF(x - _CROSS_MM, y, x + _CROSS_MM, y), QLineF(x, y - _CROSS_MM, x, y + _CROSS_MM)]
        )
        paint_text(painter, x + letter_mm, y + letter_mm, letter, letter_mm)


@lru_cache(maxsize=256)
def _label_shape(text: str) -> QPainterPath:
    shape, font = QPainterPath(), _font()
    shape.addText(_centred(text, font), font, text)
    return shape


def _font() -> QFont:
    font = QFont()
    font.setFamilies(["DejaVu Sans", "Verdana", "Arial"])
    font.setPixelSize(_FONT_PIXELS)
    return font


def _centred(text: str, font: QFont) -> QPointF:
    """Where the text begins if its middle is to lie on the origin."""
    metrics = QFontMetricsF(font)
    return QPointF(-metrics.horizontalAdvance(text) / 2, metrics.capHeight() / 2)
