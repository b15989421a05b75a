"""Importing a table: saying what its columns are."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QLineEdit, QTableWidgetItem, QWidget

from trailpen.analysis.trail.catalogue import TESTS
from trailpen.app.gui.file_dialogs import table_to_read
from trailpen.app.gui.imports.dialog import ImportDialog
from trailpen.app.gui.jobs import Jobs
from trailpen.app.gui.widgets import choice, fill, label, table
from trailpen.app.imports import tables
from trailpen.app.imports.options import REPEATABLE, ROLES, Column, TableOptions
from trailpen.app.imports.report import Report
from trailpen.app.operations.assessing import known_score_names
from trailpen.app.study.study import Study
from trailpen.app.worker import plainly


def import_table(parent: QWidget, study: Study, jobs: Jobs, on_done: Callable[[], object]) -> None:
    """`on_done` is called once the study has changed."""
    study.require("research")
    if path := table_to_read(parent):
        TableImportDialog(parent, study, jobs, on_done, path).open()


class TableImportDialog(ImportDialog):
    def __init__(
        self, parent: QWidget, study: Study, jobs: Jobs, on_done: Callable[[], object], path: Path
    ) -> None:
        super().__init__(parent, parent.tr("Import a table"), study, jobs, on_done)
        self._path = path
        self._roles: dict[str, str] = {}
        self.columns = table([self.tr("Column"), self.tr("First values"), self.tr("Read as")])
        self.columns.setAccessibleName(self.tr("The table's columns"))
        self.columns.setWordWrap(False)
        self.columns.itemSelectionChanged.connect(self._show_role)
        self.role = choice({role: self.tr(text) for role, text in ROLES.items()})
        self.role.activated.connect(self._change_role)
        orders = {
            "dmy": self.tr("Day first (dmy)"),
            "mdy": self.tr("Month first (mdy)"),
            "ymd": self.tr("Year first (ymd)"),
        }
        self.order = choice({None: self.tr("As the column shows"), **orders})
        self.day = QLineEdit(placeholderText=self.tr("YYYY-MM-DD; planned months count from it"))
        self.recodes = QLineEdit(placeholderText="sex:1=male; sex:2=female")
        self.test = choice({None: self.tr("Choose…"), **TESTS})
        self.same_sheets = QCheckBox(self.tr("The times were taken on this study's own &sheets"))
        self.update_consent = QCheckBox(self.tr("The table's consent replaces the study's"))
        self.consent = QCheckBox(self.tr("Everyone in the table gave research consent"))
        self.updates = QCheckBox(self.tr("The table's other values replace the study's"))
        fields = self.fields(
            ("--column", self.tr("&Read the selected column as"), self.role),
            ("--test", self.tr("&Test of the stopwatch times"), self.test),
            ("--same-sheets", "", self.same_sheets),
            ("--dates", self.tr("&Order of dates"), self.order),
            ("--date", self.tr("&Date for rows without one"), self.day),
            ("--recode", self.tr("R&ecode values"), self.recodes),
            ("--consent", self.tr("Co&nsent"), self.consent),
            ("--update-consent", self.tr("Update &consent"), self.update_consent),
            ("--update", self.tr("&Update values"), self.updates),
        )
        advice = label(self.tr("Check how each column of {} is read.").format(path.name), "muted")
        self.lay_out(advice, self.columns, fields)
        self.resize(self.minimumWidth(), 660)
        self.job.run(
            partial(plainly, partial(tables.suggest_columns, scores=known_score_names(study)), path),
            self._list,
        )

    def operation(self) -> Callable[..., Report]:
        options = TableOptions(
            dict(self._roles),
            [*filter(str.strip, self.recodes.text().split(";"))],
            self.order.currentData(),
            self.day.text().strip() or None,
            self.test.currentData(),
            self.same_sheets.isChecked(),
            self.update_consent.isChecked(),
            self.consent.isChecked(),
            self.updates.isChecked(),
        )
        return partial(tables.import_table, path=self._path, options=options)

    def _list(self, columns: list[Column]) -> None:
        self._roles = {name: role for name, _, role in columns}
        fill(self.columns, [(name, " · ".join(seen), self.tr(ROLES[role])) for name, seen, role in columns])
        self.columns.selectRow(0)
        self.columns.setFocus()

    def _show_role(self) -> None:
        if self._roles:
            self.role.setCurrentIndex(self.role.findData([*self._roles.values()][self.columns.currentRow()]))

    def _change_role(self) -> None:
        """A role that only one column can have is taken from any other."""
        chosen = self.role.currentData()
        for at, (name, role) in enumerate(self._roles.items()):
            selected = at == self.columns.currentRow()
            if selected or (role == chosen and role not in REPEATABLE):
                self._roles[name] = chosen if selected else "ignore"
                self.columns.setItem(at, 2, QTableWidgetItem(self.tr(ROLES[self._roles[name]])))
