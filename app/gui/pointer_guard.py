"""The patient's pen is also a mouse. While it is in use, it must not press anything in this program."""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QApplication

_PRESSES = {
    QEvent.Type.MouseButtonPress,
    QEvent.Type.MouseButtonRelease,
    QEvent.Type.MouseButtonDblClick,
    QEvent.Type.ContextMenu,
    QEvent.Type.TouchBegin,
    QEvent.Type.Wheel,
}


class PointerGuard(QObject):
    is_on = False

    def switch(self, on: bool) -> None:
        application = QApplication.instance()
        if application and on != self.is_on:
            self.is_on = on
            (application.installEventFilter if on else application.removeEventFilter)(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        return event.type() in _PRESSES
