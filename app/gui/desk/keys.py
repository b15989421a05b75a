"""The keys of the Test tab. Those that work at the moment are on show, as buttons."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtWidgets import QGridLayout, QPushButton, QWidget

from trailpen.app.gui.widgets import key_button


class Key(NamedTuple):
    key: str
    text: str
    action: Callable[[], object]
    primary: bool = False


class KeyPad(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(6)
        for side in range(2):
            self._grid.setColumnStretch(side, 1)
        self.buttons: dict[str, QPushButton] = {}

    def show_keys(self, keys: list[Key]) -> None:
        for old in self.buttons.values():
            self._grid.removeWidget(old)
            old.hide()
            old.deleteLater()
        self.buttons, cell = {}, 0
        for key in keys:
            new = key_button(key.key, f"{key.text} ({key.key})", key.action, "primary" if key.primary else "")
            self._grid.addWidget(new, *divmod(cell, 2), 1, 1 + key.primary)
            new.show()
            self.buttons[key.key], cell = new, cell + 1 + key.primary
