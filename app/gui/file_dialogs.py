"""Asking for files. Each gives None if the user thinks better of it."""

from collections import deque
from pathlib import Path

import platformdirs
from PySide6.QtCore import QCoreApplication, Qt
from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget

from trailpen.app.errors import InputError
from trailpen.app.gui.widgets import button, row

#: The last one used. It is not saved, since a folder may be named after a patient.
_folders = deque([platformdirs.user_documents_path()], maxlen=1)


class FolderField(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.line = QLineEdit()
        self.setLayout(row(self.line, button(self.tr("Browse…"), self._browse)))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setFocusProxy(self.line)

    def path(self) -> Path:
        folder = Path(self.line.text().strip().strip('"')).expanduser()
        if not folder.is_absolute():
            raise InputError(self.tr("Give the folder's full path, or choose it with Browse."))
        return folder

    def _browse(self) -> None:
        self.line.setText(str(folder_to_use(self) or self.line.text()))


def folder_to_use(parent: QWidget) -> Path | None:
    return _path(QFileDialog.getExistingDirectory(parent))


def table_to_read(parent: QWidget) -> Path | None:
    kinds = QCoreApplication.translate("files", "Tables (*.csv *.tsv *.txt *.xlsx);;All files (*)")
    return file_to_read(parent, kinds)


def file_to_read(parent: QWidget, kinds: str = "") -> Path | None:
    return _path(QFileDialog.getOpenFileName(parent, dir=str(_folders[-1]), filter=kinds)[0])


def file_to_write(parent: QWidget, name: str, kinds: str = "") -> Path | None:
    """The user has agreed to replace it, if it exists."""
    return _path(QFileDialog.getSaveFileName(parent, dir=str(_folders[-1] / name), filter=kinds)[0])


def folder_to_make(parent: QWidget, name: str) -> Path | None:
    caption = QCoreApplication.translate("files", "Name a new folder")
    option = QFileDialog.Option.DontConfirmOverwrite
    return _path(QFileDialog.getSaveFileName(parent, caption, str(_folders[-1] / name), options=option)[0])


def _path(text: str) -> Path | None:
    if not text:
        return None
    _folders.append(Path(text).parent)
    return Path(text)
