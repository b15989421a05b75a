"""How the study gives its test, and saving its sheets to print."""

from dataclasses import replace

from PySide6.QtWidgets import QCheckBox, QSpinBox, QWidget

from trailpen.analysis.norms.catalogue import norms_for
from trailpen.analysis.trail.catalogue import FORMS, TESTS, built_in_sheets
from trailpen.app.files.destinations import write_output
from trailpen.app.gui.dialog import Dialog, form
from trailpen.app.gui.file_dialogs import file_to_write
from trailpen.app.gui.widgets import choice, label, message
from trailpen.app.render.pdf import sheets_pdf
from trailpen.app.study.settings import LIMITS_S, PAPERS_MM
from trailpen.app.study.sheets import drop_own_sheets, own_sheets
from trailpen.app.study.study import Study


class SettingsDialog(Dialog):
    def __init__(self, parent: QWidget, study: Study) -> None:
        super().__init__(parent, parent.tr("Study settings"), 560)
        self._study, now = study, study.settings
        self.limit_a, self.limit_b = (self._limit(limit_s) for limit_s in (now.limit_a_s, now.limit_b_s))
        self.norm = choice(norms_for(now.test), value=now.norm)
        retests = {
            False: self.tr("Repeat the same form"),
            True: self.tr("Rotate through {} forms").format(FORMS),
        }
        self.retests = choice(retests, value=now.rotate_forms)
        self.sound = QCheckBox(self.tr("&Beep at each cue"))
        self.sound.setChecked(now.sound)
        own = ", ".join(f"{sheet.title}: {sheet.name}" for sheet in own_sheets(study).values())
        self.built_in = QCheckBox(self.tr("&Go back to the built-in sheets"))
        self.built_in.setEnabled(bool(own))
        fields = form(
            (self.tr("Test"), label(TESTS[now.test])),
            (self.tr("&Norm"), self.norm),
            (self.tr("Time limit, part &A"), self.limit_a),
            (self.tr("Time &limit, part B"), self.limit_b),
            (self.tr("&Retests"), self.retests),
            ("", label(self.tr("Forms are equally long, but not known to be equally hard."), "muted")),
            (self.tr("Sound"), self.sound),
            (self.tr("Own sheets"), label(own or self.tr("None"))),
            ("", self.built_in),
        )
        self.arrange(fields, action=self.tr("Save"))

    def apply(self) -> None:
        settings = replace(
            self._study.settings,
            norm=self.norm.currentData(),
            limit_a_s=self.limit_a.value() or None,
            limit_b_s=self.limit_b.value() or None,
            rotate_forms=self.retests.currentData(),
            sound=self.sound.isChecked(),
        )
        self._study.change_settings(settings)
        if self.built_in.isChecked():
            drop_own_sheets(self._study)

    def _limit(self, limit_s: float | None) -> QSpinBox:
        box = QSpinBox(maximum=LIMITS_S[1], singleStep=10, suffix=" s")
        box.setSpecialValueText(self.tr("None"))
        box.setValue(round(limit_s or 0))
        return box


class PrintDialog(Dialog):
    def __init__(self, parent: QWidget, study: Study) -> None:
        super().__init__(parent, parent.tr("Save the sheets to print"))
        self._study = study
        self.paper = choice({paper: paper for paper in PAPERS_MM}, value=study.settings.paper)
        self.form = choice({number: str(number) for number in range(1, FORMS + 1)})
        self.form.setEnabled(study.settings.rotate_forms)
        advice = self.tr(
            "Print the PDF at actual size (100%), on one side. The ruler on each sheet must measure 100 mm."
        )
        fields = form((self.tr("&Paper"), self.paper), (self.tr("&Form"), self.form))
        self.arrange(fields, label(advice, "muted"), action=self.tr("Save as PDF…"))

    def apply(self) -> None:
        settings, number = (
            replace(self._study.settings, paper=self.paper.currentData()),
            self.form.currentData(),
        )
        name = f"trailpen-{settings.test}-form{number}.pdf"
        if path := file_to_write(self, name, "PDF (*.pdf)"):
            write_output(
                path, sheets_pdf(built_in_sheets(settings.test, number), settings.paper), replace=True
            )
            self._study.change_settings(settings)
            message(self.parentWidget(), self.tr("Saved as {}. Print it at actual size.").format(path))
