"""Moving a visit that was filed under the wrong person."""

from PySide6.QtWidgets import QLineEdit, QWidget

from trailpen.app.gui.dialog import Dialog, form
from trailpen.app.gui.widgets import label
from trailpen.app.operations.finding import known_participant
from trailpen.app.study.participants import find_participant
from trailpen.app.study.study import Study
from trailpen.app.study.visits import Visit, move_visit


class MoveDialog(Dialog):
    def __init__(self, parent: QWidget, study: Study, visit: Visit) -> None:
        super().__init__(parent, parent.tr("Move the visit of {}").format(visit.when))
        self._study, self._visit = study, visit
        self.code, self.who = QLineEdit(), label(role="strong")
        self.code.textChanged.connect(self._show_who)
        advice = label(
            self.tr(
                "Its blocks, notes and scores move with it. Its diagnosis, group, APOE and medications are "
                "cleared."
            ),
            "muted",
        )
        self.arrange(form((self.tr("To the &ID"), self.code), ("", self.who)), advice, action=self.tr("Move"))

    def apply(self) -> None:
        move_visit(self._study, self._visit.id, known_participant(self._study, self.code.text()).id)

    def _show_who(self, code: str) -> None:
        participant = find_participant(self._study, code)
        self.who.setText(participant.description if participant else "")
