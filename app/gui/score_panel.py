"""The clock and the counts of the block in hand."""

from PySide6.QtWidgets import QGridLayout, QWidget

from trailpen.analysis.trail.scoring import Score
from trailpen.analysis.trail.sheet import Sheet
from trailpen.app.gui.widgets import bar, column, label, row

NOTHING = "\N{EN DASH}"


class ScorePanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.clock, self.due = label(role="clock", wrap=False), label(role="count", wrap=False)
        self.reached, self.errors, self.lifts, self.prompts = (
            label(role="count", wrap=False) for _ in range(4)
        )
        self.pressure = bar(self.tr("Pen pressure"))
        grid = QGridLayout()
        grid.setVerticalSpacing(2)
        for text, value, at, place, span in (
            (self.tr("Time"), self.clock, 0, 0, 2),
            (self.tr("Due target"), self.due, 0, 2, 2),
            (self.tr("Reached"), self.reached, 2, 0, 1),
            (self.tr("Errors"), self.errors, 2, 1, 1),
            (self.tr("Pen lifts"), self.lifts, 2, 2, 1),
            (self.tr("Prompts due"), self.prompts, 2, 3, 1),
        ):
            grid.addWidget(label(text, "muted", wrap=False), at, place, 1, span)
            grid.addWidget(value, at + 1, place, 1, span)
            grid.setColumnStretch(place, 1)
        self.setLayout(column(grid, row(label(self.tr("Pressure"), "muted", wrap=False), self.pressure)))

    def show_score(self, sheet: Sheet, score: Score | None, live: bool) -> None:
        reached = len(score.reached) if score else 0
        shapes = {"circle": self.tr("{} in a circle"), "square": self.tr("{} in a square")}
        due = sheet.route[reached] if score and live and not score.completed else None
        self.clock.setText(self.tr("{:.1f} s").format(score.elapsed_s) if score else NOTHING)
        self.due.setText(shapes[due.shape].format(due.label) if due else NOTHING)
        self.reached.setText(f"{reached} / {len(sheet.route)}" if score else NOTHING)
        self.errors.setText(str(len(score.mistakes)) if score else NOTHING)
        self.lifts.setText(str(score.pen_lifts) if score else NOTHING)
        self.prompts.setText(str(score.prompts_due) if score else NOTHING)
        if not live:
            self.pressure.setValue(0)
