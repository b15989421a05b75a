"""Merging a bundle: its key, a preview with any conflicts, and then the merge itself."""

from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from trailpen.app.bundles.merged import Merged
from trailpen.app.bundles.merging import merge_bundle
from trailpen.app.gui.dialog import Dialog, form
from trailpen.app.gui.jobs import Jobs, JobView
from trailpen.app.study.study import Study


class MergeDialog(Dialog):
    def __init__(self, parent: QWidget, study: Study, jobs: Jobs, path: Path) -> None:
        super().__init__(parent, parent.tr("Merge {}").format(path.name), 680)
        self._study, self._path = study, path
        self.key = QLineEdit(placeholderText=self.tr("As shown when the bundle was exported"))
        self.same = QLineEdit(placeholderText=self.tr("IDs in conflict that you know to be one person"))
        self.report = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.report.setAccessibleName(self.tr("What would be added"))
        self.job = JobView(jobs, lambda busy: self.confirm.setDisabled(busy))
        self.finished.connect(self.job.cancel)
        for line in (self.key, self.same):
            line.textChanged.connect(lambda: self._show(None))
        fields = form((self.tr("&Key"), self.key), (self.tr("&Same person"), self.same))
        self.arrange(fields, self.report, self.job, action=self.tr("Preview"))
        self._show(None)

    def accept(self) -> None:
        same = [code.strip() for code in self.same.text().split(",")]
        options = {
            "path": self._path,
            "key": self.key.text(),
            "same_people": same,
            "preview": not self._previewed,
        }
        on_done = (lambda _: Dialog.accept(self)) if self._previewed else self._show
        self.job.run_in(self._study, merge_bundle, on_done, **options)

    def _show(self, merged: Merged | None) -> None:
        self._previewed = merged is not None
        self.confirm.setText(self.tr("Merge (Enter)") if merged else self.tr("Preview (Enter)"))
        self.report.clear()
        if merged:
            added = ", ".join(f"{what} {count}" for what, count in merged.added.items()) or self.tr("nothing")
            lines = [self.tr("To add: {}").format(added)]
            if merged.erased_here:
                lines.append(
                    self.tr("To be ERASED here, with any model that learnt from them: {}").format(
                        ", ".join(merged.erased_here)
                    )
                )
            if merged.consent_withdrawn:
                lines.append(self.tr("Consent withdrawn: {}").format(", ".join(merged.consent_withdrawn)))
            if merged.erased:
                lines.append(self.tr("Erased here, and so left out: {}").format(merged.erased))
            self.report.setPlainText("\n".join([*lines, *merged.conflicts]))
