"""The choice of format, visits and identification."""

import re

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from trailpen.analysis.screen.case import LABELS
from trailpen.app.exports.exporting import Request
from trailpen.app.exports.formats import FORMATS
from trailpen.app.exports.selection import Choice, group_names
from trailpen.app.gui.dialog import Question, form
from trailpen.app.gui.widgets import choice, column, label, offer
from trailpen.app.study.participants import parse_day
from trailpen.app.study.study import Study


class Options(QWidget):
    changed = Signal()

    def __init__(self, study: Study) -> None:
        super().__init__()
        self._study = study
        titles = {name: self.tr(kind.title) for name, kind in FORMATS.items()}
        self.format, self._holds = choice(titles, self.tr("Format")), label(role="muted")
        self.group = choice({}, self.tr("Group or diagnosis"))
        self.start = self._line(self.tr("First day"), self.tr("Any day, or as in 2024-03-27"))
        self.end = self._line(self.tr("Last day"), self.tr("Any day"))
        self.participants = self._line(self.tr("Participants"), self.tr("All, or IDs with commas"))
        self.traces = QCheckBox(self.tr("With every t&race"))
        self.traces.setChecked(True)
        self.identified = QCheckBox(self.tr("&Identified: names, IDs, dates and notes"))
        self.identified.setEnabled(study.may("names"))
        self.identified.setToolTip(self.tr("It also needs the role of examiner or clinician, and is logged."))
        self.everyone = QCheckBox(self.tr("Also people without research &consent"))
        self.everyone.setToolTip(self.tr("Only in an identified bundle, for another desk of this clinic."))
        fields = form(
            (self.tr("&From"), self.start),
            (self.tr("&To"), self.end),
            (self.tr("&Group"), self.group),
            (self.tr("P&articipants"), self.participants),
        )
        self.setLayout(column(self.format, self._holds, self.traces, fields, self.identified, self.everyone))
        for box in (self.format, self.group):
            box.currentIndexChanged.connect(self._change)
        for tick in (self.traces, self.identified, self.everyone):
            tick.toggled.connect(self._change)
        self.identified.clicked.connect(self._confirm)
        self._change()

    def refresh(self) -> None:
        names = group_names(self._study) if self._study.may("research") else []
        groups = {"": self.tr("All")} | {name: LABELS.get(name, name) for name in names}
        offer(self.group, groups, self.group.currentData())

    def request(self) -> Request:
        kind, group = self.format.currentData(), self.group.currentData()
        days = parse_day(self.start.text()), parse_day(self.end.text())
        codes = filter(str.strip, re.split("[,;\N{FULLWIDTH COMMA}、]", self.participants.text()))
        chosen = Choice(*days, (group,) if group else (), tuple(codes), self.identified.isChecked())
        return Request(
            kind, chosen, self.traces.isChecked() if kind == "csv" else None, self.everyone.isChecked()
        )

    def _line(self, name: str, hint: str) -> QLineEdit:
        line = QLineEdit(placeholderText=hint)
        line.setAccessibleName(name)
        line.textChanged.connect(self.changed)
        return line

    def _change(self) -> None:
        kind = self.format.currentData()
        self._holds.setText(self.tr(FORMATS[kind].holds))
        self.traces.setVisible(kind == "csv")
        self.everyone.setVisible(kind == "bundle")
        self.everyone.setEnabled(allowed := kind == "bundle" and self.identified.isChecked())
        self.everyone.setChecked(allowed and self.everyone.isChecked())
        self.changed.emit()

    def _confirm(self, wanted: bool) -> None:
        if wanted:
            self.identified.setChecked(False)
            text = self.tr(
                "The export will hold names, IDs, dates of birth, visit dates and notes. Only a bundle is "
                "encrypted. The study's log will show that you exported them."
            )
            dialog = Question(self, self.tr("Export identified data?"), text, self.tr("Include them"))
            dialog.accepted.connect(lambda: self.identified.setChecked(True))
            dialog.open()
