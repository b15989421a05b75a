"""Accounts, passphrases and erasure."""

from collections.abc import Sequence

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from trailpen.app.errors import InputError
from trailpen.app.gui.account_dialogs import NewPassphrase
from trailpen.app.gui.dialog import Dialog, form
from trailpen.app.gui.waiting import meanwhile_in
from trailpen.app.gui.widgets import label
from trailpen.app.operations.finding import known_participant
from trailpen.app.study import accounts
from trailpen.app.study.erasure import Erasure, erase_participant
from trailpen.app.study.roles import ROLES
from trailpen.app.study.study import Study


class AccountDialog(Dialog):
    """Changes a user's roles or, with no user, adds an account."""

    def __init__(self, parent: QWidget, study: Study, user: str = "", roles: Sequence[str] = ()) -> None:
        super().__init__(
            parent, parent.tr("The roles of {}").format(user) if user else parent.tr("New account"), 560
        )
        self._study, self._is_new = study, not user
        self.user, self.passphrase = QLineEdit(user), NewPassphrase(self)
        self.roles = {
            role: QCheckBox(f"{role.capitalize()}: {text[0].lower()}{text[1:]}")
            for role, text in ROLES.items()
        }
        for role, box in self.roles.items():
            box.setChecked(role in roles)
        first = label(self.tr("A change applies from their next sign-in."), "muted")
        fields = first if user else form((self.tr("&User"), self.user), *self.passphrase.rows)
        self.arrange(fields, *self.roles.values(), action=self.tr("Save"))

    def apply(self) -> None:
        roles = [role for role, box in self.roles.items() if box.isChecked()]
        if self._is_new:
            meanwhile_in(self._study, accounts.add_account, self.user.text(), self.passphrase.text(), roles)
        else:
            accounts.set_roles(self._study, self.user.text(), roles)


class PassphraseDialog(Dialog):
    def __init__(self, parent: QWidget, study: Study, user: str) -> None:
        super().__init__(parent, parent.tr("A new passphrase for {}").format(user))
        self._study, self._user, self.passphrase = study, user, NewPassphrase(self)
        self.arrange(form(*self.passphrase.rows), action=self.tr("Set"))

    def apply(self) -> None:
        meanwhile_in(self._study, accounts.set_passphrase, self._user, self.passphrase.text())


class EraseDialog(Dialog):
    def __init__(self, parent: QWidget, study: Study) -> None:
        super().__init__(parent, parent.tr("Erase a participant"))
        self._study, self.code, self.again = study, QLineEdit(), QLineEdit()
        self.erasure: Erasure
        advice = self.tr(
            "All their details, visits and recordings go for good, and so does any model that learnt from "
            "them, here and at linked desks. This cannot be undone."
        )
        fields = form((self.tr("&ID"), self.code), (self.tr("ID &again"), self.again))
        self.arrange(label(advice), fields, action=self.tr("Erase"))

    def apply(self) -> None:
        if self.code.text().strip().casefold() != self.again.text().strip().casefold():
            raise InputError(self.tr("The two IDs differ. Type them again."))
        participant = known_participant(self._study, self.code.text(), undone=True)
        self.erasure = meanwhile_in(self._study, erase_participant, participant)
