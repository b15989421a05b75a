"""Asking what day it is, when the computer's clock has jumped."""

from PySide6.QtWidgets import QLineEdit, QWidget

from trailpen.app.errors import InputError
from trailpen.app.gui.dialog import Dialog, form
from trailpen.app.gui.widgets import label
from trailpen.app.study.clock import confirm_today
from trailpen.app.study.participants import parse_day
from trailpen.app.study.study import Study


class ClockDialog(Dialog):
    def __init__(self, parent: QWidget, study: Study, doubt: str) -> None:
        super().__init__(parent, parent.tr("Is the clock right?"))
        self._study, self.day = study, QLineEdit(placeholderText=self.tr("As in 2024-03-27"))
        advice = label(self.tr("The visit will be dated by it. Check today's date on a calendar or a phone."))
        self.arrange(label(doubt), advice, form((self.tr("&Today is"), self.day)), action=self.tr("Go on"))

    def apply(self) -> None:
        if (day := parse_day(self.day.text())) is None:
            raise InputError(self.tr("Type today's date, as in 2024-03-27."))
        confirm_today(self._study, day)
