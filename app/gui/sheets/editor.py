"""Correcting a taught sheet's targets: on a picture of the page, or in a table."""

import math

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QTableWidget, QTableWidgetItem, QWidget

from trailpen.analysis.trail.sheet import Target
from trailpen.analysis.trail.teaching import on_page, placed
from trailpen.app.gui.canvas import Canvas
from trailpen.app.gui.widgets import fill, row, table
from trailpen.app.render import colours
from trailpen.app.render.sheet import outline, paint_targets

_NUMBERS = ("x_mm", "y_mm", "radius_mm")


class TargetEditor(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.targets: list[Target] = []
        self.page = _Page(self)
        self.table = table(
            [self.tr("Label"), self.tr("Shape"), self.tr("x (mm)"), self.tr("y (mm)"), self.tr("Radius")]
        )
        self.table.setAccessibleName(self.tr("Targets"))
        self.table.setFixedWidth(440)
        self.table.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectItems)
        self.table.setEditTriggers(
            QTableWidget.EditTrigger.DoubleClicked | QTableWidget.EditTrigger.AnyKeyPressed
        )
        self.table.itemChanged.connect(self._typed)
        self.table.itemSelectionChanged.connect(self.page.update)
        self.setLayout(row(self.page, self.table))

    def show_targets(self, targets: list[Target]) -> None:
        self.targets, page_mm = on_page(targets)
        self.page.show_page(None, page_mm)
        self.table.blockSignals(True)
        fill(self.table, [_cells(target) for target in self.targets])
        self.table.setCurrentCell(len(targets) - 1, 0)
        self.table.blockSignals(False)

    def replace(self, at: int, target: Target) -> None:
        self.targets[at] = target
        self.table.blockSignals(True)
        for place, text in enumerate(_cells(target)):
            if item := self.table.item(at, place):
                item.setText(text)
        self.table.blockSignals(False)
        self.page.update()

    def _typed(self, item: QTableWidgetItem) -> None:
        """What cannot be meant is put back as it was."""
        old, text = self.targets[item.row()], item.text().strip()
        name = ("label", "shape", *_NUMBERS)[item.column()]
        meant = {"label": text[:4], "shape": {"c": "circle", "s": "square"}.get(text[:1].lower())}
        value = meant.get(name, text.replace(",", "."))
        try:
            new = Target.model_validate(old.model_dump() | {name: value or None})
        except ValueError:
            new = old
        self.replace(item.row(), new if max(abs(new.x_mm), abs(new.y_mm)) <= 1000 else old)


class _Page(Canvas):
    def __init__(self, editor: TargetEditor) -> None:
        super().__init__()
        self._editor, self._held = editor, False

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        targets, current = self._editor.targets, self._editor.table.currentRow()
        with self.painter_in_mm(self) as painter:
            self._paint_route(painter, [QPointF(t.x_mm, t.y_mm) for t in targets if t.order])
            paint_targets(painter, targets, QColor(colours.TEXT))
            if 0 <= current < len(targets):
                painter.setPen(QPen(QColor(colours.DUE), 1.2))
                painter.drawPath(outline(targets[current], 2))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        at = self.to_mm(event.position())
        gaps_mm = [math.hypot(t.x_mm - at.x(), t.y_mm - at.y()) - t.radius_mm for t in self._editor.targets]
        self._held = bool(gaps_mm) and min(gaps_mm) <= 2
        if self._held:
            self._editor.table.setCurrentCell(gaps_mm.index(min(gaps_mm)), 2)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held and event.buttons() & Qt.MouseButton.LeftButton:
            at, current = self.to_mm(event.position()), self._editor.table.currentRow()
            self._editor.replace(current, placed(self._editor.targets[current], at.x(), at.y()))

    def _paint_route(self, painter: QPainter, points: list[QPointF]) -> None:
        painter.setPen(QPen(QColor(colours.LINE), 0.8))
        painter.drawPolyline(points)


def _cells(target: Target) -> list[str]:
    return [target.label, target.shape, *(f"{getattr(target, name):g}" for name in _NUMBERS)]
