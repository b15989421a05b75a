"""A participant's visits, with the diagnosis at each."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from trailpen.analysis.screen.case import LABELS
from trailpen.app.gui.desk.dialogs import NotesDialog
from trailpen.app.gui.dialog import Dialog
from trailpen.app.gui.people.assessment_dialog import AssessmentDialog
from trailpen.app.gui.people.move_dialog import MoveDialog
from trailpen.app.gui.widgets import button, choice, column, field, fill, label, row, shown_if, table
from trailpen.app.study.blocks import blocks_of
from trailpen.app.study.study import Study
from trailpen.app.study.visits import Visit, set_diagnosis, set_notes, visits_of


class VisitList(QWidget):
    continue_wanted = Signal(Visit)
    result_wanted = Signal(str)

    def __init__(self, study: Study) -> None:
        super().__init__()
        self._study = study
        self._visits: list[Visit] = []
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
        buttons = (
            row(self.result_button, self.continue_button),
            row(self.scores_button, self.notes_button),
            self.move_button,
        )
        shown_if(study.may("results"), diagnosis, self.scores_button)
        shown_if(study.may("names"), self.notes_button, self.move_button)
        shown_if(study.may("test"), self.continue_button)
        self.table.setColumnHidden(2, not study.may("results"))
        self._actions.setLayout(column(diagnosis, *buttons))
        self._empty = label(self.tr("No visits to show."), "muted")
        self.setLayout(column(label(self.tr("Visits"), "heading"), self._empty, self.table, self._actions))

    def show_visits(self, participant_id: str, selected: int = 0) -> None:
        self._visits = visits_of(self._study, participant_id)[::-1]
        fill(
            self.table,
            [
                [visit.when, self._blocks(visit), LABELS.get(visit.diagnosis or "", "")]
                for visit in self._visits
            ],
        )
        self._empty.setVisible(not self._visits)
        self.table.selectRow(selected)
        self._show_selected()

    def _blocks(self, visit: Visit) -> str:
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
        self._actions.setEnabled(bool(self._visits and self.table.selectedItems()))
        self.diagnosis.setCurrentIndex(0)
        if self._actions.isEnabled():
            self.diagnosis.setCurrentIndex(max(self.diagnosis.findData(self._selected().diagnosis), 0))
            self.continue_button.setEnabled(self._selected().is_today)

    def _edit_notes(self) -> None:
        visit = self._selected()
        self._ask(NotesDialog(self, visit, partial(set_notes, self._study, visit.id)))

    def _ask(self, dialog: Dialog) -> None:
        dialog.then(partial(self.show_visits, self._selected().participant_id, self.table.currentRow()))

    def _save_diagnosis(self) -> None:
        visit = self._selected()
        set_diagnosis(self._study, visit.id, self.diagnosis.currentData())
        self.show_visits(visit.participant_id, self.table.currentRow())
        self.diagnosis.setFocus()
