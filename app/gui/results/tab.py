"""One visit's result: its summary, or all its attempts and measures."""

from functools import partial

from PySide6.QtWidgets import QTabBar, QWidget

from trailpen.analysis.table import key_of
from trailpen.app.files.destinations import write_output
from trailpen.app.gui.file_dialogs import file_to_write
from trailpen.app.gui.jobs import Jobs
from trailpen.app.gui.people.assessment_dialog import AssessmentDialog
from trailpen.app.gui.results.attempts import Attempts
from trailpen.app.gui.results.summary import Summary
from trailpen.app.gui.review.dialog import ReviewDialog
from trailpen.app.gui.widgets import STRETCH, Slot, button, card, centred, column, label, row, shown_if
from trailpen.app.notice import NOTICE, SIMULATED
from trailpen.app.operations import brief
from trailpen.app.operations.results import BlockResult, VisitResult, visit_result
from trailpen.app.render.result_page import result_pdf
from trailpen.app.study.participants import Participant, get_participant
from trailpen.app.study.study import Study
from trailpen.app.study.visits import get_visit, is_standing
from trailpen.app.worker import Job, in_study


class ResultsTab(QWidget):
    def __init__(self, study: Study, jobs: Jobs) -> None:
        super().__init__()
        self._study, self._jobs, self._page = study, jobs, Slot()
        self.views = QTabBar(drawBase=False)
        self.views.addTab(self.tr("&Summary"))
        self.views.addTab(self.tr("&All attempts and measures"))
        self.views.currentChanged.connect(self._show_view)
        self._setting, self._badge = label(wrap=False), label(SIMULATED, "badge", wrap=False)
        self.scores_button = button(self.tr("&MMSE and other scores…"), self._enter_scores)
        self.pdf_button = button(self.tr("Save as &PDF…"), self._save_pdf, "primary")
        self.review_button = button(self.tr("&Review the score…"), self._review_doubt, "primary")
        shown_if(study.may("results"), self.scores_button)
        self._saved = label(role="muted", wrap=False)
        self._head, self._foot = QWidget(), QWidget()
        self._head.setLayout(
            row(self.views, STRETCH, self._setting, self.review_button, self.scores_button, self.pdf_button)
        )
        self._foot.setLayout(row(label(NOTICE, "muted", wrap=False), STRETCH, self._saved, self._badge))
        self.setLayout(layout := column(self._head, self._page, self._foot, margin=10))
        layout.setSpacing(6)
        layout.setStretch(1, 1)
        self.show_visit(None)

    def refresh(self) -> None:
        self.show_visit(self.visit_id)

    def show_visit(self, visit_id: str | None) -> None:
        visit_id = visit_id if visit_id and is_standing(self._study, visit_id) else None
        self.visit_id = visit_id
        self.participant: Participant | None = None
        self.result: VisitResult | None = None
        self._head.hide()
        self._foot.hide()
        text = self.tr("Choose a visit under Participants, and show its result.")
        if visit_id:
            text = self.tr("Measuring the visit…")
            self.participant = get_participant(self._study, get_visit(self._study, visit_id).participant_id)
            work = partial(in_study, self._study.access, partial(visit_result, visit_id=visit_id))
            self._jobs.submit(Job(work, self._show_result, partial(self._show_error, visit_id)))
        self._page.hold(centred(label(text, "lead", wrap=False)))

    def _show_error(self, visit_id: str, error: Exception) -> None:
        if visit_id == self.visit_id:
            self._page.hold(centred(card(label(str(error), "problem"), width=640)))

    def _show_result(self, result: VisitResult) -> None:
        if result.visit.id == self.visit_id:
            self.result = result
            self._setting.setText(brief.setting(result))
            self._badge.setVisible(brief.is_simulated(result))
            self.review_button.setVisible(bool(result.doubtful) and self._study.may("names"))
            self._saved.clear()
            self._head.show()
            self._foot.show()
            self._show_view()

    def _show_view(self) -> None:
        if result := self.result:
            review = self.review if self._study.may("names") else None
            self._page.hold(Attempts(result, review) if self.views.currentIndex() else Summary(result))

    def review(self, block: BlockResult) -> None:
        ReviewDialog(self, self._study, block.scored.block).then(self.refresh)

    def _review_doubt(self) -> None:
        assert self.result
        ReviewDialog(self, self._study, self.result.doubtful[0].block).then(self.refresh)

    def _enter_scores(self) -> None:
        assert self.visit_id
        AssessmentDialog(self, self._study, get_visit(self._study, self.visit_id)).then(self.refresh)

    def _save_pdf(self) -> None:
        """The name that it offers holds no person's name, since the desktop keeps lists of recent files."""
        result = self.result
        assert result
        name = f"trail-making-{key_of(result.participant.code)}-{result.visit.day}.pdf"
        if path := file_to_write(self, name, "PDF (*.pdf)"):
            write_output(path, result_pdf(result, self._study.settings.paper), replace=True)
            self._saved.setText(self.tr("Saved as {}").format(path.name))
