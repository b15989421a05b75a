"""The review of one block: its replay, its events, and the corrections."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractItemView, QGridLayout, QHeaderView, QLineEdit, QWidget

from trailpen.analysis.findings import NOTHING
from trailpen.analysis.trail.score import Counts
from trailpen.app.errors import USER_ERRORS
from trailpen.app.gui.desk.dialogs import reason_texts
from trailpen.app.gui.dialog import Dialog, form
from trailpen.app.gui.review.player import Player
from trailpen.app.gui.widgets import button, choice, column, fill, label, table
from trailpen.app.operations.reviews import Reviewing
from trailpen.app.study.blocks import Block
from trailpen.app.study.study import Study

_NUDGE_S = 0.1


class ReviewDialog(Dialog):
    """Its letter keys work while the list of events has the keyboard, so that a reason can still be typed."""

    def __init__(self, parent: QWidget, study: Study, block: Block) -> None:
        super().__init__(parent, parent.tr("Review: {}").format(block.sheet.title))
        self.draft = draft = Reviewing(study, block)
        self.player = player = Player(draft)
        self.events = table([self.tr("Time (s)"), self.tr("Event")])
        self.events.setAccessibleName(self.tr("Events"))
        self.events.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        self.events.verticalHeader().setDefaultSectionSize(22)
        self.events.itemSelectionChanged.connect(self._jump)
        self.events.installEventFilter(self)
        self.counts = label()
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
            Qt.Key.Key_N: self._next_notable,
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
            QLineEdit(placeholderText=self.tr("Needed for any change")),
        )
        fields = form(
            (self.tr("&Reason"), self.reason),
            (self.tr("St&opped"), self.stopped),
            (self.tr("&Counts"), self.valid),
        )
        hint = label(self.tr("↑ ↓ events    N next error or lift    ← → 0.1 s    Tab reason"), "muted")
        side = QWidget()
        side.setFixedWidth(470)
        side.setLayout(column(self.counts, self.events, hint, buttons, fields))
        self.arrange(side, action=self.tr("Save the review"), beside=player)
        self.resize(1200, 700)
        self._show_draft()
        self.events.setFocus()

    def apply(self) -> None:
        self.draft.valid, self.draft.stop_reason = self.valid.currentData(), self.stopped.currentData()
        self.reason.setFocus()
        self.draft.save(self.reason.text())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.KeyPress
            and event.key() in self._keys
        ):
            self._keys[event.key()]()
            return True
        return False

    def _edit(self, edit: Callable[[], None]) -> None:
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
        if self.events.selectedItems():
            self.player.go_to(self._listed[self.events.currentRow()].time_s)

    def _next_notable(self) -> None:
        notable = [
            at for at, event in enumerate(self._listed) if event.kind in ("error", "lift", "prompt due")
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
        self.player.go_to(time_s)
        self.stopped.setEnabled(not (draft.score.completed if draft.score else draft.scored.completed))
        lines = (
            [self.tr("Automatic: {}").format(self._text(draft.scored.automatic.counts))]
            if draft.scored.automatic
            else []
        )
        lines += [self.tr("Reviewed: {}").format(self._text(draft.score.counts))] if draft.score else []
        if last := draft.scored.block.review:
            lines.append(
                self.tr("Last reviewed by {} on {}. {}").format(
                    last.reviewer, last.reviewed_at[:10], last.reason[:120]
                )
            )
        self.counts.setText(
            "\n".join(lines) or self.tr("There is no scored trace. The block can only be set aside.")
        )

    def _text(self, counts: Counts) -> str:
        time = (
            self.tr("not finished")
            if counts.completion_s is None
            else self.tr("{:.1f} s").format(counts.completion_s)
        )
        return self.tr("{}; targets {}, errors {}, lifts {}").format(
            time, counts.targets_reached, counts.errors, counts.pen_lifts
        )
