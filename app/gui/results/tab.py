"""One visit's traces, scores, features and screen."""

from collections import Counter
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QGridLayout, QScrollArea, QWidget

from trailpen.app.gui.canvas import Canvas
from trailpen.app.gui.desk.guidance import Guidance
from trailpen.app.gui.jobs import Jobs
from trailpen.app.gui.results.measure_table import MeasureTable
from trailpen.app.gui.results.screen_panel import ScreenPanel
from trailpen.app.gui.review.dialog import ReviewDialog
from trailpen.app.gui.widgets import STRETCH, Problem, button, card, centred, column, label, row
from trailpen.app.operations.results import BlockResult, VisitResult, visit_result
from trailpen.app.study.participants import Participant, get_participant
from trailpen.app.study.study import Study
from trailpen.app.study.visits import CONDITIONS, Visit, get_visit
from trailpen.app.worker import Job, in_study


class ResultsTab(QWidget):
    def __init__(self, study: Study, jobs: Jobs) -> None:
        super().__init__()
        self._study, self._jobs, self._guidance = study, jobs, Guidance(self)
        self._page = QWidget()
        self._layout = column(self._page)
        self.setLayout(self._layout)
        self.show_visit(None)

    def show_visit(self, visit_id: str | None) -> None:
        self.visit_id = visit_id
        self.participant: Participant | None = None
        self.result: VisitResult | None = None
        if visit_id is None:
            self._show_text(self.tr("Choose a visit under Participants, and show its result."))
            return
        self.participant = get_participant(self._study, get_visit(self._study, visit_id).participant_id)
        self._show_text(self.tr("Measuring the visit…"))
        work = partial(in_study, self._study.access, partial(visit_result, visit_id=visit_id))
        self._jobs.submit(Job(work, self._show_result, partial(self._show_error, visit_id)))

    def _show_error(self, visit_id: str, error: Exception) -> None:
        if visit_id == self.visit_id:
            self._show_page(centred(card(label(str(error), "problem"), width=640)))

    def _show_text(self, text: str) -> None:
        self._show_page(centred(label(text, "lead", wrap=False)))

    def _show_page(self, page: QWidget) -> None:
        self._layout.replaceWidget(self._page, page)
        self._page.hide()
        self._page.deleteLater()
        self._page = page

    def _show_result(self, result: VisitResult) -> None:
        if result.visit.id != self.visit_id:
            return
        self.result = result
        titles = self._titles(result)
        traces = QWidget()
        grid = QGridLayout(traces)
        grid.setContentsMargins(0, 0, 0, 0)
        for at, (block, title) in enumerate(zip(result.blocks, titles, strict=True)):
            grid.addWidget(self._trace(block, title, at + 1), *divmod(at, 2))
        scroller = QScrollArea(widgetResizable=True)
        scroller.setFrameShape(QFrame.Shape.NoFrame)
        scroller.setWidget(traces)
        heading = (
            self.tr("Visit of {}, with simulated blocks") if result.simulated else self.tr("Visit of {}")
        )
        notes, noted = Problem(), self._notes(result.visit)
        notes.tell(noted and self.tr("Examiner's notes: {}").format(noted))
        measures = column(notes, card(ScreenPanel(result)), MeasureTable(result, titles))
        measures.setStretch(2, 1)
        layout = row(
            column(label(heading.format(result.visit.when), "strong"), scroller), measures, margin=12
        )
        layout.setStretch(0, 2)
        layout.setStretch(1, 3)
        page = QWidget()
        page.setLayout(layout)
        self._show_page(page)

    def _review(self, block: BlockResult) -> None:
        dialog = ReviewDialog(self, self._study, block.scored.block)
        dialog.accepted.connect(lambda: self.show_visit(self.visit_id))
        dialog.open()

    def _notes(self, visit: Visit) -> str:
        noted = [
            (self.tr("limited by {}") if limited else self.tr("{}, not limiting")).format(CONDITIONS[name])
            for name, limited in visit.conditions.items()
        ]
        return "; ".join(filter(None, [*noted, visit.note]))

    def _titles(self, result: VisitResult) -> list[str]:
        """Numbered where a sheet was attempted more than once."""
        names = [block.scored.block.sheet.title for block in result.blocks]
        attempts = Counter(names)
        return [
            self.tr("{}, try {}").format(name, names[: at + 1].count(name)) if attempts[name] > 1 else name
            for at, name in enumerate(names)
        ]

    def _trace(self, block: BlockResult, title: str, number: int) -> QWidget:
        canvas = Canvas()
        canvas.show_block(block.scored)
        remarks = self._guidance.remarks(block.scored, block.counts)
        caption = label("\n".join([f"{title}: {self._guidance.outcome(block.scored)}", *remarks]))
        caption.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        review = button(self.tr("&{} Review…").format(number), partial(self._review, block))
        holder = QWidget()
        holder.setLayout(layout := column(canvas, caption, row(STRETCH, review, STRETCH)))
        layout.setSpacing(3)
        layout.setStretch(0, 1)
        return holder
