"""What an examiner types during a visit: notes, and stopwatch scores."""

from collections.abc import Callable

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QLineEdit, QWidget

from trailpen.analysis.trail.score import Counts
from trailpen.analysis.trail.typed_times import parse_seconds
from trailpen.app.errors import InputError
from trailpen.app.gui.corrections.reason import reason_field
from trailpen.app.gui.dialog import Dialog, form
from trailpen.app.gui.widgets import choice, label
from trailpen.app.recording.desk import Desk
from trailpen.app.study.blocks import StopReason
from trailpen.app.study.history import because
from trailpen.app.study.visits import CONDITIONS, MAX_NOTE_LENGTH, Visit


def reason_texts(owner: QObject) -> dict[StopReason, str]:
    return {
        "time": owner.tr("Out of time"),
        "cognitive": owner.tr("Could not do it"),
        "physical": owner.tr("Physical problem"),
        "refused": owner.tr("Refused"),
        "equipment": owner.tr("Equipment failed"),
    }


class NotesDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        visit: Visit | None,
        save: Callable[[dict[str, bool], str], None],
        asks_why: bool = False,
    ) -> None:
        """With `asks_why`, changing what was noted before needs a reason."""
        super().__init__(parent, parent.tr("Notes on this visit"))
        self._save = save
        answers = {
            None: self.tr("No"),
            False: self.tr("Yes, but it did not limit the test"),
            True: self.tr("Limited the test"),
        }
        self.conditions = {
            name: choice(answers, value=visit.conditions.get(name) if visit else None) for name in CONDITIONS
        }
        self.note = QLineEdit(visit.note if visit else "", maxLength=MAX_NOTE_LENGTH)
        rows: list[tuple[str, QWidget]] = [
            (CONDITIONS[name].capitalize(), box) for name, box in self.conditions.items()
        ]
        keys = label(self.tr("Tab moves on, and the arrow keys choose."), "muted")
        rows.append((self.tr("Anything else"), self.note))
        self._asks_why = bool(asks_why and visit and (visit.note or visit.conditions))
        self.reason = reason_field(self)
        if self._asks_why:
            rows.append((self.tr("Reason for a change"), self.reason))
        self.arrange(form(*rows), keys, action=self.tr("Save"))

    def apply(self) -> None:
        answers = {name: box.currentData() for name, box in self.conditions.items()}
        conditions = {name: limited for name, limited in answers.items() if limited is not None}
        with because(self.reason.text(), needs_reason=self._asks_why):
            self._save(conditions, self.note.text())


class StopwatchDialog(Dialog):
    def __init__(self, parent: QWidget, desk: Desk) -> None:
        super().__init__(parent, parent.tr("Stopwatch scores for {}").format(desk.sheet.title), 460)
        self._desk = desk
        self.time = QLineEdit(placeholderText=self.tr("83.5, or 1:23"))
        self.reason = choice({None: self.tr("It was finished"), **reason_texts(self)})
        self.reached, self.errors, self.lifts, self.prompts = (
            QLineEdit(placeholderText=self.tr("Not noted")) for _ in range(4)
        )
        self.reason.currentIndexChanged.connect(self._follow_reason)
        fields = form(
            (self.tr("&Time"), self.time),
            (self.tr("&Stopped"), self.reason),
            (self.tr("Targets &reached"), self.reached),
            (self.tr("&Errors"), self.errors),
            (self.tr("Pen &lifts"), self.lifts),
            (self.tr("&Prompts"), self.prompts),
        )
        self.arrange(fields, action=self.tr("Save"))
        self._follow_reason()

    def apply(self) -> None:
        reason, texts = (
            self.reason.currentData(),
            [f.text().strip() for f in (self.reached, self.errors, self.lifts, self.prompts)],
        )
        if not all(text.isdecimal() and len(text) < 5 for text in texts if text):
            raise InputError(self.tr("Counts must be whole numbers. Leave empty what was not noted."))
        time_s = None if reason else parse_seconds(self.time.text())
        self._desk.type_scores(Counts(time_s, *(int(text) if text else None for text in texts)), reason)

    def _follow_reason(self) -> None:
        self.time.setEnabled(not self.reason.currentData())
        self.reached.setEnabled(bool(self.reason.currentData()))
