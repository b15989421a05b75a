"""One participant's details."""

from dataclasses import replace

from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QWidget

from trailpen.app.errors import InputError
from trailpen.app.gui.corrections.reason import reason_field
from trailpen.app.gui.widgets import choice
from trailpen.app.study.clock import today
from trailpen.app.study.participants import HANDS, SEXES, Participant


class ParticipantForm(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.shown = Participant("")
        self.code, self.name = QLineEdit(), QLineEdit()
        self.born = QLineEdit(placeholderText=self.tr("1951-03-27, or 1951"))
        self.education = QLineEdit(placeholderText=self.tr("Years"))
        unknown = {"": self.tr("Not known")}
        self.sex = choice(
            unknown | dict(zip(SEXES, (self.tr("Female"), self.tr("Male"), self.tr("Other")), strict=True))
        )
        self.hand = choice(unknown | dict(zip(HANDS, (self.tr("Right"), self.tr("Left")), strict=True)))
        self.consent = QCheckBox(self.tr("Has given consent to research"))
        self.consent.clicked.connect(self._date_consent)
        self.consent_date = QLineEdit(placeholderText=self.tr("Not known"))
        self.reason = reason_field(self)
        self._rows = form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow(self.tr("ID (required)"), self.code)
        form.addRow(self.tr("Name"), self.name)
        form.addRow(self.tr("Born"), self.born)
        form.addRow(self.tr("Sex"), self.sex)
        form.addRow(self.tr("Education"), self.education)
        form.addRow(self.tr("Writing hand"), self.hand)
        form.addRow("", self.consent)
        form.addRow(self.tr("Consent date"), self.consent_date)
        form.addRow(self.tr("Reason"), self.reason)
        self.setFocusProxy(self.code)

    def without_name(self) -> None:
        """For someone who does not meet the person, and so cannot take their consent either."""
        self._rows.setRowVisible(self.name, False)
        self.consent.setEnabled(False)
        self.consent_date.setEnabled(False)

    def ask_why(self) -> None:
        self._rows.setRowVisible(self.reason, True)
        self.reason.setFocus()

    @property
    def is_edited(self) -> bool:
        try:
            return self.typed() != self.shown
        except InputError:
            return True

    def show_participant(self, participant: Participant) -> None:
        self.shown = participant
        self.code.setText(participant.code)
        self.name.setText(participant.name)
        self.born.setText(participant.born)
        self.education.setText(
            "" if participant.education_years is None else f"{participant.education_years:g}"
        )
        self.sex.setCurrentIndex(self.sex.findData(participant.sex))
        self.hand.setCurrentIndex(self.hand.findData(participant.hand))
        self.consent.setChecked(participant.research_consent)
        self.consent_date.setText(participant.consent_date or "")
        self.reason.clear()
        self._rows.setRowVisible(self.reason, False)

    def typed(self) -> Participant:
        education = self.education.text().strip().replace(",", ".")
        try:
            education_years = float(education) if education else None
        except ValueError:
            raise InputError(self.tr("Education must be a number of years, such as 12.")) from None
        return replace(
            self.shown,
            code=self.code.text(),
            name=self.name.text(),
            born=self.born.text(),
            sex=self.sex.currentData(),
            education_years=education_years,
            hand=self.hand.currentData(),
            research_consent=self.consent.isChecked(),
            consent_date=self.consent_date.text().strip() or None,
        )

    def _date_consent(self, given: bool) -> None:
        is_changed = given != self.shown.research_consent
        self.consent_date.setText(today().isoformat() if is_changed else self.shown.consent_date or "")
