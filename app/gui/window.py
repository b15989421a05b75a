"""The main window: the welcome view until a study is open, and then that study."""

from pathlib import Path

from PySide6.QtGui import QCloseEvent, QKeySequence
from PySide6.QtWidgets import QDialog, QMainWindow, QStackedWidget

from trailpen.app.errors import USER_ERRORS
from trailpen.app.gui.demo_player import DemoPlayer
from trailpen.app.gui.jobs import Jobs
from trailpen.app.gui.review.agreement import AgreementDialog
from trailpen.app.gui.sheets.settings import PrintDialog, SettingsDialog
from trailpen.app.gui.sheets.teach import TeachDialog
from trailpen.app.gui.welcome import Welcome
from trailpen.app.gui.widgets import message
from trailpen.app.gui.workspace import Workspace
from trailpen.app.operations.demo import default_demo_folder
from trailpen.app.study.study import Access, Study


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("Trailpen")
        self.resize(1340, 690)
        self._jobs = Jobs(self)
        self.workspace: Workspace | None = None
        self.welcome = Welcome(self._jobs)
        self.welcome.signed_in.connect(self.open_study)
        self.welcome.demo_wanted.connect(lambda: self.start_demo(default_demo_folder()))
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self.setCentralWidget(self._pages)

    def open_study(self, access: Access) -> None:
        try:
            study = Study(access)
        except USER_ERRORS as error:
            self.welcome.job.problem.tell(error)
            return
        self.workspace = Workspace(study, self._jobs)
        self._pages.addWidget(self.workspace)
        self._pages.setCurrentWidget(self.workspace)
        self.workspace.setFocus()
        self._add_menu(self.workspace)

    def _add_menu(self, workspace: Workspace) -> None:
        study, pens = workspace.study, workspace.test.pens
        menu = self.menuBar().addMenu(self.tr("Stud&y"))
        for text, key, action in (
            (self.tr("&Print the sheets…"), "Ctrl+P", lambda: PrintDialog(self, study).open()),
            (self.tr("&Check the tablet…"), "Ctrl+K", workspace.test.check_tablet),
            (self.tr("&Teach your own sheet…"), "Ctrl+T", lambda: TeachDialog(self, study, pens).open()),
            (self.tr("Scoring &agreement…"), "Ctrl+G", lambda: AgreementDialog(self, study).open()),
            (self.tr("&Settings…"), "Ctrl+,", lambda: SettingsDialog(self, study).open()),
        ):
            workspace.visiting.connect(menu.addAction(text, QKeySequence(key), action).setDisabled)
        menu.addSeparator()
        menu.addAction(self.tr("&Quit"), QKeySequence("Ctrl+Q"), self.close)

    def start_demo(self, folder: Path, profile: str = "mci", speed: float | None = None) -> None:
        def play(access: Access) -> None:
            self.open_study(access)
            if self.workspace:
                DemoPlayer(self.workspace, profile, speed)

        self.welcome.build_demo(folder, play)

    def closeEvent(self, event: QCloseEvent) -> None:
        if workspace := self.workspace:
            if not workspace.test.shut_down():
                message(
                    self, self.tr("The last block is not on disk yet. Mend the problem shown, then close.")
                )
                event.ignore()
                return
            for dialog in self.findChildren(QDialog):
                dialog.close()
            self.workspace = None
            workspace.hide()
            workspace.study.close()
        self._jobs.close()
