"""The first view: open a study, create one, or try the demo."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QApplication, QLabel, QWidget

from trailpen.app.errors import USER_ERRORS
from trailpen.app.gui.account_dialogs import (
    AccessDialog,
    NewStudyDialog,
    OpenDialog,
    RecoveryDialog,
    RecoveryKeyDialog,
    RestoreDialog,
)
from trailpen.app.gui.jobs import Jobs, JobView
from trailpen.app.gui.remembered import remembered
from trailpen.app.gui.waiting import meanwhile
from trailpen.app.gui.widgets import STRETCH, button, card, centred, column, label, message, row
from trailpen.app.study.study import Access


class Welcome(QWidget):
    signed_in = Signal(Access)
    demo_wanted = Signal()

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        icon = QLabel(pixmap=QApplication.windowIcon().pixmap(56))
        opens, creates = ("primary", "") if remembered().value("study") else ("", "primary")
        self.open_button = button(self.tr("&Open a study…"), lambda: self._ask(OpenDialog(self)), opens)
        self.new_button = button(self.tr("&New study…"), self._ask_for_new_study, creates)
        self.demo_button = button(self.tr("Try the &demo"), self.demo_wanted.emit)
        demo = self.tr("The demo uses simulated people. It needs no tablet and no passphrase.")
        ways_back = row(
            button(self.tr("&Forgotten passphrase…"), lambda: self._ask(RecoveryDialog(self)), "quiet"),
            button(self.tr("&Restore a backup…"), lambda: self._ask(RestoreDialog(self)), "quiet"),
            STRETCH,
        )
        choices = QWidget()
        choices.setLayout(
            column(row(self.open_button, self.new_button, self.demo_button), label(demo, "muted"), ways_back)
        )
        self.job = JobView(jobs, choices.setDisabled)
        self.notice = label(self.tr("Backing the study up. You need not wait for it…"), "badge")
        self.notice.hide()
        about = self.tr(
            "Records the Trail Making Test as it is drawn on paper, scores it, and screens for impairment."
        )
        heading = row(icon, label("Trailpen", "title"), STRETCH)
        self.setLayout(
            column(centred(card(heading, label(about, "lead"), choices, self.notice, self.job, width=580)))
        )
        self.setFocusProxy(self.open_button if opens else self.new_button)

    def _ask(self, dialog: AccessDialog) -> None:
        def accepted() -> None:
            notes = dialog.notes
            self._enter(dialog.access)
            if notes:
                message(self.window(), "\n\n".join(notes))

        dialog.then(accepted)

    def _ask_for_new_study(self) -> None:
        """The recovery key is written down before the study exists."""

        def create() -> None:
            try:
                access, _ = meanwhile(dialog.create_study)
            except USER_ERRORS as error:
                self.job.problem.tell(self.tr("No study was made, so that key is void. {}").format(error))
            else:
                self._enter(access)

        dialog = NewStudyDialog(self)
        dialog.then(lambda: RecoveryKeyDialog(self, dialog.recovery_key).then(create))

    def _enter(self, access: Access) -> None:
        remembered().setValue("study", str(access.folder))
        self.signed_in.emit(access)
