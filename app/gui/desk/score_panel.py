"""The clock and the counts of the block in hand."""

from PySide6.QtWidgets import QGridLayout, QWidget

from trailpen.analysis.findings import NOTHING
from trailpen.analysis.trail.score import Counts
from trailpen.app.gui.pens.pressure import PressureBar
from trailpen.app.gui.widgets import column, label


class ScorePanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.clock, self.due = label(role="clock", wrap=False), label(role="count", wrap=False)
        self.reached, self.errors, self.lifts, self.prompts = (
            label(role="count", wrap=False) for _ in range(4)
        )
        self.pressure = PressureBar()
        grid = QGridLayout()
        grid.setVerticalSpacing(2)
        for text, value, at, place, span in (
            (self.tr("Time"), self.clock, 0, 0, 3),
            (self.tr("Due target"), self.due, 0, 3, 1),
            (self.tr("Reached"), self.reached, 2, 0, 1),
            (self.tr("Errors"), self.errors, 2, 1, 1),
            (self.tr("Pen lifts"), self.lifts, 2, 2, 1),
            (self.tr("Prompts due"), self.prompts, 2, 3, 1),
        ):
            grid.addWidget(label(text, "muted", wrap=False), at, place, 1, span)
            grid.addWidget(value, at + 1, place, 1, span)
            grid.setColumnStretch(place, 1)
        grid.setColumnMinimumWidth(3, 118)
        self.setLayout(column(grid, self.pressure))

    def show_counts(self, counts: Counts | None, route_length: int, time: str = "", due: str = "") -> None:
        counts = counts or Counts(None, None, None, None, None)
        self.clock.setText(time or NOTHING)
        self.due.setText(due or NOTHING)
        self.reached.setText(
            NOTHING if counts.targets_reached is None else f"{counts.targets_reached} / {route_length}"
        )
        for field, count in (
            (self.errors, counts.errors),
            (self.lifts, counts.pen_lifts),
            (self.prompts, counts.prompts_due),
        ):
            field.setText(NOTHING if count is None else str(count))
