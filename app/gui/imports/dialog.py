"""What the import dialogs share: the choices on the left, and the preview that must precede an import."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QCheckBox, QComboBox, QLayout, QLineEdit, QPlainTextEdit, QWidget

from trailpen.app.errors import USER_ERRORS
from trailpen.app.gui.dialog import Dialog, form
from trailpen.app.gui.jobs import Jobs, JobView
from trailpen.app.gui.widgets import column, row
from trailpen.app.imports.report import Report
from trailpen.app.imports.wording import with_fields
from trailpen.app.study.study import Study

_MOST_LINES = 200


class ImportDialog(Dialog):
    """Enter previews, and then imports. Any change to the choices calls for a new preview."""

    def __init__(
        self, parent: QWidget, title: str, study: Study, jobs: Jobs, on_done: Callable[[], object]
    ) -> None:
        super().__init__(parent, title, 1080)
        self._study, self._on_done = study, on_done
        self._previewed = self._busy = self._leaving = self._imported = False
        self._choices = QWidget()
        #: By the option that each stands for.
        self._captions: dict[str, str] = {}
        self.job = JobView(jobs, self._set_busy)
        self.outcome = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.outcome.setAccessibleName(self.tr("Preview"))
        self.outcome.setPlaceholderText(self.tr("The preview says what would be added. It changes nothing."))

    def fields(self, *rows: tuple[str, str, QWidget | QLayout]) -> QLayout:
        """Each has its option on the command line, its caption and its widget."""
        self._captions |= {option: caption.replace("&", "") for option, caption, _ in rows}
        return form(*((caption, widget) for _, caption, widget in rows))

    def lay_out(self, *choices: QWidget | QLayout | None) -> None:
        self._choices.setLayout(column(*choices))
        self._choices.setFixedWidth(620)
        self.arrange(
            row(self._choices, self.outcome), self.job, action=self.tr("Preview"), leave=self.tr("Close")
        )
        for box in self._choices.findChildren(QComboBox):
            box.activated.connect(self.outdate)
        for line in self._choices.findChildren(QLineEdit):
            line.textChanged.connect(self.outdate)
        for tick in self._choices.findChildren(QCheckBox):
            tick.toggled.connect(self.outdate)

    def operation(self) -> Callable[..., Report]:
        """As chosen. It is given the study, `preview` and `progress`."""
        raise NotImplementedError

    def outdate(self) -> None:
        self.outcome.clear()
        self._offer(self.tr("Preview"), previewed=False)

    def accept(self) -> None:
        if self._imported:
            super().accept()
            return
        try:
            operation = partial(with_fields, self._captions, self.operation(), preview=not self._previewed)
        except USER_ERRORS as error:
            self.job.problem.tell(error)
        else:
            self.job.run_in(self._study, operation, self._show)

    def reject(self) -> None:
        """A running job must end first, since it reports to this dialog."""
        if self._busy:
            self._leaving = True
            self.job.cancel()
        else:
            super().reject()

    def _set_busy(self, busy: bool) -> None:
        self._busy = busy
        self._choices.setDisabled(busy)
        self.confirm.setDisabled(busy)
        if self._leaving and not busy:
            self.reject()

    def _offer(self, action: str, previewed: bool) -> None:
        self._previewed = previewed
        self.confirm.setText(self.tr("{} (Enter)").format(action))

    def _show(self, report: Report) -> None:
        ready = report.preview and report.alters and not report.conflicts
        self._offer(self.tr("Import") if ready else self.tr("Preview"), ready)
        self.outcome.setPlainText("\n\n".join(self._paragraphs(report)))
        if not report.preview:
            self._imported = True
            self._offer(self.tr("Done"), previewed=False)
            self._choices.setDisabled(True)
            self._on_done()
        self.confirm.setFocus()

    def _paragraphs(self, report: Report) -> list[str]:
        if report.conflicts:
            verdict = self.tr("Nothing can be imported until the conflicts are settled.")
        elif not report.alters:
            verdict = self.tr("There is nothing new to import.")
        else:
            verdict = self.tr("Ready to import.") if report.preview else self.tr("The import is done.")
        kinds = {
            "participants": self.tr("Participants"),
            "visits": self.tr("Visits"),
            "blocks": self.tr("Blocks"),
        }
        invalid = self.tr(". It does not count, because {}.")
        sections = {
            self.tr("Conflicts"): report.conflicts,
            self.tr("New"): [f"{kinds[kind]}: {count}" for kind, count in report.added.items() if count],
            self.tr("Changed"): [
                f"{kinds[kind]}: {count}" for kind, count in report.changed.items() if count
            ],
            self.tr("Skipped"): [f"{why.capitalize()}: {count}" for why, count in report.skipped.items()],
            self.tr("Notes"): report.notes,
            self.tr("Recordings"): [
                f"{block['file']}: {block['time']}"
                + ("" if block["valid"] else invalid.format(block["why_invalid"]))
                for block in report.blocks
            ],
            self.tr("Filled in or changed"): report.changes,
        }
        return [verdict, *(self._section(title, lines) for title, lines in sections.items() if lines)]

    def _section(self, title: str, lines: list[str]) -> str:
        more = [self.tr("and {} more").format(len(lines) - _MOST_LINES)] * (len(lines) > _MOST_LINES)
        return "\n• ".join([title, *lines[:_MOST_LINES], *more])
