"""A dialog in the house style: a heading, its parts, room for a problem, and its buttons."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QLayout, QPushButton, QWidget

from trailpen.app.errors import USER_ERRORS
from trailpen.app.gui.widgets import STRETCH, Problem, button, column, label, row


class Dialog(QDialog):
    """Subclasses do their work in `apply`. If it raises a user's error, the dialog shows that and stays."""

    def __init__(self, parent: QWidget, title: str, width: int = 520) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(width)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.problem = Problem()

    def arrange(
        self,
        *parts: QWidget | QLayout | None,
        action: str = "",
        leave: str = "",
        beside: QWidget | None = None,
    ) -> None:
        """`action` names what Enter does. `beside` takes the full height, to the left of all the rest."""
        self.confirm = button(self.tr("{} (Enter)").format(action), self.accept, "primary")
        self.cancel = button(self.tr("{} (Esc)").format(leave or self.tr("Cancel")), self.reject)
        buttons = row(STRETCH, self.cancel, self.confirm)
        body = column(label(self.windowTitle(), "heading"), *parts, self.problem, buttons)
        self.setLayout(layout := row(*([beside] if beside else []), body, margin=18))
        layout.setStretch(0, 1)
        self.confirm.setVisible(bool(action))
        for other in self.findChildren(QPushButton):
            other.setAutoDefault(False)
        self.confirm.setDefault(True)

    def then(self, on_accepted: Callable[[], object]) -> None:
        """Opens it."""
        self.accepted.connect(on_accepted)
        self.open()

    def apply(self) -> None:
        pass

    def accept(self) -> None:
        try:
            self.apply()
        except USER_ERRORS as error:
            self.tell(error)
        else:
            super().accept()

    def tell(self, problem: object) -> None:
        self.problem.tell(problem)
        self.resize(self.size().expandedTo(self.sizeHint()))


class Question(Dialog):
    def __init__(self, parent: QWidget, title: str, text: str, action: str) -> None:
        super().__init__(parent, title)
        self.arrange(label(text), action=action)


def form(*rows: tuple[str, QWidget | QLayout]) -> QFormLayout:
    layout = QFormLayout()
    for text, field in rows:
        layout.addRow(text, field)
    return layout
