"""Asking why something is changed."""

from collections.abc import Callable

from PySide6.QtWidgets import QLineEdit, QWidget

from trailpen.app.gui.dialog import Dialog, form
from trailpen.app.gui.widgets import label
from trailpen.app.study.history import MAX_REASON_LENGTH, because, required_reason


def reason_field(owner: QWidget) -> QLineEdit:
    return QLineEdit(placeholderText=owner.tr("Examiners can read it too"), maxLength=MAX_REASON_LENGTH)


class ReasonDialog(Dialog):
    """Makes one change, once a reason is given. `change` is called with it."""

    def __init__(
        self, parent: QWidget, title: str, text: str, action: str, change: Callable[[str], object]
    ) -> None:
        super().__init__(parent, title)
        self._change, self.reason = change, reason_field(self)
        self.arrange(label(text), form((self.tr("&Reason"), self.reason)), action=action)

    def apply(self) -> None:
        with because(required_reason(self.reason.text())):
            self._change(self.reason.text())
