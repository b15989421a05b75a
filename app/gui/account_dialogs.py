"""Creating a study, signing in to one, and getting back in with the recovery key."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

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
from trailpen.app.study.backup_choice import SeveralLines, origin
from trailpen.app.study.keys import LEAST_PASSPHRASE_LENGTH, check_typed_back, new_recovery_key
from trailpen.app.study.study import Access, check_new_study, create_study, sign_in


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


class StudyDialog(Dialog):
    """Asks for a study's folder and a user."""

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent, title, 600)
        self.folder, self.user = FolderField(), QLineEdit()
        self.rows = (self.tr("Study &folder"), self.folder), (self.tr("&User"), self.user)


class AccessDialog(StudyDialog):
    """Once accepted, `access` opens the study, and `notes` are to be shown."""

    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent, title)
        self.access: Access
        self.notes: list[str] = []


class OpenDialog(AccessDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, parent.tr("Open a study"))
        self.passphrase = secret_field()
        self.folder.line.setText(last := str(remembered().value("study", "")))
        self.arrange(form(*self.rows, (self.tr("&Passphrase"), self.passphrase)), action=self.tr("Open"))
        (self.user if last else self.folder).setFocus()

    def apply(self) -> None:
        self.access = meanwhile(sign_in, self.folder.path(), self.user.text(), self.passphrase.text())


class NewStudyDialog(StudyDialog):
    """Once accepted, `create_study` makes the study. `recovery_key` is to be shown first."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, parent.tr("New study"))
        self.recovery_key = new_recovery_key()
        self.create_study: Callable[[], tuple[Access, str]]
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
        meanwhile(check_new_study, *account, backups)
        self.create_study = partial(create_study, *account, *setting, backups, recovery_key=self.recovery_key)

    def _list_norms(self) -> None:
        offer(self.norm, norms_for(self.test.currentData()), USUAL_NORMS[self.test.currentData()])
        self._advise()

    def _advise(self) -> None:
        self._advice.setText(norm_advice(self.norm.currentData()))


class RecoveryDialog(AccessDialog):
    """Sets a new passphrase with the recovery key."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, parent.tr("Set a new passphrase"))
        self.key, self.passphrase = QLineEdit(), NewPassphrase(self)
        fields = form(*self.rows, *self.passphrase.rows, (self.tr("&Recovery key"), self.key))
        self.arrange(fields, action=self.tr("Set"))

    def apply(self) -> None:
        given = self.folder.path(), self.key.text(), self.user.text(), self.passphrase.text()
        self.access = meanwhile(recover, *given)


class RestoreDialog(AccessDialog):
    """Makes a study from a backup. Where a place holds the backups of several copies, it asks which."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, parent.tr("Restore a backup"))
        self.backup, self.key, self.passphrase = FolderField(), QLineEdit(), NewPassphrase(self)
        self.folder.line.setPlaceholderText(self.tr("A new or empty one, for the restored study"))
        self.copies = choice({}, self.tr("The copy that was in use"))
        self.copies.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.copies.activated.connect(self._take_chosen)
        source, key = (self.tr("Bac&kup"), self.backup), (self.tr("&Recovery key"), self.key)
        advice = self.tr("Of a folder of backups, the newest is taken. The user gets every role.")
        fields = form(source, *self.rows, *self.passphrase.rows, key)
        self.arrange(fields, label(advice, "muted"), self.copies, action=self.tr("Restore"))
        self.copies.hide()

    def apply(self) -> None:
        given = self.folder.path(), self.key.text(), self.user.text(), self.passphrase.text()
        try:
            restored = meanwhile(restore, self.backup.path(), *given)
        except SeveralLines as several:
            self._offer_copies(several)
            question = self.tr(
                "These backups come from different copies of the study, as after a restore or a move. "
                "Choose the copy that was in use from the list."
            )
            raise InputError(question) from None
        self.access, self.notes = restored.access, restored.notes

    def _offer_copies(self, several: SeveralLines) -> None:
        texts = {"": self.tr("Choose a backup…")}
        for backup in several.newest:
            texts[str(backup.path)] = origin(backup) if backup.label else backup.path.name
        offer(self.copies, texts)
        self.copies.show()
        self.copies.setFocus()

    def _take_chosen(self) -> None:
        if path := self.copies.currentData():
            self.backup.line.setText(path)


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
