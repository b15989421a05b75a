"""Starting Qt and the window."""

import signal
import sys
from collections.abc import Callable

from PySide6.QtWidgets import QApplication, QMessageBox

from trailpen.app.error_log import log_error
from trailpen.app.errors import USER_ERRORS
from trailpen.app.files.drafts import remove_abandoned_drafts
from trailpen.app.gui.theme import apply_theme
from trailpen.app.gui.widgets import message
from trailpen.app.gui.window import MainWindow


def run_window(prepare: Callable[[MainWindow], None] = lambda window: None) -> None:
    remove_abandoned_drafts()
    application = QApplication(["trailpen"])
    apply_theme(application)
    window = MainWindow()
    sys.excepthook = lambda kind, error, where: report_error(window, error)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    window.show()
    prepare(window)
    application.exec()


def report_error(window: MainWindow, error: BaseException) -> None:
    """An error in the window never ends the program, and so never ends a block."""
    text = str(error) if isinstance(error, USER_ERRORS) else log_error(error)
    if not isinstance(above := QApplication.activeModalWidget(), QMessageBox):
        message(above or window, text)
