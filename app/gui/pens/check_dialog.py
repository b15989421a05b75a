"""The device check."""

from PySide6.QtWidgets import QGridLayout, QWidget

from trailpen.app.gui.canvas import Canvas
from trailpen.app.gui.pens.pen_dialog import PenDialog
from trailpen.app.gui.pens.pressure import PressureBar
from trailpen.app.gui.widgets import STRETCH, column, key_button, label, row
from trailpen.app.recording.check import LEAST_RATE_HZ, DeviceCheck, Findings
from trailpen.app.recording.opening import PenChoice
from trailpen.app.recording.pens import Pen
from trailpen.app.recording.tracing import surface_mm
from trailpen.app.study.sheets import sheets_to_give
from trailpen.app.study.study import Study
from trailpen.app.study.tablets import save_threshold

#: What was checked, whether it is in order (None if unknown), and what was found.
_Line = tuple[str, bool | None, str]


class CheckDialog(PenDialog):
    def __init__(self, parent: QWidget, study: Study, pens: PenChoice) -> None:
        super().__init__(parent, parent.tr("Check the tablet"), study, pens, 1000)
        self._sheet = sheets_to_give(study)[-1]
        self.check: DeviceCheck | None = None
        self.findings: Findings | None = None
        self.advice, self._lines = label(role="lead"), QGridLayout()
        self._lines.setColumnStretch(2, 1)
        self._lines.setHorizontalSpacing(14)
        self.next_button = key_button("Space", "", self._advance, "primary")
        self.threshold_button = key_button("T", "", self._save_threshold)
        self.threshold_button.hide()
        keys = row(self.next_button, self.threshold_button, STRETCH)
        self.canvas, self.pressure = Canvas(), PressureBar()
        self.canvas.setMinimumWidth(420)
        pen_view = QWidget()
        pen_view.setLayout(column(self.canvas, self.pressure))
        self.advice.setMinimumWidth(520)
        self.arrange(self.advice, self._lines, STRETCH, keys, leave=self.tr("Close"), beside=pen_view)
        self.setMinimumHeight(400)
        self.open_pen(self._sheet)

    def opened(self, pen: Pen) -> None:
        self.check = DeviceCheck(pen, self._sheet)
        self.canvas.show_page(None, surface_mm(pen.setup))

    def listen(self) -> None:
        assert self.check
        if ink := self.check.poll():
            self.canvas.add_ink(ink)
            self.pressure.show_share(float(ink.pressure[-1]))
        if self.check.phase == 2:
            self.close_pen()
            self.pressure.show_share(0)
            self.findings = found = self.check.findings()
            self._show_lines(self._describe(found))
            threshold = found.threshold
            self.threshold_button.setVisible(threshold not in (None, self.check.pen.setup.threshold))
            self.threshold_button.setText(
                self.tr("Ignore pressure under {:.0%} (T)").format(threshold)
                if threshold
                else self.tr("Stop ignoring light pressure (T)")
            )

    def show_state(self) -> None:
        action = self.tr("Check again")
        if self.pen and self.check:
            hover = self.tr("Hold the tablet's pen just above the paper, without touching it.")
            draw = self.tr("Draw circles without stopping, from lightly to hard. Lift the pen once or twice.")
            text, action = (hover, draw)[self.check.phase], self.tr("Begin")
            if self.check.is_listening:
                text, action = (
                    self.tr("{}\n\n{:.0f} s to go").format(text, self.check.seconds_left),
                    self.tr("Done"),
                )
        elif self.is_listening:
            text = self.tr("Connecting to the tablet…")
        elif self.findings:
            text = (
                self.tr("The tablet is fit for testing.")
                if self.findings.ok
                else self.tr("The tablet needs attention.")
            )
        else:
            text = ""
        self.advice.setText(text)
        self.next_button.setText(self.tr("{} (Space)").format(action))

    def _advance(self) -> None:
        if self.pen and self.check:
            self.check.advance()
        elif not self.is_listening:
            self.findings = None
            self._show_lines([])
            self.threshold_button.hide()
            self.open_pen(self._sheet)

    def _save_threshold(self) -> None:
        if self.check and self.findings and self.findings.threshold is not None:
            save_threshold(self.study, self.check.pen.setup.device, self.findings.threshold)
            self.threshold_button.hide()
            self._show_lines(
                [
                    *self._describe(self.findings),
                    (self.tr("Threshold"), True, self.tr("Saved for this tablet.")),
                ]
            )

    def _show_lines(self, lines: list[_Line]) -> None:
        while item := self._lines.takeAt(0):
            if widget := item.widget():
                widget.deleteLater()
        verdicts = {
            True: (self.tr("OK"), "good"),
            False: (self.tr("Problem"), "bad"),
            None: (self.tr("Unknown"), "muted"),
        }
        for at, (name, verdict, text) in enumerate(lines):
            for place, widget in enumerate(
                (label(name, "strong", False), label(*verdicts[verdict], False), label(text))
            ):
                self._lines.addWidget(widget, at, place)

    def _describe(self, found: Findings) -> list[_Line]:
        if not found.touched:
            return [
                (
                    self.tr("Pen"),
                    False,
                    self.tr("No contact was felt. Use the tablet's own pen: a ballpoint records nothing."),
                )
            ]
        timing, rate_hz = found.timing, found.timing.rate_hz or 0
        rate = self.tr("{:.0f} samples a second; at least {} are needed.").format(rate_hz, LEAST_RATE_HZ)
        gaps = self.tr("About {} samples were lost. Try another port, with no hub.").format(
            timing.lost_samples
        )
        pressure = self.tr("This tablet has none, so pressure features will be missing.")
        if found.pressure:
            pressure = self.tr("From {:.0%} to {:.0%} of the pen's range.").format(*found.pressure)
        fit = {
            True: self.tr("The sheet fits the active area."),
            False: self.tr("The active area is smaller than the sheet. Use a larger tablet."),
            None: self.tr("This tablet's size is not known. Aligning it will tell."),
        }
        return [
            (self.tr("Rate"), found.is_fast_enough, rate),
            (
                self.tr("Gaps"),
                found.is_steady,
                self.tr("Samples lost: {}.").format(timing.lost_samples) if found.is_steady else gaps,
            ),
            (self.tr("Pressure"), True if found.pressure else None, pressure),
            (self.tr("Nib"), *self._nib(found)),
            (self.tr("Size"), found.sheet_fits, fit[found.sheet_fits]),
        ]

    def _nib(self, found: Findings) -> tuple[bool | None, str]:
        if found.worn_nib:
            return False, self.tr("The pen reads as pressed while it hovers. Replace its nib, or the pen.")
        if found.timing.pen_stuck:
            return False, self.tr(
                "The pen stays down after a lift, which joins strokes. Replace its nib, or the pen."
            )
        if not found.hovered:
            return None, self.tr("The pen was not seen while it hovered. Some tablets report contact only.")
        return True, self.tr("No contact while hovering.")
