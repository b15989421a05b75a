"""A visit's screen: the class probabilities, and the model that gave them."""

from PySide6.QtWidgets import QGridLayout, QWidget

from trailpen.analysis.screen.case import LABELS
from trailpen.app.gui.widgets import STRETCH, bar, column, label, row
from trailpen.app.operations.results import NOTICE, Screen, VisitResult


class ScreenPanel(QWidget):
    def __init__(self, result: VisitResult) -> None:
        super().__init__()
        screen = result.screen
        heading = row(
            label(self.tr("Screen") if screen else self.tr("No screen"), "heading", wrap=False), STRETCH
        )
        if screen and screen.card.simulated:
            heading.addWidget(
                label(self.tr("Model trained on simulated people: no evidence"), "badge", wrap=False)
            )
        if screen:
            body = row(self._bars(screen), label(self._about(screen)))
            body.setSpacing(24)
            for side in range(2):
                body.setStretch(side, 1)
        else:
            body = row(label(result.why_no_screen or ""))
        self.setLayout(column(heading, body, label(NOTICE, "muted")))

    def _bars(self, screen: Screen) -> QGridLayout:
        grid = QGridLayout()
        for at, (name, probability) in enumerate(screen.probabilities.items()):
            share = bar(LABELS[name])
            share.setValue(round(100 * probability))
            role = "strong" if probability == max(screen.probabilities.values()) else ""
            grid.addWidget(label(LABELS[name], role, wrap=False), at, 0)
            grid.addWidget(share, at, 1)
            grid.addWidget(label(f"{probability:.0%}", role, wrap=False), at, 2)
        return grid

    def _about(self, screen: Screen) -> str:
        mix = ", ".join(f"{LABELS[name]} {count}" for name, count in screen.card.people.items())
        about = self.tr(
            "A random forest's probabilities. They reflect the mix of people it was trained on: {}."
        )
        held_out = self.tr(
            " This visit was among them, so the forest shown is one that left this person out."
        )
        return about.format(mix) + (held_out if screen.held_out else "")
