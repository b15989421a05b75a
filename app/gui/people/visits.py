"""A participant's visits, with the diagnosis at each."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from trailpen.analysis.screen.case import LABELS
from trailpen.app.gui.corrections.move_dialog import MoveDialog
from trailpen.app.gui.corrections.reason import ReasonDialog
from trailpen.app.gui.corrections.visit_dialog import VisitDialog
from trailpen.app.gui.desk.dialogs import NotesDialog
from trailpen.app.gui.dialog import Dialog
from trailpen.app.gui.people.assessment_dialog import AssessmentDialog
from trailpen.app.gui.widgets import STRETCH, button, choice, column, field, fill, label, row, shown_if, table
from trailpen.app.study.blocks import blocks_of
from trailpen.app.study.study import Study
from trailpen.app.study.visits import (
    Visit,
    check_unchanged,
    set_diagnosis,
    set_notes,
    visits_of,
    withdraw_visit,
    withdrawn_visits,
)


class VisitList(QWidget):
    """Newest first. Withdrawn visits come last, and can only be put back."""

    continue_wanted = Signal(Visit)
    result_wanted = Signal(str)

    def __init__(self, study: Study) -> None:
        super().__init__()
        self._study, self._participant_id = study, ""
        self._visits: list[Visit] = []
        self._withdrawn: list[Visit] = []
        self.table = table([self.tr("Date"), self.tr("Blocks"), self.tr("Diagnosis")])
        self.table.setAccessibleName(self.tr("Visits"))
        self.table.itemSelectionChanged.connect(self._show_selected)
        self.result_button = button(
            self.tr("Show &result"), lambda: self.result_wanted.emit(self._selected().id)
        )
        self.table.activated.connect(self.result_button.click)
        self.continue_button = button(
            self.tr("&Continue visit"), lambda: self.continue_wanted.emit(self._selected())
        )
        self.continue_button.setToolTip(self.tr("Only a visit of today can be continued."))
        self.diagnosis = choice({None: self.tr("None entered"), **LABELS}, self.tr("Diagnosis at this visit"))
        self.diagnosis.activated.connect(self._save_diagnosis)
        self._actions = QWidget()
        diagnosis = QWidget()
        diagnosis.setLayout(field(self.tr("The clinic's &diagnosis"), self.diagnosis))
        self.notes_button = button(self.tr("No&tes…"), self._edit_notes)
        self.move_button = button(
            self.tr("&Move to another person…"), lambda: self._ask(MoveDialog(self, study, self._selected()))
        )
        self.scores_button = button(
            self.tr("MMSE and &other scores…"),
            lambda: self._ask(AssessmentDialog(self, study, self._selected())),
        )
        self.correct_button = button(self.tr("Correct dat&e or times…"), lambda: self._type(self._selected()))
        self.past_button = button(self.tr("Enter a &past visit…"), lambda: self._type(None))
        self.withdraw_button = button("", self._withdraw)
        buttons = (
            row(self.result_button, self.continue_button),
            row(self.scores_button, self.notes_button),
            row(self.correct_button, self.move_button),
        )
        shown_if(study.may("results"), diagnosis, self.scores_button)
        shown_if(study.may("names"), self.notes_button, self.move_button)
        shown_if(study.may("test"), self.continue_button)
        self.table.setColumnHidden(2, not study.may("results"))
        self._actions.setLayout(column(diagnosis, *buttons))
        self._empty = label(self.tr("No visits to show."), "muted")
        heading = row(label(self.tr("Visits"), "heading"), STRETCH, self.past_button)
        self.setLayout(column(heading, self._empty, self.table, self._actions, self.withdraw_button))

    def show_visits(self, participant_id: str, selected: str = "") -> None:
        """An empty id stands for nobody. Unless another is named, the selected visit stays so."""
        if not selected and self.table.selectedItems():
            selected = self._selected().id
        self._participant_id = participant_id
        self.table.setRowCount(0)
        self._withdrawn = withdrawn_visits(self._study, participant_id)[::-1]
        self._visits = visits_of(self._study, participant_id)[::-1] + self._withdrawn
        rows = [[one.when, self._blocks(one), LABELS.get(one.diagnosis or "", "")] for one in self._visits]
        fill(self.table, rows)
        self._empty.setVisible(not self._visits)
        self.past_button.setEnabled(bool(participant_id))
        self.table.selectRow(next((at for at, one in enumerate(self._visits) if one.id == selected), 0))
        self._show_selected()

    def _blocks(self, visit: Visit) -> str:
        if visit in self._withdrawn:
            return self.tr("Withdrawn")
        blocks = blocks_of(self._study, visit.id)
        interrupted = sum(block.status == "interrupted" for block in blocks)
        return (
            self.tr("{}, {} interrupted").format(len(blocks), interrupted)
            if interrupted
            else str(len(blocks))
        )

    def _selected(self) -> Visit:
        return self._visits[self.table.currentRow()]

    def _show_selected(self) -> None:
        is_chosen = bool(self._visits and self.table.selectedItems())
        is_withdrawn = is_chosen and self._selected() in self._withdrawn
        self._actions.setEnabled(is_chosen and not is_withdrawn)
        self.withdraw_button.setEnabled(is_chosen)
        self.withdraw_button.setText(
            self.tr("Put this visit &back…") if is_withdrawn else self.tr("&Withdraw this visit…")
        )
        self.diagnosis.setCurrentIndex(0)
        if is_chosen:
            self.diagnosis.setCurrentIndex(max(self.diagnosis.findData(self._selected().diagnosis), 0))
            self.continue_button.setEnabled(self._selected().is_open)

    def _edit_notes(self) -> None:
        def save(conditions: dict[str, bool], note: str) -> None:
            check_unchanged(self._study, visit)
            set_notes(self._study, visit.id, conditions, note)

        visit = self._selected()
        self._ask(NotesDialog(self, visit, save, asks_why=True))

    def _type(self, visit: Visit | None) -> None:
        dialog = VisitDialog(self, self._study, self._participant_id, visit)
        dialog.then(lambda: self.show_visits(self._participant_id, dialog.visit_id))

    def _withdraw(self) -> None:
        visit = self._selected()
        withdraws = visit not in self._withdrawn
        if withdraws:
            title, action = self.tr("Withdraw the visit of {}"), self.tr("Withdraw")
            text = self.tr(
                "It leaves all results, statistics and exports. Nothing is deleted, and it can be put back."
            )
        else:
            title, action = self.tr("Put back the visit of {}"), self.tr("Put back")
            text = self.tr("It counts again in results, statistics and exports.")
        change = partial(withdraw_visit, self._study, visit.id, withdrawn=withdraws)
        self._ask(ReasonDialog(self, title.format(visit.when), text, action, change))

    def _ask(self, dialog: Dialog) -> None:
        dialog.finished.connect(lambda: self.show_visits(self._participant_id))
        dialog.open()

    def _save_diagnosis(self) -> None:
        visit, diagnosis = self._selected(), self.diagnosis.currentData()

        def save(reason: str = "") -> None:
            check_unchanged(self._study, visit)
            set_diagnosis(self._study, visit.id, diagnosis)

        if visit.diagnosis and diagnosis != visit.diagnosis:
            text = self.tr("From “{}” to “{}”.").format(LABELS[visit.diagnosis], self.diagnosis.currentText())
            self._ask(ReasonDialog(self, self.tr("Change the diagnosis"), text, self.tr("Change"), save))
            return
        try:
            save()
        finally:
            self.show_visits(visit.participant_id)
        self.diagnosis.setFocus()
