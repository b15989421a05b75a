"""A visit's result for someone with two minutes: validity, drawings, scores, screen and change."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from trailpen.app.gui.findings import PlotPanel
from trailpen.app.gui.widgets import STRETCH, card, label, row, scrolled, selectable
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
        is_in_doubt = result.why_withheld or result.to_review or result.disagreements
        validity.setProperty("role", "warning" if is_in_doubt else "card")
        sections = filter(None, (brief.scores(result), brief.screen(result), brief.other_tests(result)))
        layout = row(scrolled(validity, *map(_section, sections), STRETCH))
        layout.setStretch(0, 1)
        if result.motions:
            layout.addWidget(self._drawings(result), 1)
        if change := brief.change(result):
            plot = PlotPanel(brief.history_plot(result))
            plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
            layout.addWidget(
                card(*_texts(change), plot, width=290 if result.motions else 560, margin=10, spacing=4)
            )
        self.setLayout(layout)

    def _drawings(self, result: VisitResult) -> QWidget:
        drawings = row()
        for role, part in result.parts.items():
            paint = partial(paint_drawing, scored=part.scored, motion=result.motions.get(role))
            drawings.addWidget(Picture(part.scored.block.sheet.title, paint))
        legend = Picture(self.tr("Key to the drawings"), paint_legend)
        legend.setFixedHeight(38)
        return card(drawings, legend, margin=6, spacing=0)


def _section(section: Section) -> QWidget:
    return card(*_texts(section), margin=10, spacing=4)


def _texts(section: Section) -> list[QWidget]:
    lines = [selectable(label("\n".join(section.lines)))] if section.lines else []
    return [
        label(section.heading, "heading"),
        *lines,
        *([label(section.note, "muted")] if section.note else []),
    ]
