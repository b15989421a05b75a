"""The first view: open a study, create one, or try the demo."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QApplication, QLabel, QWidget

from trailpen.app.gui.account_dialogs import (
    AccessDialog,
    NewStudyDialog,
    OpenDialog,
    RecoveryDialog,
    RecoveryKeyDialog,
)
from trailpen.app.gui.jobs import Jobs, JobView
from trailpen.app.gui.remembered import remembered
from trailpen.app.gui.widgets import STRETCH, button, card, centred, column, label, row
from trailpen.app.study.study import Access


class Welcome(QWidget):
    signed_in = Signal(Access)
    demo_wanted = Signal()

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        icon = QLabel(pixmap=QApplication.windowIcon().pixmap(56))
        opens, creates = ("primary", "") if remembered().value("study") else ("", "primary")
        self.open_button = button(self.tr("&Open a study…"), lambda: self._ask(OpenDialog(self)), opens)
        self.new_button = button(self.tr("&New study…"), lambda: self._ask(NewStudyDialog(self)), creates)
        self.demo_button = button(self.tr("Try the &demo"), self.demo_wanted.emit)
        demo = self.tr("The demo uses simulated people. It needs no tablet and no passphrase.")
        ways_back = row(
            button(
                self.tr("&Forgotten passphrase…"), lambda: self._ask(RecoveryDialog(self, False)), "quiet"
            ),
            button(self.tr("&Restore a backup…"), lambda: self._ask(RecoveryDialog(self, True)), "quiet"),
            STRETCH,
        )
        choices = QWidget()
        choices.setLayout(
            column(row(self.open_button, self.new_button, self.demo_button), label(demo, "muted"), ways_back)
        )
        self.job = JobView(jobs, choices.setDisabled)
        self.notice = label(self.tr("Backing the study up. A large one takes up to a minute…"), "badge")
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
            remembered().setValue("study", str(dialog.access.folder))
            enter = partial(self.signed_in.emit, dialog.access)
            if dialog.recovery_key:
                RecoveryKeyDialog(self, dialog.recovery_key).then(enter)
            else:
                enter()

        dialog.then(accepted)
