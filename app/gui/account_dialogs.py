"""Creating a study, signing in to one, and getting back in with the recovery key."""

from PySide6.QtWidgets import QLineEdit, QWidget

from trailpen.analysis.norms.catalogue import USUAL_NORMS, norm_advice, norms_for
from trailpen.analysis.trail.catalogue import TESTS
from trailpen.app.errors import InputError
from trailpen.app.gui.dialog import Dialog, form
from trailpen.app.gui.file_dialogs import FolderField
from trailpen.app.gui.remembered import remembered
from trailpen.app.gui.waiting import meanwhile
from trailpen.app.gui.widgets import STRETCH, button, choice, label, offer, row
from trailpen.app.operations.restoring import restore
from trailpen.app.study.accounts import recover
from trailpen.app.study.keys import LEAST_PASSPHRASE_LENGTH, check_typed_back
from trailpen.app.study.study import Access, create_study, sign_in


def secret_field() -> QLineEdit:
    return QLineEdit(echoMode=QLineEdit.EchoMode.Password)


class NewPassphrase:
    """Two fields for a form."""

    def __init__(self, owner: QWidget) -> None:
        self.first, self.again = secret_field(), secret_field()
        self.first.setPlaceholderText(owner.tr("At least {} characters").format(LEAST_PASSPHRASE_LENGTH))
        self.rows = (owner.tr("New &passphrase"), self.first), (owner.tr("Passphrase &again"), self.again)

    def text(self) -> str:
        if self.first.text() != self.again.text():
            raise InputError(self.first.tr("The two passphrases differ. Type them again."))
        return self.first.text()


class AccessDialog(Dialog):
    """Once accepted, `access` opens the study."""

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent, title, 600)
        self.access: Access
        #: Of a new study.
        self.recovery_key: str | None = None
        self.folder, self.user = FolderField(), QLineEdit()
        self.rows = (self.tr("Study &folder"), self.folder), (self.tr("&User"), self.user)


class OpenDialog(AccessDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, parent.tr("Open a study"))
        self.passphrase = secret_field()
        self.folder.line.setText(last := str(remembered().value("study", "")))
        self.arrange(form(*self.rows, (self.tr("&Passphrase"), self.passphrase)), action=self.tr("Open"))
        (self.user if last else self.folder).setFocus()

    def apply(self) -> None:
        self.access = meanwhile(sign_in, self.folder.path(), self.user.text(), self.passphrase.text())


class NewStudyDialog(AccessDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, parent.tr("New study"))
        self.folder.line.setPlaceholderText(self.tr("A new or empty one, on this computer"))
        self.passphrase, self.backups = NewPassphrase(self), FolderField()
        self.backups.line.setPlaceholderText(self.tr("Best on another disk. If empty, on this computer"))
        self.test, self.norm, self._advice = choice(TESTS), choice({}), label(role="muted")
        self.test.currentIndexChanged.connect(self._list_norms)
        self.norm.activated.connect(self._advise)
        self._list_norms()
        setting = (
            (self.tr("Bac&kups go to"), self.backups),
            (self.tr("&Test"), self.test),
            (self.tr("&Norm"), self.norm),
        )
        self.arrange(
            form(*self.rows, *self.passphrase.rows, *setting), self._advice, action=self.tr("Create")
        )

    def apply(self) -> None:
        account = self.folder.path(), self.user.text(), self.passphrase.text()
        setting = self.test.currentData(), self.norm.currentData()
        backups = self.backups.path() if self.backups.line.text().strip() else None
        self.access, self.recovery_key = meanwhile(create_study, *account, *setting, backups)

    def _list_norms(self) -> None:
        offer(self.norm, norms_for(self.test.currentData()), USUAL_NORMS[self.test.currentData()])
        self._advise()

    def _advise(self) -> None:
        self._advice.setText(norm_advice(self.norm.currentData()))


class RecoveryDialog(AccessDialog):
    """Sets a new passphrase, in a study as it stands or in one that is restored from a backup."""

    def __init__(self, parent: QWidget, restores: bool) -> None:
        super().__init__(
            parent, parent.tr("Restore a backup") if restores else parent.tr("Set a new passphrase")
        )
        self.backup = FolderField() if restores else None
        self.key, self.passphrase = QLineEdit(), NewPassphrase(self)
        if restores:
            self.folder.line.setPlaceholderText(self.tr("A new or empty one, for the restored study"))
        source = [(self.tr("Bac&kup"), self.backup)] if self.backup else []
        fields = form(*source, *self.rows, *self.passphrase.rows, (self.tr("&Recovery key"), self.key))
        advice = self.tr("Of a folder of backups, the newest is taken. The user gets every role.") * restores
        self.arrange(
            fields, label(advice, "muted"), action=self.tr("Restore") if restores else self.tr("Set")
        )

    def apply(self) -> None:
        given = self.folder.path(), self.key.text(), self.user.text(), self.passphrase.text()
        self.access = (
            meanwhile(restore, self.backup.path(), *given) if self.backup else meanwhile(recover, *given)
        )


class RecoveryKeyDialog(Dialog):
    """The key must be typed back while it is out of sight. With `binding`, there is no other way out."""

    def __init__(self, parent: QWidget, recovery_key: str, binding: bool = True) -> None:
        super().__init__(parent, parent.tr("Recovery key"), 620)
        self._key, self._binding = recovery_key, binding
        self.shown, self.typed = label(recovery_key, "count", wrap=False), QLineEdit()
        self.typed.textChanged.connect(lambda text: self.shown.setText("•" * 8 if text else recovery_key))
        advice = self.tr(
            "Write this key on paper, and keep it away from this computer. After this step it is never "
            "shown. It replaces a lost passphrase, and nothing else restores a backup."
        )
        again = button(self.tr("&Show it again"), self.typed.clear)
        fields = form((self.tr("&Type it back"), self.typed))
        self.arrange(label(advice), row(self.shown, STRETCH, again), fields, action=self.tr("Go on"))
        self.cancel.setVisible(not binding)
        self.typed.setFocus()

    def apply(self) -> None:
        check_typed_back(self._key, self.typed.text())

    def reject(self) -> None:
        if not self._binding:
            super().reject()
