"""Filing under the right person: moving one visit, or joining two records."""

from PySide6.QtWidgets import QLineEdit, QWidget

from trailpen.app.gui.corrections.reason import reason_field
from trailpen.app.gui.dialog import Dialog, form
from trailpen.app.gui.widgets import label
from trailpen.app.operations.finding import known_participant
from trailpen.app.study.history import because, required_reason
from trailpen.app.study.joining import join_participants
from trailpen.app.study.participants import Participant, find_participant
from trailpen.app.study.study import Study
from trailpen.app.study.visits import MOVING_ADVICE, Visit, move_visit


class _OtherPersonDialog(Dialog):
    """Asks for another participant's ID, shows who that is, and asks why."""

    def __init__(self, parent: QWidget, study: Study, title: str, advice: str, action: str) -> None:
        super().__init__(parent, title)
        self._study = study
        self.code, self.who, self.reason = QLineEdit(), label(role="strong"), reason_field(self)
        self.code.textChanged.connect(self._show_who)
        fields = form((self.tr("To the &ID"), self.code), ("", self.who), (self.tr("&Reason"), self.reason))
        self.arrange(fields, label(advice, "muted"), action=action)

    @property
    def other(self) -> Participant:
        return known_participant(self._study, self.code.text())

    def _show_who(self, code: str) -> None:
        participant = find_participant(self._study, code)
        self.who.setText(participant.description if participant else "")


class MoveDialog(_OtherPersonDialog):
    def __init__(self, parent: QWidget, study: Study, visit: Visit) -> None:
        title = parent.tr("Move the visit of {}").format(visit.when)
        super().__init__(parent, study, title, MOVING_ADVICE, parent.tr("Move"))
        self._visit = visit

    def apply(self) -> None:
        owner = self.other
        with because(required_reason(self.reason.text())):
            move_visit(self._study, self._visit.id, owner.id)


class JoinDialog(_OtherPersonDialog):
    def __init__(self, parent: QWidget, study: Study, participant: Participant) -> None:
        title = parent.tr("Join {} to another record").format(participant.description)
        advice = parent.tr(
            "For one person who was registered twice. Their visits and history go to the other record, and "
            "the ID {} is given up. Where the details differ, you then choose. A join cannot be undone."
        )
        super().__init__(parent, study, title, advice.format(participant.code), parent.tr("Join"))
        self._participant = participant
        self.kept: Participant

    def apply(self) -> None:
        self.kept = self.other
        join_participants(self._study, self._participant, self.kept, self.reason.text())
