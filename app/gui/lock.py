"""Hiding a study when nobody has used the window for a while."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QTimer, Signal
from PySide6.QtGui import QGuiApplication, QWindow
from PySide6.QtWidgets import QWidget

from trailpen.app.errors import USER_ERRORS
from trailpen.app.gui.account_dialogs import secret_field
from trailpen.app.gui.dialog import form
from trailpen.app.gui.waiting import meanwhile
from trailpen.app.gui.widgets import STRETCH, Problem, button, card, centred, column, label, row
from trailpen.app.study.study import Access, sign_in

IDLE_MINUTES = 10
_INPUT = {QEvent.Type.KeyPress, QEvent.Type.MouseButtonPress, QEvent.Type.Wheel, QEvent.Type.TabletPress}


class IdleTimer(QTimer):
    """Each key or click in any of the program's windows starts it again."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent, interval=IDLE_MINUTES * 60_000)
        application = QGuiApplication.instance()
        assert isinstance(application, QGuiApplication)
        application.focusWindowChanged.connect(self._watch)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in _INPUT and self.isActive():
            self.start()
        return False

    def _watch(self, window: QWindow | None) -> None:
        if window:
            window.installEventFilter(self)


class LockPage(QWidget):
    unlocked = Signal()

    def __init__(self, access: Access, sign_out: Callable[[], object]) -> None:
        super().__init__()
        self._access, self.passphrase, self.problem = access, secret_field(), Problem()
        self.passphrase.returnPressed.connect(self._unlock)
        fields = form((self.tr("User"), label(access.user)), (self.tr("&Passphrase"), self.passphrase))
        buttons = row(
            STRETCH,
            button(self.tr("Sign &out"), sign_out),
            button(self.tr("Unlock (Enter)"), self._unlock, "primary"),
        )
        heading = label(self.tr("Trailpen is locked"), "heading")
        self.setLayout(column(centred(card(heading, fields, self.problem, buttons, width=460))))
        self.setFocusProxy(self.passphrase)

    def _unlock(self) -> None:
        try:
            meanwhile(sign_in, self._access.folder, self._access.user, self.passphrase.text())
        except USER_ERRORS as error:
            self.problem.tell(error)
            self.passphrase.selectAll()
        else:
            self.unlocked.emit()
