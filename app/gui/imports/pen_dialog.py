"""Importing pen recordings: saying whose they are, and their units."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFileDialog, QLineEdit, QWidget

from trailpen.analysis.trail.catalogue import FORMS
from trailpen.app.errors import InputError
from trailpen.app.files.pen_format import PenFormat
from trailpen.app.files.pen_layouts import number_in
from trailpen.app.gui.imports.dialog import ImportDialog
from trailpen.app.gui.jobs import Jobs
from trailpen.app.gui.widgets import STRETCH, choice, label, row
from trailpen.app.imports.pens import PenOptions, import_pen_files
from trailpen.app.imports.report import Report
from trailpen.app.study.sheets import sheets_to_give
from trailpen.app.study.study import Study


def import_pen(parent: QWidget, study: Study, jobs: Jobs, on_done: Callable[[], object]) -> None:
    """`on_done` is called once the study has changed."""
    study.require("research")
    kinds = parent.tr("Pen recordings (*.svc *.txyp *.eptxyp *.csv *.tsv *.txt);;All files (*)")
    if names := QFileDialog.getOpenFileNames(parent, filter=kinds)[0]:
        PenImportDialog(parent, study, jobs, on_done, [*map(Path, names)]).open()


class PenImportDialog(ImportDialog):
    def __init__(
        self, parent: QWidget, study: Study, jobs: Jobs, on_done: Callable[[], object], paths: list[Path]
    ) -> None:
        super().__init__(parent, parent.tr("Import pen recordings"), study, jobs, on_done)
        self._paths = paths
        self._sheets = {s.name: s for at in range(FORMS) for s in sheets_to_give(study, at + 1)}
        self.code = QLineEdit()
        self.sheet = choice({None: self.tr("Choose…")} | {name: name for name in self._sheets})
        self.day = QLineEdit(placeholderText=self.tr("YYYY-MM-DD, or else today"))
        self.counts = QLineEdit(placeholderText=self.tr("1 if the file is in millimetres"))
        self.pressure = QLineEdit(placeholderText=self.tr("1 if the file has 0 to 1; empty if it has none"))
        self.unit = choice({None: self.tr("Choose…"), "s": self.tr("Seconds"), "ms": self.tr("Milliseconds")})
        self.columns = QLineEdit(placeholderText=self.tr("If not recognised: x,y,-,pressure,time"))
        self.swap = QCheckBox(self.tr("S&wap x and y"))
        self.flip_x, self.flip_y = QCheckBox(self.tr("&x runs leftwards")), QCheckBox(self.tr("&y runs up"))
        fields = self.fields(
            ("--participant", self.tr("&Participant's ID"), self.code),
            ("--sheet", self.tr("&Sheet"), self.sheet),
            ("--date", self.tr("&Date of the visit"), self.day),
            ("--counts-per-mm", self.tr("&Counts per millimetre"), self.counts),
            ("--max-pressure", self.tr("&Maximum pressure"), self.pressure),
            ("--time-unit", self.tr("&Time unit"), self.unit),
            ("--columns", self.tr("C&olumns"), self.columns),
            ("--swap-axes", self.tr("Axes"), row(self.swap, self.flip_x, self.flip_y, STRETCH)),
        )
        files = paths[0].name if len(paths) == 1 else self.tr("Each of the {} files").format(len(paths))
        advice = self.tr("{} becomes a block. Give the units that the file does not state.").format(files)
        self.lay_out(label(advice, "muted"), fields, STRETCH)

    def operation(self) -> Callable[..., Report]:
        if not (self.code.text().strip() and self.sheet.currentData()):
            raise InputError(self.tr("Type the participant's ID, and choose the sheet that was drawn on."))
        given = PenFormat(
            self._positive(self.counts),
            self._positive(self.pressure),
            self.unit.currentData(),
            self.columns.text().strip() or None,
            *(tick.isChecked() for tick in (self.swap, self.flip_x, self.flip_y)),
        )
        sheet, day = self._sheets[self.sheet.currentData()], self.day.text().strip() or None
        return partial(
            import_pen_files, paths=self._paths, options=PenOptions(self.code.text(), sheet, day, given)
        )

    def _positive(self, line: QLineEdit) -> float | None:
        text = line.text().strip()
        if text and not (re.fullmatch(r"\d+(\.\d+|,\d\d?)?", text) and number_in(text)):
            raise InputError(self.tr("{!r} is not a number above 0. Type one, as in 200.").format(text))
        return number_in(text) if text else None
