"""Waiting for short work without freezing the window."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from PySide6.QtCore import QEventLoop, Qt
from PySide6.QtWidgets import QApplication

from trailpen.app.study.study import Study


def keep_painting() -> None:
    """Between the steps of work that has to be done on the window's own thread."""
    QApplication.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)


def meanwhile[Result](work: Callable[..., Result], *arguments: Any) -> Result:
    """The work runs in another thread. The window is painted, but takes no input until it is done."""
    QApplication.setOverrideCursor(Qt.CursorShape.WaitCursor)
    try:
        with ThreadPoolExecutor(1) as pool:
            future = pool.submit(work, *arguments)
            while wait([future], 0.01).not_done:
                keep_painting()
        return future.result()
    finally:
        QApplication.restoreOverrideCursor()


def meanwhile_in[Result](study: Study, operation: Callable[..., Result], *arguments: Any) -> Result:
    """The operation gets a connection of its own, since one serves one thread."""

    def work() -> Result:
        with Study(study.access) as own:
            return operation(own, *arguments)

    return meanwhile(work)
