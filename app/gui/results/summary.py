"""A visit's result for someone with two minutes: validity, drawings, scores, screen and change."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from trailpen.app.gui.findings import PlotPanel
from trailpen.app.gui.widgets import STRETCH, card, column, label, row, scrolled, selectable
from trailpen.app.operations import brief
from trailpen.app.operations.brief import Section
from trailpen.app.operations.results import VisitResult
from trailpen.app.render.speed import paint_drawing, paint_legend


class Picture(QWidget):
    def __init__(self, name: str, paint: Callable[[QPainter, QRectF], None]) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._paint = paint

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._paint(painter, QRectF(self.rect()))


class Summary(QWidget):
    def __init__(self, result: VisitResult) -> None:
        super().__init__()
        validity = _section(brief.validity(result))
        validity.setProperty("role", "warning" if result.why_withheld else "card")
        sections = [_section(brief.scores(result)), _section(brief.screen(result))]
        if others := brief.other_tests(result):
            sections.append(_section(others))
        left = column(validity, self._drawings(result))
        left.setStretch(1, 1)
        if change := brief.change(result):
            plot = PlotPanel(brief.history_plot(result))
            plot.setFixedHeight(190)
            sections.append(_section(change, plot))
        layout = row(left, scrolled(*sections, STRETCH))
        layout.setStretch(0, 1)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def _drawings(self, result: VisitResult) -> QWidget:
        if not result.motions:
            return card(label(self.tr("No drawing was recorded at this visit."), "muted"), STRETCH)
        drawings = row()
        for role, part in result.parts.items():
            paint = partial(paint_drawing, scored=part.scored, motion=result.motions.get(role))
            drawings.addWidget(Picture(part.scored.block.sheet.title, paint))
        legend = Picture(self.tr("Key to the drawings"), paint_legend)
        legend.setFixedHeight(40)
        return card(drawings, legend)


def _section(section: Section, *more: QWidget) -> QWidget:
    lines = [selectable(label("\n".join(section.lines)))] if section.lines else []
    note = [label(section.note, "muted")] if section.note else []
    return card(label(section.heading, "heading"), *lines, *more, *note, margin=10, spacing=4)
