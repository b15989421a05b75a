"""The main window. It shows the welcome view, an open study, or the lock over that study."""

import gc
import importlib
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.metadata import version
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING

from PySide6.QtGui import QCloseEvent, QKeySequence
from PySide6.QtWidgets import QDialog, QMainWindow, QMenu, QStackedWidget, QWidget

from trailpen.app.errors import USER_ERRORS
from trailpen.app.gui.jobs import Jobs
from trailpen.app.gui.last_backups import LastBackups
from trailpen.app.gui.lock import IdleTimer, LockPage
from trailpen.app.gui.remembered import remembered
from trailpen.app.gui.waiting import keep_painting, meanwhile
from trailpen.app.gui.welcome import Welcome
from trailpen.app.gui.widgets import message
from trailpen.app.launcher import add_launcher
from trailpen.app.notice import NOTICE
from trailpen.app.study.accounts import key_in_force_text, remove_account
from trailpen.app.study.study import Access, Study

if TYPE_CHECKING:
    from trailpen.app.gui.workspace import Workspace

_LONGEST_EXCHANGE_S = 20


def _load_the_rest() -> None:
    """All that an open study needs, while the user signs in."""
    importlib.import_module("trailpen.app.gui.menus")
    if not gc.get_freeze_count():
        gc.freeze()  # or each full collection would stall the window to walk through all the libraries


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("Trailpen")
        self.resize(1340, 690)
        self.restoreGeometry(remembered().value("geometry", b""))  # type: ignore[arg-type]
        self._jobs = Jobs(self)
        self.workspace: Workspace | None = None
        self.lock_page: LockPage | None = None
        self.idle = IdleTimer(self)
        self.idle.timeout.connect(self.lock)
        self.welcome = Welcome(self._jobs)
        self.welcome.signed_in.connect(self.open_study)
        self.welcome.demo_wanted.connect(self.start_demo)
        self._last_backups = LastBackups(self, lambda: not (self.workspace and self.workspace.test.desk))
        self._last_backups.running.connect(self.welcome.notice.setVisible)
        self._last_backups.failed.connect(self._tell_of_failure)
        self._last_exchange: Thread | None = None
        self._pages = QStackedWidget()
        self.setCentralWidget(self._pages)
        self._show(self.welcome)
        self._loader = ThreadPoolExecutor(1)
        self._loaded = self._loader.submit(_load_the_rest)

    def open_study(self, access: Access) -> None:
        meanwhile(self._loaded.result)
        from trailpen.app.gui.workspace import Workspace

        try:
            study = Study(access)
        except USER_ERRORS as error:
            self.welcome.job.problem.tell(error)
            return
        self.workspace = Workspace(study, self._jobs)
        self.workspace.removal_wanted.connect(self._remove_account)
        self.workspace.visiting.connect(lambda: self.idle.start())
        keep_painting()
        self._show(self.workspace)
        self.idle.start()

    def start_demo(
        self, folder: Path | None = None, profile: str = "mci", speed: float | None = None
    ) -> None:
        def play(access: Access) -> None:
            self.open_study(access)
            if self.workspace:
                from trailpen.app.gui.demo_player import DemoPlayer

                DemoPlayer(self.workspace, profile, speed)

        demo = meanwhile(importlib.import_module, "trailpen.app.operations.demo")
        self.welcome.job.run(partial(demo.build_demo, folder or demo.default_demo_folder()), play)

    def lock(self) -> None:
        """Never during a block. Open dialogs are hidden, and come back as they were."""
        space = self.workspace
        if space is None or self.lock_page or space.study.is_demo or space.test.is_busy:
            return
        dialogs = [dialog for dialog in self.findChildren(QDialog) if dialog.isVisible()]

        def unlock() -> None:
            self._drop_lock()
            self._show(space)
            for dialog in dialogs:
                dialog.show()

        for dialog in dialogs:
            dialog.hide()
        space.test.free_the_mouse()
        self.lock_page = LockPage(space.study.access, self.sign_out)
        self.lock_page.unlocked.connect(unlock)
        self._show(self.lock_page)

    def sign_out(self) -> bool:
        """Close the study, whose last backup carries on. False if it must stay open."""
        if self.workspace and not self.lock_page and self.workspace.warn_of_unsaved():
            return False
        return self._close_study(backs_up=True)

    def closeEvent(self, event: QCloseEvent) -> None:
        """It waits for the last backup. If that fails, the window stays this once, to say so."""
        if not self.sign_out() or not self._last_backups.wait():
            event.ignore()
            return
        self._wait_for_exchange()
        remembered().setValue("geometry", self.saveGeometry())
        self._loader.shutdown()
        self._jobs.close()

    def _close_study(self, backs_up: bool) -> bool:
        if (space := self.workspace) is None:
            return True
        if not space.test.shut_down():
            message(
                self, self.tr("The last block is not on disk yet. Mend the problem shown, then try again.")
            )
            return False
        self.workspace = None
        self.idle.stop()
        self._jobs.worker.abandon()
        for dialog in space.findChildren(QDialog):
            dialog.close()
        self._drop_lock()
        self._show(self.welcome)
        self.welcome.job.problem.tell(None)
        self._last_exchange = space.exchanges.finish() or self._last_exchange
        self._last_backups.follow(space.backups.finish(backs_up), space.study.name)
        space.study.close()
        space.deleteLater()
        return True

    def _wait_for_exchange(self) -> None:
        """Not for long: if the shared folder hangs, the changes go out after the next sign-in."""
        if self._last_exchange:
            meanwhile(self._last_exchange.join, _LONGEST_EXCHANGE_S)

    def _tell_of_failure(self, text: str) -> None:
        if self.workspace:
            message(self, text)
        else:
            self.welcome.job.problem.tell(text)

    def _show(self, page: QWidget) -> None:
        self._pages.addWidget(page)
        self._pages.setCurrentWidget(page)
        page.setFocus()
        for menu in self.menuBar().findChildren(QMenu):
            if menu.title():
                menu.deleteLater()
        self.menuBar().clear()
        file_menu = self.menuBar().addMenu(self.tr("F&ile"))
        if (space := self.workspace) and page is space:
            from trailpen.app.gui import menus

            menus.fill_file_menu(file_menu, space)
            menus.fill_study_menu(self.menuBar().addMenu(self.tr("Stud&y")), space)
            file_menu.addSeparator()
            file_menu.addAction(self.tr("&Lock"), QKeySequence("Ctrl+L"), self.lock).setDisabled(
                space.study.is_demo
            )
            space.visiting.connect(file_menu.addAction(self.tr("Sign &out"), self.sign_out).setDisabled)
            space.visiting.emit(space.test.desk is not None)
        file_menu.addAction(self.tr("&Quit"), QKeySequence("Ctrl+Q"), self.close)
        help_menu = self.menuBar().addMenu(self.tr("&Help"))
        help_menu.addAction(self.tr("Add a desktop &launcher"), self._add_launcher)
        help_menu.addAction(
            self.tr("&About"), lambda: message(self, f"Trailpen {version('trailpen')}\n\n{NOTICE}")
        )

    def _add_launcher(self) -> None:
        message(self, self.tr("The launcher is {}.").format(add_launcher()))

    def _drop_lock(self) -> None:
        if self.lock_page:
            self.lock_page.deleteLater()
        self.lock_page = None

    def _remove_account(self, user: str, recovery_key: str) -> None:
        def remove(access: Access) -> Access:
            with Study(access) as study:
                remove_account(study, user, recovery_key)
                return study.access

        assert self.workspace
        access = self.workspace.study.access
        if not self._close_study(backs_up=False):  # the removal begins with a backup of its own
            return
        self._last_backups.wait()
        self._wait_for_exchange()
        try:
            self.open_study(meanwhile(remove, access))
        except USER_ERRORS as error:
            which_key = meanwhile(key_in_force_text, access.folder, recovery_key)
            self.welcome.job.problem.tell(f"{error} {which_key}")
        if self.workspace:
            self.workspace.backups.start()
            message(self, self.tr("The account is removed, and the new recovery key is in force."))
