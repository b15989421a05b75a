"""Choosing where the pen's samples come from. Tablets come and go in the list as they are plugged in."""

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QComboBox, QFileDialog, QWidget

from trailpen.analysis.screen.case import LABELS
from trailpen.app.errors import InputError
from trailpen.app.gui.dialog import Dialog, form
from trailpen.app.gui.remembered import remembered
from trailpen.app.gui.widgets import choice, column, label, row, selectable
from trailpen.app.recording.opening import PenChoice
from trailpen.app.recording.pens import MOUSE
from trailpen.drivers.discovery import DESKTOP, Tablet, TabletFinder, serial_ports
from trailpen.drivers.serial.startup import PROTOCOLS

_SPEEDS = (1, 2, 5, 10, 20, 50)
_LOOK_MS, _WAIT_MS = 1500, 20
_ASK = "ask:"


class SourcePicker(QWidget):
    """Simulated people are offered in the demo study only, so that none is filed under a real patient.

    A mouse, or the desktop where no tablet was found, is never chosen unasked.
    """

    changed = Signal()

    def __init__(self, pens: PenChoice, is_demo: bool) -> None:
        super().__init__()
        self.pens, self._is_demo = pens, is_demo
        self._settings = remembered()
        self._tablets: list[Tablet] = []
        #: The name of the chosen tablet, by which it is found again after replugging.
        self._tablet_name: str | None = None
        self._others: dict[str, str] = {}
        self.sources = QComboBox(placeholderText=self.tr("No tablet found"))
        self.sources.setAccessibleName(self.tr("Pen source"))
        self.sources.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.sources.view().setMinimumWidth(330)
        self.sources.activated.connect(self._picked)
        self.speeds = choice(
            {float(speed): f"{speed} \N{MULTIPLICATION SIGN}" for speed in _SPEEDS}, self.tr("Replay speed")
        )
        self.speeds.activated.connect(lambda: self.set_speed(self.speeds.currentData()))
        self._speed_row = QWidget()
        self._speed_row.setLayout(row(label(self.tr("Replay speed")), self.speeds))
        self.advice = selectable(label(role="muted"))
        self.setLayout(
            column(label(self.tr("Pen source (S)"), "strong"), self.sources, self.advice, self._speed_row)
        )
        self._finder, self._thread = TabletFinder(), ThreadPoolExecutor(1, "finding tablets")
        self._looking: Future[list[Tablet]] | None = None
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._look)
        if last := str(self._settings.value("pen/source", "")):
            self._others[last] = str(self._settings.value("pen/text", last))
            pens.name = last
        self._list()
        self._look()

    def set_speed(self, speed: float) -> None:
        self.pens.speed = speed
        if self.speeds.findData(float(speed)) < 0:
            self.speeds.addItem(f"{speed:g} \N{MULTIPLICATION SIGN}", float(speed))
        self.speeds.setCurrentIndex(self.speeds.findData(float(speed)))

    def choose(self, source: str, text: str = "") -> None:
        """A source that cannot be discovered is remembered for the next start."""
        self.pens.name = source
        self._tablet_name = next((tablet.name for tablet in self._tablets if tablet.source == source), None)
        if self.sources.findData(source) < 0:
            self._others[source] = text or source
        lasting = source.startswith(("serial:", "pendo:")) or source == DESKTOP
        if lasting or self._tablet_name:
            self._settings.setValue("pen/source", source if lasting else "")
            self._settings.setValue("pen/text", self._others.get(source, ""))
        self._list()

    def shut_down(self) -> None:
        self._timer.stop()
        self._thread.shutdown()

    def _look(self) -> None:
        """Not while a pen is in use, when the list is disabled."""
        looking = self._looking
        if looking and looking.done():
            self._looking = None
            self._timer.start(_LOOK_MS)
            if (tablets := looking.result()) != self._tablets:
                self._found(tablets)
            return
        if not looking and self.sources.isEnabled():
            self._looking = self._thread.submit(self._finder.find)
        self._timer.start(_WAIT_MS if self._looking else _LOOK_MS)

    def _found(self, tablets: list[Tablet]) -> None:
        self._tablets, usable = tablets, [tablet for tablet in tablets if not tablet.problem]
        if self._tablet_name or not self.pens.name:
            same = [t for t in usable if t.name == self._tablet_name]
            kept = [t for t in same if t.source == self.pens.name] or same or usable
            self.pens.name, self._tablet_name = (
                (kept[0].source, kept[0].name) if kept else ("", self._tablet_name)
            )
        self._list()

    def _list(self) -> None:
        entries = {
            tablet.source: tablet.name for tablet in self._tablets if not tablet.problem
        } | self._others
        if self._is_demo:
            entries |= {
                f"simulate:{name}": self.tr("Simulated: {}").format(text) for name, text in LABELS.items()
            }
        entries |= {
            DESKTOP: self.tr("Any pen, through the desktop"),
            f"{_ASK}serial": self.tr("Serial tablet…"),
            f"{_ASK}pendo": self.tr("PendoTech pad, with its maker's library…"),
            f"{_ASK}replay": self.tr("Replay a file…"),
            MOUSE: self.tr("Mouse (training only)"),
        }
        self.sources.clear()
        for source, text in entries.items():
            self.sources.addItem(text, source)
        self.sources.setCurrentIndex(self.sources.findData(self.pens.name))
        problems = "\n".join(dict.fromkeys(tablet.problem for tablet in self._tablets if tablet.problem))
        gone = self.tr("{} is unplugged.").format(self._tablet_name) if self._tablet_name else ""
        self.advice.setText(problems or ("" if self.pens.name else gone or self.tr("Plug in a pen tablet.")))
        self.advice.setVisible(bool(self.advice.text()))
        self._speed_row.setVisible(self.pens.name.startswith(("replay:", "simulate:")))
        self.changed.emit()

    def _picked(self) -> None:
        source = self.sources.currentData()
        if not source.startswith(_ASK):
            self.choose(source)
            return
        self._list()
        if source == f"{_ASK}serial":
            SerialDialog(self).open()
        elif source == f"{_ASK}pendo":
            self._ask_file(
                "pendo", self.tr("PendoTech: {}"), self.tr("The maker's library (*.dll *.so *.dylib)")
            )
        else:
            self._ask_file(
                "replay", self.tr("Replay: {}"), self.tr("Traces and tablet recordings (*.csv *.hid)")
            )

    def _ask_file(self, kind: str, text: str, files: str) -> None:
        if file := QFileDialog.getOpenFileName(self, self.tr("Choose the file"), "", files)[0]:
            self.choose(f"{kind}:{file}", text.format(Path(file).name))


class SerialDialog(Dialog):
    def __init__(self, picker: SourcePicker) -> None:
        super().__init__(picker, picker.tr("Serial tablet"), 420)
        self._picker = picker
        self.protocol = choice({key: protocol.name for key, protocol in PROTOCOLS.items()})
        self.port = QComboBox(editable=True)
        self.port.addItems([port for port, _ in serial_ports()])
        self.arrange(
            form((self.tr("&Protocol"), self.protocol), (self.tr("P&ort"), self.port)), action=self.tr("Use")
        )

    def apply(self) -> None:
        if not (port := self.port.currentText().strip()):
            raise InputError(self.tr("Type the port, such as COM3 or /dev/ttyUSB0."))
        self._picker.choose(
            f"serial:{self.protocol.currentData()}:{port}", f"{self.protocol.currentText()}, {port}"
        )
