"""Typing a visit's MMSE points, other scores, and what the statistics adjust for."""

from contextlib import suppress

from PySide6.QtWidgets import QGridLayout, QLineEdit, QPlainTextEdit, QWidget

from trailpen.analysis.statistics.mmse.person import CATEGORIES, VERSIONS, mmse_profile
from trailpen.app.errors import USER_ERRORS
from trailpen.app.gui.corrections.reason import reason_field
from trailpen.app.gui.dialog import Dialog, form
from trailpen.app.gui.findings import FindingsView
from trailpen.app.gui.widgets import STRETCH, button, card, choice, label, row
from trailpen.app.operations.assessing import amended, known_score_names
from trailpen.app.study.assessment import Assessment
from trailpen.app.study.history import because
from trailpen.app.study.study import Study
from trailpen.app.study.visits import Visit, check_unchanged, set_assessment


class AssessmentDialog(Dialog):
    def __init__(self, parent: QWidget, study: Study, visit: Visit) -> None:
        super().__init__(parent, parent.tr("Scores at the visit of {}").format(visit.when), 860)
        self._study, self._visit, old = study, visit, visit.assessment
        versions = {total: self.tr("{} points").format(total) for total in VERSIONS}
        usual = next((total for total, maxima in VERSIONS.items() if maxima == old.mmse_maxima), 0)
        self.version = choice(versions | {0: self.tr("Our own maxima")}, value=usual)
        self.points = [_line(value) for value in old.mmse_points or [None] * len(CATEGORIES)]
        self.maxima = [_line(value) for value in old.mmse_maxima]
        self.total = _line(
            None if old.mmse_points else old.mmse_total, self.tr("If the points are not known")
        )
        grid = QGridLayout()
        for at, (name, points, most) in enumerate(zip(CATEGORIES, self.points, self.maxima, strict=True)):
            points.setAccessibleName(name)
            most.setAccessibleName(self.tr("Maximum for {}").format(name))
            for place, part in enumerate(
                (label(name.capitalize()), points, label(self.tr("out of"), wrap=False), most)
            ):
                grid.addWidget(part, at, place)
            points.textChanged.connect(self._show_profile)
            most.textChanged.connect(self._show_profile)
        self.profile = label(role="muted")
        self.profile_button = button(self.tr("Show the p&rofile…"), self._open_profile)
        self.version.currentIndexChanged.connect(self._follow_version)

        self.group = QLineEdit(old.group or "", placeholderText=self.tr("If empty, the diagnosis"))
        self.month = _line(old.month, self.tr("If empty, from the date"))
        self.depression, self.apoe = _line(old.depression), QLineEdit(old.apoe or "", placeholderText="e3/e4")
        taken = "" if old.medications is None else ", ".join(old.medications) or "none"
        self.medications = QLineEdit(taken, placeholderText=self.tr("With commas between them, or: none"))
        known = dict.fromkeys(known_score_names(study), "") | {n: f"{v:.15g}" for n, v in old.scores.items()}
        self.scores = QPlainTextEdit("\n".join(f"{name} = {value}" for name, value in known.items()))
        self.scores.setPlaceholderText(self.tr("One a line, as in: naming = 27"))
        self.scores.setTabChangesFocus(True)
        mmse = form((self.tr("&Version"), self.version))
        others = form(
            (self.tr("&Group"), self.group),
            (self.tr("Planned &month"), self.month),
            (self.tr("&Depression score"), self.depression),
            (self.tr("&APOE"), self.apoe),
            (self.tr("Medi&cations"), self.medications),
            (self.tr("&Other tests"), self.scores),
        )
        self.reason = reason_field(self)
        total = form((self.tr("Or the &total"), self.total))
        self.arrange(
            row(
                card(
                    label("MMSE", "strong"),
                    mmse,
                    grid,
                    total,
                    self.profile,
                    self.profile_button,
                    STRETCH,
                    width=400,
                ),
                card(label(self.tr("For the statistics"), "strong"), others),
            ),
            *([form((self.tr("Reason for a c&hange"), self.reason))] if old != Assessment() else []),
            action=self.tr("Save"),
        )
        self._follow_version()
        self.points[0].setFocus()

    def apply(self) -> None:
        typed = {
            name: getattr(self, name).text()
            for name in ("group", "month", "depression", "apoe", "medications")
        }
        assessment = amended(self._mmse(), typed, self.scores.toPlainText().splitlines())
        check_unchanged(self._study, self._visit)
        with because(self.reason.text(), needs_reason=True):
            set_assessment(self._study, self._visit.id, assessment)

    def _mmse(self) -> Assessment:
        points, maxima = ([line.text() for line in lines] for lines in (self.points, self.maxima))
        return amended(
            Assessment(), {"mmse_points": points, "mmse_maxima": maxima, "mmse_total": self.total.text()}
        )

    def _follow_version(self) -> None:
        maxima = VERSIONS.get(self.version.currentData())
        for at, line in enumerate(self.maxima):
            line.setEnabled(maxima is None)
            line.setText(str(maxima[at]) if maxima else line.text())
        self._show_profile()

    def _show_profile(self) -> None:
        self._found = None
        with suppress(*USER_ERRORS):  # while it is half typed
            if (mmse := self._mmse()).mmse_points:
                self._found = mmse_profile(mmse.mmse_points, mmse.mmse_maxima)
        self.profile.setText(self._found.total_sentence if self._found else "")
        self.profile_button.setEnabled(self._found is not None)

    def _open_profile(self) -> None:
        assert self._found
        dialog, view = Dialog(self, self.tr("MMSE profile"), 1000), FindingsView()
        view.setMinimumHeight(520)
        dialog.arrange(view, leave=self.tr("Close"))
        dialog.open()
        view.show_findings(self._found.findings)


def _line(value: float | None, hint: str = "") -> QLineEdit:
    return QLineEdit("" if value is None else f"{value:.15g}", placeholderText=hint)
