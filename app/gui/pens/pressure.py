"""How hard the pen presses at this moment."""

import math

from PySide6.QtWidgets import QWidget

from trailpen.app.gui.widgets import bar, label, row


class PressureBar(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.bar = bar(self.tr("Pen pressure"))
        self.setLayout(row(label(self.tr("Pressure"), "muted", wrap=False), self.bar))

    def show_share(self, share: float) -> None:
        """On a tablet without pressure, contact fills the bar."""
        self.bar.setValue(100 if math.isnan(share) else round(100 * share))
