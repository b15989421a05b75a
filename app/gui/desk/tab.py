"""The Test tab: it forwards the examiner's keys to a Desk, and keeps the view up with it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QDialog, QListWidget, QStackedLayout, QWidget

from trailpen.analysis.trail.trace import Trace
from trailpen.app.gui.desk.dialogs import NotesDialog, StopwatchDialog, reason_texts
from trailpen.app.gui.desk.keys import Key
from trailpen.app.gui.desk.view import DeskView
from trailpen.app.gui.pens.check_dialog import CheckDialog
from trailpen.app.gui.pens.guard import PointerGuard
from trailpen.app.gui.pens.picker import SourcePicker
from trailpen.app.gui.pens.sources import desktop_pen, mouse_pen
from trailpen.app.gui.review.dialog import ReviewDialog
from trailpen.app.gui.widgets import STRETCH, card, centred, column, key_button, label, row
from trailpen.app.recording.desk import Desk, Step
from trailpen.app.recording.opening import PenChoice
from trailpen.app.recording.pens import MOUSE, TABLETS
from trailpen.app.study.participants import Participant
from trailpen.app.study.study import Study
from trailpen.app.study.visits import Visit
from trailpen.drivers.discovery import DESKTOP

_FRAME_MS = 5


class DeskTab(QWidget):
    #: The visit, the step or the pen source has changed.
    changed = Signal()
    result_wanted = Signal(str)
    finished = Signal()

    def __init__(self, study: Study) -> None:
        super().__init__(focusPolicy=Qt.FocusPolicy.StrongFocus)
        self._study = study
        self.desk: Desk | None = None
        self._shown: object = None
        self.view, self.guard = DeskView(), PointerGuard(self)
        self.pens = PenChoice({DESKTOP: desktop_pen, MOUSE: lambda _: mouse_pen(self.view.canvas)})
        self.picker = SourcePicker(self.pens, study.is_demo)
        self.picker.changed.connect(self.changed)
        self.picker.changed.connect(lambda: self._act(lambda desk: None))
        self.picker.sources.activated.connect(lambda: self.setFocus())
        self._frames = QTimer(self, interval=_FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._frames.timeout.connect(self._frame)
        self.blocks = QListWidget()
        self.blocks.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.blocks.setFixedHeight(176)
        self.blocks.currentRowChanged.connect(lambda at: self._act(lambda desk: desk.go_to(at)))
        for key, step in (("PgUp", -1), ("PgDown", 1)):
            QShortcut(
                QKeySequence(key),
                self,
                lambda by=step: self._act(lambda desk: desk.go_to(desk.position + by)),
            )
        QShortcut(QKeySequence("S"), self.picker.sources, self._choose_source)
        self.check_button = key_button("C", self.tr("Check the tablet (C)"), self.check_tablet)
        self._guarded = label(
            self.tr("The mouse is off, so that the pen cannot click. Use the keys."), "badge"
        )
        self._blocks_area = QWidget()
        self._blocks_area.setLayout(
            column(label(self.tr("Blocks (Page Up, Page Down)"), "strong"), self.blocks)
        )
        self._pages = QStackedLayout()
        side = card(self._blocks_area, self.picker, self.check_button, STRETCH, self._guarded, width=270)
        self.setLayout(row(side, self._pages, margin=12))
        self._pages.addWidget(
            centred(
                label(self.tr("Choose someone under Participants, and start a new visit."), "lead", False)
            )
        )
        self._pages.addWidget(self.view)
        self._show_desk(None)

    def start_visit(self, participant: Participant, visit: Visit | None) -> None:
        self.view.beeps = self._study.settings.sound
        self._show_desk(Desk(self._study, self.pens, participant, visit))

    def advance(self) -> None:
        self._act(Desk.advance)

    def refresh(self) -> None:
        """A score may have been reviewed elsewhere."""
        self._redraw(reload=True)
        self.setFocus()

    @property
    def is_busy(self) -> bool:
        return self.desk is not None and self.desk.is_busy

    def free_the_mouse(self) -> None:
        self._guard(False)

    def check_tablet(self) -> None:
        self._ask(lambda: CheckDialog(self, self._study, self.pens))

    def shut_down(self) -> bool:
        """Ends any block. False if its samples could not be written yet."""
        if self.desk:
            self.desk.stop()
            if self.desk.recorder and not self.desk.recorder.wait(3):
                return False
        self._frames.stop()
        self.picker.shut_down()
        self.guard.switch(False)
        return True

    def _keys(self, desk: Desk, advance: str) -> list[Key]:
        def does(action: Callable[..., None], *values: object) -> Callable[[], None]:
            return partial(self._act, lambda desk: action(desk, *values))

        step, hidden = desk.step, self.view.hides_route
        keys = [Key("Space", advance, self.advance, True)] if advance else []
        hide = Key(
            "H", self.tr("Show the route") if hidden else self.tr("Hide the route"), self._toggle_route
        )
        if step is Step.CONFIRMING:
            return [*keys, Key("Esc", self.tr("No, go back"), self.finish), hide]
        if step is Step.ASKING_WHY:
            reasons = enumerate(reason_texts(self).items(), 1)
            keys = [Key(str(n), text, does(Desk.give_reason, why)) for n, (why, text) in reasons]
            back = Key("Esc", self.tr("Just go back"), does(Desk.go_to, desk.position))
            return [*keys, back] if desk.attempt.is_unbegun else keys
        if step is Step.RUNNING:
            keys += [
                Key("E", self.tr("I pointed out an error"), does(Desk.note, "pointed out")),
                Key("P", self.tr("I gave a prompt"), does(Desk.note, "prompted")),
                Key("L", self.tr("I warned of a lift"), does(Desk.note, "warned")),
                Key("M", self.tr("Move the due target on"), does(Desk.note, "moved on")),
                Key("Enter", self.tr("Finished: stop the clock"), does(Desk.finish)),
            ]
        if desk.is_busy:
            return [
                *keys,
                hide,
                Key("Esc", self.tr("Stop") if desk.recorder else self.tr("Go back"), does(Desk.stop)),
            ]
        finish = Key("F", self.tr("Finish the visit"), self.finish, not advance)
        if step is Step.READY:
            keys += [
                Key("A", self.tr("Align with four taps"), does(Desk.align)),
                Key("W", self.tr("Time it by hand"), does(Desk.use_stopwatch)),
                Key(
                    "T",
                    self.tr("Type stopwatch scores"),
                    partial(self._ask, lambda: StopwatchDialog(self, desk)),
                ),
            ]
        elif not desk.needs_repeat:
            keys.append(Key("R", self.tr("Repeat this sheet"), does(Desk.go_to, desk.position)))
        if desk.sheet.role in desk.attempts:
            review = partial(self._ask, lambda: ReviewDialog(self, self._study, desk.attempt.block))
            keys.append(Key("V", self.tr("Review the score"), review))
        keys += [
            Key(
                "N",
                self.tr("Notes on the visit"),
                partial(self._ask, lambda: NotesDialog(self, desk.visit, desk.set_notes)),
            ),
            hide,
        ]
        keys += [Key("O", self.tr("Open the result"), self._ask_result)] if desk.attempts else []
        keys += (
            [Key("Esc", self.tr("Use the mouse"), partial(self._guard, False))] if self.guard.is_on else []
        )
        return [finish, *keys] if finish.primary else [*keys, finish]

    def _act(self, action: Callable[[Desk], None]) -> None:
        if self.desk:
            action(self.desk)
            self._refresh(self.desk)

    def _ask(self, make: Callable[[], QDialog]) -> None:
        was_guarded = self.guard.is_on
        self._guard(False)
        dialog = make()
        dialog.finished.connect(self.refresh)
        dialog.finished.connect(lambda: self._guard(was_guarded))
        dialog.open()

    def _ask_result(self) -> None:
        self._guard(False)
        if self.desk and self.desk.visit:
            self.result_wanted.emit(self.desk.visit.id)

    def _choose_source(self) -> None:
        self._guard(False)
        self.picker.sources.showPopup()

    def _toggle_route(self) -> None:
        self.view.hides_route = not self.view.hides_route
        self._redraw()

    def finish(self) -> None:
        self._guard(False)
        self._show_desk(None)
        self.finished.emit()

    def _guard(self, on: bool) -> None:
        if on != self.guard.is_on:
            self.guard.switch(on)
            self._guarded.setVisible(on)
            self._redraw()

    def _show_desk(self, desk: Desk | None) -> None:
        self.desk = desk
        self._pages.setCurrentIndex(desk is not None)
        self._blocks_area.setVisible(desk is not None)
        self._guarded.setVisible(self.guard.is_on)
        self._redraw()
        self.changed.emit()

    def _redraw(self, reload: bool = False) -> None:
        self._shown = None
        self._act(Desk.reload if reload else lambda desk: None)

    def _frame(self) -> None:
        assert self.desk
        if pieces := self.desk.poll():
            self.view.show_ink(Trace.joined(pieces))
        self._refresh(self.desk)

    def _refresh(self, desk: Desk) -> None:
        """The guard stays on between blocks, since the patient still holds the pen."""
        is_stopwatch = desk.recorder is not None and desk.recorder.is_stopwatch
        if desk.is_busy and not self.guard.is_on and not is_stopwatch:
            self._guard(self.pens.name.partition(":")[0] in TABLETS)
        asked = desk.aligner and desk.aligner.due, desk.recorder and desk.recorder.lacks_signal
        state = (desk.position, desk.step, asked, desk.problem, self.pens.name)
        if state != self._shown:
            self._shown = state
            self.view.keys.show_keys(self._keys(desk, self.view.show_step(desk).action))
            for control in (self.blocks, self.picker.sources, self.check_button):
                control.setEnabled(desk.step in (Step.CONFIRMING, Step.READY, Step.ENDED))
            self._list_blocks(desk)
            (self._frames.start if desk.is_busy else self._frames.stop)()
            self.changed.emit()
        if desk.recorder:
            self.view.show_live(desk, desk.recorder)

    def _list_blocks(self, desk: Desk) -> None:
        self.blocks.blockSignals(True)
        self.blocks.clear()
        for number, sheet in enumerate(desk.sheets, 1):
            if desk.recorder and sheet == desk.sheet:
                state = self.tr("recording")
            elif counted := desk.counted(sheet):
                state = self.view.guidance.outcome(counted)
            else:
                state = self.tr("no valid attempt") if sheet.role in desk.attempts else self.tr("to do")
            self.blocks.addItem(f"{number}.  {sheet.title}\n     {state}")
        self.blocks.setCurrentRow(desk.position)
        self.blocks.blockSignals(False)
