"""The patient's pen is also a mouse. While it is in use, it must not press anything, here or elsewhere."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QGuiApplication, QScreen
from PySide6.QtWidgets import QApplication, QMenuBar, QWidget

_PRESSES = {
    QEvent.Type.MouseButtonPress,
    QEvent.Type.MouseButtonRelease,
    QEvent.Type.MouseButtonDblClick,
    QEvent.Type.NonClientAreaMouseButtonPress,
    QEvent.Type.ContextMenu,
    QEvent.Type.TouchBegin,
    QEvent.Type.Wheel,
}
_ON_TOP = Qt.WindowType.WindowStaysOnTopHint


class PointerGuard(QObject):
    """Fills the screen with the window, covers every other screen, and swallows all presses."""

    def __init__(self, owner: QWidget) -> None:
        super().__init__(owner)
        self._owner = owner
        self.is_on = False
        self.shields: list[QWidget] = []

    def switch(self, on: bool) -> None:
        application, window = QApplication.instance(), self._owner.window()
        if not application or on == self.is_on:
            return
        self.is_on = on
        (application.installEventFilter if on else application.removeEventFilter)(self)
        if handle := window.windowHandle():
            handle.setFlag(_ON_TOP, on)  # on the widget, this would close the window and open another
        for menus in window.findChildren(QMenuBar):
            menus.setHidden(on)  # or a tap on Alt takes the keyboard there
        full = Qt.WindowState.WindowFullScreen
        window.setWindowState(window.windowState() | full if on else window.windowState() & ~full)
        while self.shields:
            self.shields.pop().deleteLater()
        if on:
            self.shields = [
                _shield(screen) for screen in QGuiApplication.screens() if screen != window.screen()
            ]

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ApplicationDeactivate:  # the window still looks as if it had the keys
            (QApplication.activeModalWidget() or self._owner).activateWindow()
        return event.type() in _PRESSES


def _shield(screen: QScreen) -> QWidget:
    """It never takes the keyboard from the examiner."""
    shield = QWidget(f=Qt.WindowType.FramelessWindowHint | Qt.WindowType.WindowDoesNotAcceptFocus | _ON_TOP)
    shield.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
    shield.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
    shield.setScreen(screen)
    shield.setGeometry(screen.geometry())
    shield.showFullScreen()
    return shield
