"""The Test tab: it shows a Desk, and forwards keys to it."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QFileDialog, QListWidget, QPushButton, QStackedLayout, QWidget

from trailpen.analysis.trail.sheet import SHAPE_TRAIL, built_in_sheet
from trailpen.analysis.trail.trace import Trace
from trailpen.app.files.disk import write_whole
from trailpen.app.gui.canvas import Canvas
from trailpen.app.gui.guidance import Guidance
from trailpen.app.gui.pointer_guard import PointerGuard
from trailpen.app.gui.score_panel import ScorePanel
from trailpen.app.gui.source_picker import SourcePicker
from trailpen.app.gui.widgets import STRETCH, Problem, button, card, centred, column, label, row
from trailpen.app.recording.desk import Desk, Step
from trailpen.app.recording.tracing import surface_mm
from trailpen.app.render.pdf import sheets_pdf

_FRAME_MS = 10


class DeskTab(QWidget):
    #: The step, the sheet or the pen source has changed.
    changed = Signal()
    result_wanted = Signal(str)

    def __init__(self, is_demo: bool) -> None:
        super().__init__()
        self.desk: Desk | None = None
        self._shown: object = None
        self._guidance, self.guard = Guidance(self), PointerGuard(self)
        self._frames = QTimer(self, interval=_FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._frames.timeout.connect(self._frame)
        self.canvas, self.scores, self.picker = Canvas(), ScorePanel(), SourcePicker(is_demo)
        self.picker.changed.connect(self._apply_source)
        self.blocks = QListWidget()
        self.blocks.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.blocks.setFixedHeight(176)
        self.blocks.currentRowChanged.connect(lambda at: self._act(lambda desk: desk.go_to(at)))
        self.heading, self.advice, self.problem = label(role="heading"), label(role="lead"), Problem()

        self.advance_button = self._key("Space", "", Desk.advance, "primary")
        self.result_button = self._key(
            "Return", self.tr("Show the result (Enter)"), self._ask_result, "primary"
        )
        self.stop_button = self._key("Esc", self.tr("Stop (Esc)"), Desk.stop)
        self.repeat_button = self._key("R", self.tr("Repeat (R)"), lambda desk: desk.go_to(desk.position))
        self.align_button = self._key("A", self.tr("Align the tablet (A)"), Desk.align)
        self._shortcut("Enter", self.result_button)
        self.print_button = button(self.tr("Save sheets to print…"), self._save_sheets)
        for key, step in (("PgUp", -1), ("PgDown", 1)):
            QShortcut(
                QKeySequence(key),
                self,
                lambda by=step: self._act(lambda desk: desk.go_to(desk.position + by)),
            )

        blocks = column(label(self.tr("Blocks (Page Up, Page Down)"), "strong"), self.blocks)
        keys = row(self.advance_button, self.result_button, self.repeat_button, self.stop_button)
        guide = card(self.heading, self.advice, self.problem, STRETCH, keys, width=440)
        self._work = QWidget(focusPolicy=Qt.FocusPolicy.StrongFocus)
        self._work.setLayout(row(self.canvas, column(card(self.scores, width=440), guide)))
        self._blocks_area = QWidget()
        self._blocks_area.setLayout(blocks)
        self._empty = centred(
            label(self.tr("Choose someone under Participants, and start a new visit."), "lead", False)
        )
        self._pages = QStackedLayout()
        side = card(self._blocks_area, self.picker, self.align_button, STRETCH, self.print_button, width=270)
        self.setLayout(row(side, self._pages, margin=12))
        self._pages.addWidget(self._empty)
        self._pages.addWidget(self._work)
        self._blocks_area.hide()
        self.align_button.setEnabled(False)
        self.setFocusProxy(self._work)

    def show_desk(self, desk: Desk) -> None:
        self.desk = desk
        self._pages.setCurrentWidget(self._work)
        self._blocks_area.show()
        self._apply_source()
        self._refresh(desk)

    def advance(self) -> None:
        self._act(Desk.advance)

    def shut_down(self) -> bool:
        """Ends any block. False if its samples could not be written yet."""
        if self.desk:
            self.desk.stop()
            if self.desk.recorder and not self.desk.recorder.wait(3):
                return False
        self._frames.stop()
        self.guard.switch(False)
        return True

    def _key(self, key: str, text: str, action: Callable[[Desk], None], role: str = "") -> QPushButton:
        widget = button(text, lambda: self._act(action), role)
        widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._shortcut(key, widget)
        return widget

    def _shortcut(self, key: str, widget: QPushButton) -> None:
        """It works while the button is on show, and does not repeat when held."""
        QShortcut(QKeySequence(key), widget, widget.click).setAutoRepeat(False)

    def _act(self, action: Callable[[Desk], None]) -> None:
        if self.desk:
            action(self.desk)
            self._refresh(self.desk)

    def _ask_result(self, desk: Desk) -> None:
        if desk.visit:
            self.result_wanted.emit(desk.visit.id)

    def _apply_source(self) -> None:
        if self.desk:
            self.desk.source_name, self.desk.speed = self.picker.source_name, self.picker.speed
        self.changed.emit()

    def _frame(self) -> None:
        assert self.desk
        if pieces := self.desk.poll():
            self.canvas.add_ink(ink := Trace.joined(pieces))
            self.scores.pressure.setValue(round(100 * ink.pressure[-1]))
        self._refresh(self.desk)

    def _refresh(self, desk: Desk) -> None:
        step = desk.step
        state = (desk, desk.position, step, desk.aligner and desk.aligner.taps, desk.problem)
        if state != self._shown:
            self._shown = state
            self._show_step(desk, step)
        if desk.recorder:
            self.canvas.show_score(desk.recorder.score, live=True)
            self.scores.show_score(desk.sheet, desk.recorder.score, live=True)

    def _show_step(self, desk: Desk, step: Step) -> None:
        advice, idle = self._guidance.advice(desk), not desk.is_busy
        self.heading.setText(advice.heading)
        self.advice.setText(advice.text)
        self.problem.tell(desk.problem)
        self.advance_button.setText(self.tr("{} (Space)").format(advice.action))
        self.advance_button.setVisible(bool(advice.action))
        self.result_button.setVisible(step is Step.ENDED and desk.is_last)
        self.repeat_button.setVisible(step is Step.ENDED)
        self.stop_button.setVisible(not idle)
        for control in (self.blocks, self.picker.choices, self.align_button, self.print_button):
            control.setEnabled(idle)
        self._list_blocks(desk)
        self._show_page(desk, step)
        self.guard.switch(not idle and desk.source_name.startswith("hid:"))
        (self._frames.stop if idle else self._frames.start)()
        self.changed.emit()

    def _show_page(self, desk: Desk, step: Step) -> None:
        sheet, attempt = desk.sheet, desk.attempts[desk.sheet] if step is Step.ENDED else None
        if attempt:
            self.canvas.show_block(attempt)
        elif not desk.recorder:
            self.canvas.show_page(sheet, sheet.page_mm)
            self.canvas.show_mark(desk.aligner.taps if desk.aligner else None)
        elif desk.recorder.pen.setup.alignment is None and not self.canvas.has_ink:
            self.canvas.show_page(None, surface_mm(desk.recorder.pen.setup))
        self.scores.show_score(sheet, attempt.score if attempt else None, live=False)

    def _list_blocks(self, desk: Desk) -> None:
        self.blocks.blockSignals(True)
        self.blocks.clear()
        for number, sheet in enumerate(desk.sheets, 1):
            state = (
                self._guidance.outcome(desk.attempts[sheet]) if sheet in desk.attempts else self.tr("to do")
            )
            if desk.recorder and sheet == desk.sheet:
                state = self.tr("recording")
            self.blocks.addItem(f"{number}.  {sheet.title}\n     {state}")
        self.blocks.setCurrentRow(desk.position)
        self.blocks.blockSignals(False)

    def _save_sheets(self) -> None:
        title = self.tr("Save the sheets, then print them on A4 at actual size")
        if file := QFileDialog.getSaveFileName(self, title, "trailpen-sheets.pdf", "PDF (*.pdf)")[0]:
            write_whole(Path(file), sheets_pdf([built_in_sheet(name) for name in SHAPE_TRAIL]), replace=True)
