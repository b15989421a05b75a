"""The first view: open a study, create one, or try the demo."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QApplication, QLabel, QWidget

from trailpen.app.gui.account_dialogs import RecoveryKeyDialog, StudyDialog
from trailpen.app.gui.jobs import Jobs, JobView
from trailpen.app.gui.widgets import STRETCH, button, card, centred, column, label, row
from trailpen.app.operations.demo import build_demo
from trailpen.app.study.study import Access


class Welcome(QWidget):
    signed_in = Signal(Access)
    demo_wanted = Signal()

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        icon = QLabel(pixmap=QApplication.windowIcon().pixmap(56))
        self.open_button = button(self.tr("&Open a study…"), lambda: self._ask(new=False), "primary")
        self.new_button = button(self.tr("&New study…"), lambda: self._ask(new=True))
        self.demo_button = button(self.tr("Try the &demo"), self.demo_wanted.emit)
        choices = QWidget()
        choices.setLayout(row(self.open_button, self.new_button, self.demo_button))
        self.job = JobView(jobs, choices.setDisabled)
        about = self.tr(
            "Records the Trail Making Test as it is drawn on paper, scores it, and screens for impairment."
        )
        demo = self.tr("The demo uses simulated people. It needs no tablet and no passphrase.")
        heading = row(icon, label("Trailpen", "title"), STRETCH)
        panel = card(heading, label(about, "lead"), choices, label(demo, "muted"), self.job, width=580)
        self.setLayout(column(centred(panel)))

    def build_demo(self, folder: Path, on_done: Callable[[Access], None]) -> None:
        self.job.run(partial(build_demo, folder), on_done)

    def _ask(self, new: bool) -> None:
        def accepted() -> None:
            access = dialog.access
            if dialog.recovery_key:
                reminder = RecoveryKeyDialog(self, dialog.recovery_key)
                reminder.accepted.connect(lambda: self.signed_in.emit(access))
                reminder.finished.connect(reminder.deleteLater)
                reminder.open()
            else:
                self.signed_in.emit(access)

        dialog = StudyDialog(self, new)
        dialog.accepted.connect(accepted)
        dialog.open()
