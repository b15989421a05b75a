"""Undoing an import, after a preview."""

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from trailpen.app.gui.corrections.history_dialog import minute_of
from trailpen.app.gui.corrections.reason import reason_field
from trailpen.app.gui.dialog import Dialog, form
from trailpen.app.gui.jobs import Jobs, JobView
from trailpen.app.gui.widgets import fill, label, table
from trailpen.app.imports.undoing import Undone, undo_import
from trailpen.app.study.imports import list_imports
from trailpen.app.study.study import Study


class UndoDialog(Dialog):
    def __init__(self, parent: QWidget, study: Study, jobs: Jobs) -> None:
        super().__init__(parent, parent.tr("Undo an import"), 860)
        self._study, self._previewed = study, False
        self._listed = [one for one in list_imports(study) if not one.undone]
        if not self._listed:
            self.arrange(label(self.tr("There is no import to undo.")), leave=self.tr("Close"))
            return
        self.table = table([self.tr("When"), self.tr("Who"), self.tr("Added"), self.tr("Changed")])
        self.table.setAccessibleName(self.tr("Imports"))
        fill(
            self.table,
            [
                [minute_of(one.at), one.account, _counts(one.added), _counts(one.changed)]
                for one in self._listed
            ],
        )
        self.table.resizeRowsToContents()
        self.reason = reason_field(self)
        self.report = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.report.setAccessibleName(self.tr("What would be undone"))
        self.report.setPlaceholderText(self.tr("The preview says what would be undone. It changes nothing."))
        self.job = JobView(jobs, self._set_busy)
        self.finished.connect(self.job.cancel)
        fields = form((self.tr("&Reason"), self.reason))
        self.arrange(self.table, fields, self.report, self.job, action=self.tr("Preview"))
        self.table.itemSelectionChanged.connect(lambda: self._show(None))
        self.table.selectRow(0)
        self.reason.setFocus()

    def accept(self) -> None:
        number, reason = self._listed[self.table.currentRow()].number, self.reason.text()
        on_done = (lambda _: Dialog.accept(self)) if self._previewed else self._show
        self.job.run_in(
            self._study, undo_import, on_done, number=number, reason=reason, preview=not self._previewed
        )

    def _set_busy(self, busy: bool) -> None:
        self.table.setDisabled(busy)
        self.confirm.setDisabled(busy)

    def _show(self, undone: Undone | None) -> None:
        self._previewed = undone is not None
        self.confirm.setText(self.tr("Undo (Enter)") if undone else self.tr("Preview (Enter)"))
        self.report.clear()
        if undone:
            lines = [
                self.tr("To be withdrawn: {}").format(_counts(undone.withdrawn) or self.tr("nothing")),
                self.tr("Values that go back to what they were: {}").format(undone.restored),
            ]
            self.report.setPlainText("\n".join([*lines, *undone.kept]))


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{what} {count:,}" for what, count in counts.items() if count)
