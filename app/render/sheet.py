"""A sheet as it is printed. Painters here work in millimetres."""

from PySide6.QtCore import QCoreApplication, QLineF, QPointF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPainterPath, QPen

from trailpen.analysis.trail.sheet import Sheet, Target, mark_name

_CROSS_MM = 3.0
_FONT_PIXELS = 100


def paint_sheet(painter: QPainter, sheet: Sheet, colour: QColor) -> None:
    painter.save()
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(QPen(colour, 0.4, j=Qt.PenJoinStyle.MiterJoin))
    for target in sheet.targets:
        painter.drawPath(outline(target))
        paint_text(painter, target.x_mm, target.y_mm, target.label, target.radius_mm * 1.05)
    captions = QCoreApplication.translate("sheet", "Start"), QCoreApplication.translate("sheet", "End")
    for target, caption in zip((sheet.route[0], sheet.route[-1]), captions, strict=True):
        paint_text(painter, target.x_mm, target.y_mm - target.radius_mm - 2.6, caption, 3.6)
    painter.setPen(QPen(colour, 0.2))
    for index, (x, y) in enumerate(sheet.marks_mm):
        painter.drawLines(
            [QLineF(x - _CROSS_MM, y, x + _CROSS_MM, y), QLineF(x, y - _CROSS_MM, x, y + _CROSS_MM)]
        )
        paint_text(painter, x + 2.6, y + 2.6, mark_name(index), 2.6)
    width, height = sheet.page_mm
    paint_text(painter, width / 2, min(height - 8, 266), f"Trailpen · {sheet.name}", 3)
    painter.restore()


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
    font = QFont()
    font.setFamilies(["DejaVu Sans", "Verdana", "Arial"])
    font.setPixelSize(_FONT_PIXELS)
    metrics = QFontMetricsF(font)
    painter.save()
    painter.translate(x_mm, y_mm)
    painter.scale(size_mm / _FONT_PIXELS, size_mm / _FONT_PIXELS)
    painter.setFont(font)
    painter.drawText(QPointF(-metrics.horizontalAdvance(text) / 2, metrics.capHeight() / 2), text)
    painter.restore()
