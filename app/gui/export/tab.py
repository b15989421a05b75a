"""Choosing an export, previewing it, and writing it."""

from pathlib import Path

from PySide6.QtWidgets import QHeaderView, QLineEdit, QStackedWidget, QWidget

from trailpen.app.errors import InputError
from trailpen.app.exports.exporting import Request, Summary, export, preview, why_nothing, why_unlabelled
from trailpen.app.exports.formats import FORMATS
from trailpen.app.gui.export.labels_dialog import LabelsDialog
from trailpen.app.gui.export.options import Options
from trailpen.app.gui.file_dialogs import file_to_write, folder_to_make
from trailpen.app.gui.jobs import Jobs, JobView
from trailpen.app.gui.widgets import (
    STRETCH,
    Problem,
    button,
    card,
    centred,
    field,
    fill,
    label,
    row,
    selectable,
    table,
)
from trailpen.app.study.study import Study

#: Sizing all of the wide table's columns would hold the window up.
_MOST_COLUMNS = 40


class ExportTab(QWidget):
    def __init__(self, study: Study, jobs: Jobs) -> None:
        super().__init__()
        self._study = study
        #: What the preview on show is of. Nothing else can be exported.
        self._previewed: Request | None = None
        self.options = Options(study)
        self.preview_button = button(self.tr("&Preview"), self._preview)
        self.export_button = button(self.tr("&Export…"), self._export, "primary")
        self.job = JobView(jobs, self._set_busy)
        self.labels_button = button(self.tr("&Labels…"), lambda: LabelsDialog(self, study).then(self._forget))
        buttons = row(self.labels_button, self.preview_button, self.export_button)
        side = card(label(self.tr("Export"), "heading"), self.options, buttons, self.job, STRETCH, width=380)

        self.heading, self.facts, self.warning = label(role="heading"), selectable(label()), Problem()
        self.key, self._key_row = QLineEdit(readOnly=True), QWidget()
        self.key.setAccessibleName(self.tr("The bundle's key"))
        self._key_row.setLayout(field(self.tr("&Key"), self.key))
        self._caption, self.rows = label(role="muted"), table()
        self.rows.setAccessibleName(self.tr("First rows"))
        self.rows.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        shown = card(self.heading, self.facts, self.warning, self._key_row, self._caption, self.rows, STRETCH)
        shown.layout().setStretchFactor(self.rows, 100)  # type: ignore[union-attr]
        empty = self.tr("Choose a format and the visits, then press Preview to see what would be written.")
        self._pages = QStackedWidget()
        self._pages.addWidget(centred(label(empty, "lead", wrap=False)))
        self._pages.addWidget(shown)
        self.setLayout(row(side, self._pages, margin=12))
        self.options.changed.connect(self._forget)
        self._forget()

    def refresh(self) -> None:
        self.options.refresh()

    def _forget(self) -> None:
        """A bundle's key stays on show until the next preview, since it cannot be had again."""
        self._previewed = None
        self.export_button.setEnabled(False)
        self._pages.setCurrentIndex(bool(self.key.text()))

    def _set_busy(self, busy: bool) -> None:
        self.options.setDisabled(busy)
        self.preview_button.setDisabled(busy)
        self.export_button.setDisabled(busy or self._previewed is None)

    def _preview(self) -> None:
        def done(summary: Summary) -> None:
            self._show(self.tr("Preview: nothing is written yet"), request, summary)
            self._previewed = request if summary.has_content else None
            self._set_busy(False)

        try:
            request = self.options.request()
        except InputError as error:
            self.job.problem.tell(error)
        else:
            self.job.run_in(self._study, preview, done, request=request)

    def _export(self) -> None:
        def done(summary: Summary) -> None:
            self.options.identified.setChecked(False)  # each identified export is chosen afresh
            self._show(self.tr("Exported to {}").format(path), request, summary)

        if (chosen := self._previewed) is None:
            return
        request, is_file = chosen, chosen.format in ("xlsx", "bundle")
        if (
            path := self._ask_file(request.format)
            if is_file
            else folder_to_make(self, f"trailpen-{chosen.format}")
        ):
            replace = is_file and path.is_file()
            self.job.run_in(self._study, export, done, request=request, path=path, replace=replace)

    def _ask_file(self, name: str) -> Path | None:
        """A name that lacks the ending gains it, unless that is a file which nobody agreed to replace."""
        kind = FORMATS[name]
        path = file_to_write(self, f"trailpen{kind.suffix}", f"{self.tr(kind.title)} (*{kind.suffix})")
        if path is None or path.suffix.lower() == kind.suffix:
            return path
        if (path := path.with_name(path.name + kind.suffix)).exists():
            self.job.problem.tell(self.tr("{} already exists. Choose another name.").format(path))
            return None
        return path

    def _show(self, heading: str, request: Request, summary: Summary) -> None:
        counts = {
            self.tr("Participants"): summary.people,
            self.tr("Visits"): summary.visits,
            self.tr("Blocks"): summary.blocks,
            self.tr("Traces"): summary.traces or None,
        }
        lines = [
            " · ".join(f"{what}: {count:,}" for what, count in counts.items() if count is not None),
            self.tr("People left out for lack of research consent: {}").format(summary.without_consent),
            self.tr("Identified: it holds names, IDs, dates and notes.")
            if request.choice.identified
            else self.tr("Pseudonymised: it holds no names, IDs, dates or notes."),
            self.tr("Files: {}").format(", ".join(summary.files)),
        ]
        self.heading.setText(heading)
        self.facts.setText("\n".join(lines))
        warnings = [summary.warning if summary.has_content else why_nothing(summary.without_consent)]
        if summary.unconfirmed_labels:
            warnings += [
                why_unlabelled(request.format, summary.unconfirmed_labels),
                self.tr("Press Labels to do so."),
            ]
        self.warning.tell(" ".join(filter(None, warnings)))
        self.key.setText(summary.key or "")
        self._key_row.setVisible(bool(summary.key))
        top = summary.first_rows if summary.visits else None
        self._caption.setVisible(top is not None)
        self.rows.setVisible(top is not None)
        if top:
            names = top.names[:_MOST_COLUMNS]
            caption = self.tr("The first rows of the wide table, with {} of its {} columns")
            self._caption.setText(caption.format(len(names), len(top.names)))
            cells = [["" if cell is None else str(cell) for cell in row[: len(names)]] for row in top.cells()]
            fill(self.rows, cells, names)
            self.rows.resizeColumnsToContents()
        self._pages.setCurrentIndex(1)
