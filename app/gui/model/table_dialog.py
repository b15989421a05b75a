"""Saying what a table's columns mean, before training on it."""

import pandas as pd
from PySide6.QtWidgets import QWidget

from trailpen.analysis import table as cells
from trailpen.analysis.headings import DIAGNOSIS, DIAGNOSIS_OF, FEATURE_HEADINGS, PERSON
from trailpen.analysis.screen.case import CONTROLS
from trailpen.analysis.screen.table_cohort import MOST_LABELS, Roles, suggest_matches, table_cohort
from trailpen.analysis.trail.catalogue import TESTS
from trailpen.analysis.trail.definitions import label_of
from trailpen.app.errors import InputError
from trailpen.app.gui.dialog import Dialog, form
from trailpen.app.gui.widgets import choice, label, offer


class TableDialog(Dialog):
    """Once accepted, `roles` and `test` say how to train. Columns that it does not match are left out."""

    def __init__(self, parent: QWidget, table: pd.DataFrame, study_test: str) -> None:
        super().__init__(parent, parent.tr("Train from a table"), 600)
        self._table, self._study_test = table, study_test
        self.roles: Roles
        columns = {None: self.tr("No column")} | {name: name for name in table.columns}
        self.label = choice(columns, value=cells.find_column(table, *DIAGNOSIS))
        self.person = choice(columns, value=cells.find_column(table, *PERSON))
        self.control, self.test = choice({}), choice({None: self.tr("Choose…"), **TESTS})
        self.label.currentIndexChanged.connect(self._list_labels)
        self._suggested = suggest_matches(table)
        found = {name: column for column, name in self._suggested.items()}
        self.matches = {name: choice(columns, value=found.get(name)) for name in FEATURE_HEADINGS}
        fields = form(
            (self.tr("&Diagnosis"), self.label),
            (self.tr("&Healthy people are"), self.control),
            (self.tr("&Participant"), self.person),
            (self.tr("The scores are from the &test"), self.test),
            *((label_of(name).replace("Female", "Sex"), box) for name, box in self.matches.items()),
        )
        advice = self.tr("{} rows. Check the suggested columns. With no participant, each row is one person.")
        self.arrange(label(advice.format(len(table)), "muted"), fields, action=self.tr("Train"))
        self._list_labels()

    def apply(self) -> None:
        diagnosis, person, control = (box.currentData() for box in (self.label, self.person, self.control))
        if not (diagnosis and control):
            raise InputError(self.tr("Choose the column of diagnoses, and which of them means healthy."))
        if self.test.currentData() != self._study_test:
            text = self.tr("This study gives the {}, so only scores from that test can screen its visits.")
            raise InputError(text.format(TESTS[self._study_test]))
        matches = {column: name for column, name in self._suggested.items() if name not in self.matches}
        matches |= {box.currentData(): name for name, box in self.matches.items() if box.currentData()}
        if not any(name.endswith("completion_s") for name in matches.values()):
            raise InputError(self.tr("Choose the column that has the time of part A, or of part B."))
        unused = [column for column in self._table.columns if column not in (*matches, diagnosis, person)]
        self.roles = Roles(diagnosis, person, unused, control, matches)
        table_cohort(self._table, self.roles)  # so that a fault is told while it can still be mended here

    def _list_labels(self) -> None:
        column = self.label.currentData()
        names = (
            sorted(set(cells.categories(self._table, column).tolist()) - {""})[:MOST_LABELS] if column else []
        )
        healthy = next((name for name in names if DIAGNOSIS_OF.get(cells.key_of(name)) == CONTROLS), None)
        offer(self.control, {None: self.tr("Choose…")} | {name: name for name in names}, healthy)
