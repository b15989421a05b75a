"""Choosing where the pen's samples come from."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QFileDialog, QWidget

from trailpen.analysis.screen.case import LABELS
from trailpen.app.gui.widgets import button, column, label, row
from trailpen.drivers.hid.discovery import find_tablets

_SPEEDS = (1, 2, 5, 10, 20, 50)


class SourcePicker(QWidget):
    """Simulated people are offered in the demo study only, so that none is filed under a real patient."""

    changed = Signal()

    def __init__(self, is_demo: bool) -> None:
        super().__init__()
        self._is_demo = is_demo
        self.sources = QComboBox(placeholderText=self.tr("No tablet found"))
        self.sources.setAccessibleName(self.tr("Pen source"))
        self.sources.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.speeds = QComboBox()
        self.speeds.setAccessibleName(self.tr("Replay speed"))
        for speed in _SPEEDS:
            self.set_speed(speed)
        self.set_speed(1)
        self._speed_row = QWidget()
        self._speed_row.setLayout(row(label(self.tr("Replay speed")), self.speeds))
        self._advice = label(role="muted")
        self.choices = QWidget()
        buttons = row(button(self.tr("Look again"), self.look), button(self.tr("Replay…"), self._choose_file))
        self.choices.setLayout(column(self.sources, buttons))
        self.setLayout(
            column(label(self.tr("Pen source"), "strong"), self.choices, self._advice, self._speed_row)
        )
        self.sources.currentIndexChanged.connect(self._announce)
        self.speeds.currentIndexChanged.connect(self._announce)
        self.look()

    @property
    def source_name(self) -> str:
        return str(self.sources.currentData() or "")

    @property
    def speed(self) -> float:
        return float(self.speeds.currentData())

    def set_speed(self, speed: float) -> None:
        _select(self.speeds, f"{speed:g} \N{MULTIPLICATION SIGN}", float(speed))

    def choose(self, source_name: str, text: str = "") -> None:
        _select(self.sources, text or source_name, source_name)

    def look(self) -> None:
        """Lists the tablets afresh, and keeps to the chosen one if it is still there."""
        chosen, tablets = self.source_name, find_tablets()
        self.sources.clear()
        for tablet in tablets:
            if not tablet.problem:
                self.sources.addItem(tablet.name, f"hid:{tablet.path}")
        for profile, text in LABELS.items() if self._is_demo else ():
            self.sources.addItem(self.tr("Simulated: {}").format(text), f"simulate:{profile}")
        self.sources.setCurrentIndex(
            max(self.sources.findData(chosen) if chosen.startswith("hid:") else 0, 0)
        )
        problems = dict.fromkeys(tablet.problem for tablet in tablets if tablet.problem)
        plug_in = "" if self.sources.count() else self.tr("Plug in a pen tablet, then look again.")
        self._advice.setText("\n".join(problems) or plug_in)
        self._announce()

    def _choose_file(self) -> None:
        kinds = self.tr("Traces and tablet recordings (*.csv *.hid)")
        if file := QFileDialog.getOpenFileName(self, self.tr("Replay a file"), "", kinds)[0]:
            self.choose(f"replay:{file}", self.tr("Replay: {}").format(Path(file).name))

    def _announce(self) -> None:
        self._speed_row.setVisible(self.source_name.startswith(("replay:", "simulate:")))
        self._advice.setVisible(bool(self._advice.text()))
        self.changed.emit()


def _select(box: QComboBox, text: str, value: object) -> None:
    if box.findData(value) < 0:
        box.addItem(text, value)
    box.setCurrentIndex(box.findData(value))
