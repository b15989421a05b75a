"""Creating a study, and signing in to one."""

from pathlib import Path

from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QWidget

from trailpen.analysis.norms.catalogue import USUAL_NORMS, norm_advice, norms_for
from trailpen.analysis.trail.catalogue import TESTS
from trailpen.app.errors import InputError
from trailpen.app.gui.dialog import Dialog, form
from trailpen.app.gui.widgets import STRETCH, button, choice, column, label, offer, row, selectable
from trailpen.app.study.keys import LEAST_PASSPHRASE_LENGTH
from trailpen.app.study.study import Access, create_study, sign_in


class StudyDialog(Dialog):
    """Once accepted, `access` opens the study. A new one also has its `recovery_key`."""

    def __init__(self, parent: QWidget, new: bool) -> None:
        super().__init__(parent, parent.tr("New study") if new else parent.tr("Open a study"), 560)
        self._new = new
        self.access: Access
        self.recovery_key: str | None = None
        self.folder, self.user = QLineEdit(), QLineEdit()
        self.passphrase, self.again = (QLineEdit(echoMode=QLineEdit.EchoMode.Password) for _ in range(2))
        self.test, self.norm, self._advice = choice(TESTS), choice({}), label(role="muted")
        self.test.currentIndexChanged.connect(self._list_norms)
        self.norm.activated.connect(self._advise)
        self._list_norms()
        extras = [
            (self.tr("Passphrase &again"), self.again),
            (self.tr("&Test"), self.test),
            (self.tr("&Norm"), self.norm),
            ("", self._advice),
        ]
        fields = form(
            (self.tr("Folder"), row(self.folder, button(self.tr("&Browse…"), self._browse))),
            (self.tr("&User"), self.user),
            (self.tr("&Passphrase"), self.passphrase),
            *(extras if new else []),
        )
        if new:
            self.folder.setPlaceholderText(self.tr("A new or empty folder; its name is the study's"))
            self.passphrase.setPlaceholderText(
                self.tr("At least {} characters").format(LEAST_PASSPHRASE_LENGTH)
            )
        self.arrange(fields, STRETCH, action=self.tr("Create") if new else self.tr("Open"))

    def apply(self) -> None:
        folder = Path(self.folder.text().strip().strip('"')).expanduser()
        if not folder.is_absolute():
            raise InputError(self.tr("Give the folder's full path, or choose it with Browse."))
        account = self.user.text(), self.passphrase.text()
        if not self._new:
            self.access = sign_in(folder, *account)
        elif self.passphrase.text() != self.again.text():
            raise InputError(self.tr("The two passphrases differ. Type them again."))
        else:
            self.access, self.recovery_key = create_study(
                folder, *account, self.test.currentData(), self.norm.currentData()
            )

    def _list_norms(self) -> None:
        offer(self.norm, norms_for(self.test.currentData()), USUAL_NORMS[self.test.currentData()])
        self._advise()

    def _advise(self) -> None:
        self._advice.setText(norm_advice(self.norm.currentData()))

    def _browse(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, self.windowTitle(), self.folder.text()):
            self.folder.setText(folder)


class RecoveryKeyDialog(QDialog):
    def __init__(self, parent: QWidget, recovery_key: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(self.tr("Recovery key"))
        key = selectable(label(recovery_key, "count", wrap=False))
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
