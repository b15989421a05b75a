"""The review of one block: its replay, its events, and the corrections."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractItemView, QGridLayout, QHeaderView, QLineEdit, QWidget

from trailpen.analysis.findings import NOTHING
from trailpen.app.errors import USER_ERRORS, InputError
from trailpen.app.gui.desk.dialogs import reason_texts
from trailpen.app.gui.dialog import Dialog, Question, form
from trailpen.app.gui.review.doubt_panel import DoubtPanel
from trailpen.app.gui.review.player import Player
from trailpen.app.gui.widgets import button, choice, column, fill, label, table
from trailpen.app.operations.doubts import counts_text
from trailpen.app.operations.reviews import Reviewing
from trailpen.app.study.blocks import Block
from trailpen.app.study.study import Study

_NUDGE_S = 0.1
_CHOOSING_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Space)


class ReviewDialog(Dialog):
    """Its keys work wherever the focus is, except that the field for the reason keeps those that type."""

    def __init__(self, parent: QWidget, study: Study, block: Block) -> None:
        super().__init__(parent, parent.tr("Review: {}").format(block.sheet.title))
        self.draft = draft = Reviewing(study, block)
        self.player = player = Player(draft)
        self.events = table([self.tr("Time (s)"), self.tr("Event")])
        self.events.setAccessibleName(self.tr("Events"))
        self.events.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        self.events.setMinimumHeight(48)
        self.events.verticalHeader().setDefaultSectionSize(22)
        self.events.itemSelectionChanged.connect(self._jump)
        self.counts, self.doubt = label(), DoubtPanel(self._settle)
        edits: dict[str, tuple[str, Callable[[], None]]] = {
            "X": (self.tr("Reject this event"), self._reject),
            "T": (self.tr("Target reached here"), lambda: draft.add_target(player.time_s)),
            "E": (self.tr("Sequencing error here"), lambda: draft.add_error(player.time_s, "sequencing")),
            "W": (self.tr("Set-shifting error here"), lambda: draft.add_error(player.time_s, "set-shifting")),
            "S": (self.tr("Start here"), lambda: draft.move_start(player.time_s)),
            "F": (self.tr("End here"), lambda: draft.move_end(player.time_s)),
            "Z": (self.tr("Undo"), draft.undo),
            "A": (self.tr("Back to automatic"), draft.restore_automatic),
        }
        self._keys: dict[int, Callable[[], None]] = {
            Qt.Key.Key_Space: player.toggle,
            Qt.Key.Key_Left: lambda: player.go_to(player.time_s - _NUDGE_S),
            Qt.Key.Key_Right: lambda: player.go_to(player.time_s + _NUDGE_S),
            Qt.Key.Key_Up: lambda: self._step(-1),
            Qt.Key.Key_Down: lambda: self._step(1),
            Qt.Key.Key_N: self._next_notable,
            Qt.Key.Key_1: lambda: self._settle(True),
            Qt.Key.Key_2: lambda: self._settle(False),
        }
        buttons = QGridLayout()
        buttons.setSpacing(6)
        for at, (key, (text, edit)) in enumerate(edits.items()):
            self._keys[ord(key)] = partial(self._edit, edit)
            buttons.addWidget(widget := button(f"{text} ({key})", self._keys[ord(key)]), *divmod(at, 2))
            widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            widget.setEnabled(draft.score is not None)
        self.stopped = choice({None: NOTHING, **reason_texts(self)}, value=draft.stop_reason)
        rulings = {
            None: self.tr("By the usual rules"),
            True: self.tr("Yes"),
            False: self.tr("No, set it aside"),
        }
        self.valid, self.reason = (
            choice(rulings, value=draft.valid),
            QLineEdit(placeholderText=self.tr("Needed for a correction by hand")),
        )
        fields = form(
            (self.tr("&Reason"), self.reason),
            (self.tr("St&opped"), self.stopped),
            (self.tr("&Counts"), self.valid),
        )
        hint = label(self.tr("↑ ↓ events    N next to check    ← → 0.1 s    Tab reason"), "muted")
        side = QWidget()
        side.setFixedWidth(470)
        side.setLayout(column(self.doubt, self.counts, self.events, hint, buttons, fields))
        self.arrange(side, action=self.tr("Save the review"), beside=player)
        self.resize(1200, 700)
        for child in (self, *self.findChildren(QWidget)):
            if child is not self.reason:
                child.installEventFilter(self)
        self._show_draft()
        self._go_to_doubt()
        self.events.setFocus()

    def apply(self) -> None:
        self._take_choices()
        if self.draft.doubts and (self.draft.score != self.draft.scored.score or not self.draft.is_changed):
            self._go_to_doubt()
            raise InputError(self.tr("A doubt is still open. Settle it with 1 or 2, or leave with Esc."))
        if self.draft.lacks_stop_reason:
            self.stopped.setFocus()
            raise InputError(self.tr("It is not completed. Choose why under Stopped, or set it aside."))
        self.reason.setFocus()
        self.draft.save(self.reason.text())

    def tell(self, problem: object) -> None:
        """The list of events makes the room, so that the dialog stays on a small screen."""
        self.problem.tell(problem)

    def reject(self) -> None:
        self._take_choices()
        if not self.draft.is_changed:
            super().reject()
            return
        text = self.tr("The changes to this score have not been saved.")
        Question(self, self.tr("Discard the review?"), text, self.tr("Discard")).then(partial(self.done, 0))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        is_plain = not event.modifiers() & (
            Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.ControlModifier
        )
        is_choosing = self.focusWidget() in (self.stopped, self.valid) and event.key() in _CHOOSING_KEYS
        if not is_plain or is_choosing or event.key() not in self._keys:
            return False
        self._keys[event.key()]()
        return True

    def _take_choices(self) -> None:
        self.draft.valid, self.draft.stop_reason = self.valid.currentData(), self.stopped.currentData()

    def _settle(self, is_first_reading: bool) -> None:
        if doubt := self.doubt.shown:
            self._edit(partial(self.draft.settle, doubt, is_first_reading))
            self._go_to_doubt()

    def _go_to_doubt(self) -> None:
        """The first that is still open."""
        rows = [at for at, event in enumerate(self._listed) if event.kind == "doubt"]
        if rows:
            self.events.selectRow(rows[0])
            self._jump()

    def _step(self, by: int) -> None:
        self.events.selectRow(min(max(self.events.currentRow() + by, 0), len(self._listed) - 1))

    def _edit(self, edit: Callable[[], None]) -> None:
        self._take_choices()
        try:
            edit()
        except USER_ERRORS as error:
            self.problem.tell(error)
        else:
            self.problem.tell(None)
            self._show_draft()

    def _reject(self) -> None:
        event = self._listed[self.events.currentRow()] if self.events.selectedItems() else None
        self.draft.reject(*((event.kind, event.number) if event else ("", 0)))

    def _jump(self) -> None:
        if not self.events.selectedItems():
            return
        event = self._listed[self.events.currentRow()]
        if event.kind == "doubt":
            self.doubt.show_doubt(self.draft, event.number - 1)
            self.player.show_doubt(self.draft.doubts[event.number - 1])
        else:
            self.player.go_to(event.time_s)

    def _next_notable(self) -> None:
        notable = [
            at
            for at, event in enumerate(self._listed)
            if event.kind in ("doubt", "error", "lift", "prompt due")
        ]
        if notable:
            self.events.selectRow(next((at for at in notable if at > self.events.currentRow()), notable[0]))

    def _show_draft(self) -> None:
        draft, time_s = self.draft, self.player.time_s
        self._listed = draft.events
        self.events.blockSignals(True)
        fill(self.events, [[f"{event.time_s:.2f}", event.text] for event in self._listed])
        if time_s < draft.length_s:
            self.events.selectRow(max(sum(event.time_s <= time_s for event in self._listed) - 1, 0))
        self.events.blockSignals(False)
        self.events.scrollTo(self.events.currentIndex(), QAbstractItemView.ScrollHint.PositionAtCenter)
        self.player.redraw()
        self.doubt.show_doubt(draft, 0)
        self.stopped.setCurrentIndex(max(self.stopped.findData(draft.stop_reason), 0))
        self.stopped.setEnabled(not (draft.score.completed if draft.score else draft.scored.completed))
        lines = (
            [self.tr("Automatic: {}").format(counts_text(draft.scored.automatic.counts))]
            if draft.scored.automatic
            else []
        )
        if draft.is_set_aside:
            lines.append(self.tr("Reviewed: set aside"))
        elif draft.score:
            lines.append(self.tr("Reviewed: {}").format(counts_text(draft.score.counts)))
        if last := draft.scored.block.review:
            lines.append(
                self.tr("Last reviewed by {} on {}. {}").format(
                    last.reviewer, last.reviewed_at[:10], last.reason[:120]
                )
            )
        self.counts.setText(
            "\n".join(lines) or self.tr("There is no scored trace. The block can only be set aside.")
        )
