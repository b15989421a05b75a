"""Creating a study, and signing in to one."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QFormLayout, QLineEdit, QWidget

from trailpen.app.errors import USER_ERRORS, InputError
from trailpen.app.gui.widgets import STRETCH, Problem, button, column, label, row
from trailpen.app.study.keys import LEAST_PASSPHRASE_LENGTH
from trailpen.app.study.study import Access, create_study, sign_in


class StudyDialog(QDialog):
    """Once accepted, `access` opens the study. A new one also has its `recovery_key`."""

    def __init__(self, parent: QWidget, new: bool) -> None:
        super().__init__(parent)
        self._new = new
        self.access: Access
        self.recovery_key: str | None = None
        self.setWindowTitle(self.tr("New study") if new else self.tr("Open a study"))
        self.setMinimumWidth(560)
        self.folder, self.user = QLineEdit(), QLineEdit()
        self.passphrase, self.again = (QLineEdit(echoMode=QLineEdit.EchoMode.Password) for _ in range(2))
        self.problem = Problem()
        browse = button(self.tr("Browse…"), self._browse)
        form = QFormLayout()
        form.addRow(self.tr("Folder"), row(self.folder, browse))
        form.addRow(self.tr("&User"), self.user)
        form.addRow(self.tr("&Passphrase"), self.passphrase)
        if new:
            form.addRow(self.tr("Passphrase &again"), self.again)
            self.folder.setPlaceholderText(self.tr("A new or empty folder; its name is the study's"))
            self.passphrase.setPlaceholderText(
                self.tr("At least {} characters").format(LEAST_PASSPHRASE_LENGTH)
            )
        confirm = button(self.tr("Create") if new else self.tr("Open"), self.accept, "primary")
        actions = row(STRETCH, button(self.tr("Cancel"), self.reject), confirm)
        self.setLayout(
            column(label(self.windowTitle(), "heading"), form, self.problem, STRETCH, actions, margin=18)
        )
        confirm.setDefault(True)

    def accept(self) -> None:
        try:
            self._enter()
        except USER_ERRORS as error:
            self.problem.tell(error)
            self.adjustSize()
        else:
            super().accept()

    def _enter(self) -> None:
        folder = Path(self.folder.text().strip().strip('"')).expanduser()
        if not folder.is_absolute():
            raise InputError(self.tr("Give the folder's full path, or choose it with Browse."))
        account = self.user.text(), self.passphrase.text()
        if not self._new:
            self.access = sign_in(folder, *account)
        elif self.passphrase.text() != self.again.text():
            raise InputError(self.tr("The two passphrases differ. Type them again."))
        else:
            self.access, self.recovery_key = create_study(folder, *account)

    def _browse(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, self.windowTitle(), self.folder.text()):
            self.folder.setText(folder)


class RecoveryKeyDialog(QDialog):
    def __init__(self, parent: QWidget, recovery_key: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(self.tr("Recovery key"))
        key = label(recovery_key, "count", wrap=False)
        key.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        advice = self.tr(
            "Write this key on paper, and keep it away from this computer. It is not shown again. "
            "If the passphrase is lost, nothing else can open the study."
        )
        self.confirm = button(self.tr("I have written it down"), self.accept, "primary")
        self.confirm.setAutoDefault(False)  # a second press of Enter must not take the key away
        self.setLayout(
            column(
                label(self.windowTitle(), "heading"),
                label(advice),
                key,
                row(STRETCH, self.confirm),
                margin=18,
            )
        )

    def reject(self) -> None:
        """Escape must not take the key away either."""
