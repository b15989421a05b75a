"""The list of a study's scores that wait for review."""

from PySide6.QtWidgets import QWidget

from trailpen.app.gui.dialog import Dialog
from trailpen.app.gui.jobs import Jobs, JobView
from trailpen.app.gui.review.dialog import ReviewDialog
from trailpen.app.gui.widgets import fill, label, table
from trailpen.app.operations.waiting_reviews import Waiting, waiting_reviews
from trailpen.app.study.blocks import get_block
from trailpen.app.study.study import Study


class WaitingDialog(Dialog):
    def __init__(self, parent: QWidget, study: Study, jobs: Jobs) -> None:
        super().__init__(parent, parent.tr("Scores to review"), 760)
        self._study, self._waiting = study, list[Waiting]()
        self.blocks = table([self.tr("ID"), self.tr("Visit"), self.tr("Sheet"), self.tr("Why")])
        self.blocks.setAccessibleName(self.tr("Scores to review"))
        self.blocks.setMinimumHeight(320)
        self.blocks.doubleClicked.connect(self.accept)
        self.note, self.job = label(role="muted"), JobView(jobs, self._show_busy)
        self.arrange(self.blocks, self.note, self.job, action=self.tr("Review"), leave=self.tr("Close"))
        self._load()

    def accept(self) -> None:
        """Opens the review of the chosen block, and stays."""
        if self._waiting and not self.job.is_busy:
            block = get_block(self._study, self._waiting[self.blocks.currentRow()].block_id)
            ReviewDialog(self, self._study, block).then(self._load)

    def reject(self) -> None:
        if self.job.is_busy:
            self._leaves = True
            self.job.cancel()
        else:
            super().reject()

    def _load(self) -> None:
        self._leaves = False
        self.job.run_in(self._study, waiting_reviews, self._show)

    def _show_busy(self, is_busy: bool) -> None:
        if self._leaves and not is_busy:
            super().reject()

    def _show(self, waiting: list[Waiting]) -> None:
        self._waiting = waiting
        fill(
            self.blocks, [[block.participant, block.day, block.sheet, self._why(block)] for block in waiting]
        )
        self.blocks.selectRow(0)
        self.confirm.setEnabled(bool(waiting))
        listed = self.tr("Until they are reviewed, these stay out of training, norms and statistics.")
        self.note.setText(listed if waiting else self.tr("No score needs review."))

    def _why(self, block: Waiting) -> str:
        if "rescored" in block.needs_review:
            return self.tr("Given under earlier rules")
        return self.tr("Doubts: {}").format(len(block.needs_review))
