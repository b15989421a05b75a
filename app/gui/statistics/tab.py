"""The statistics, step by step: choose the data and an analysis, confirm the plan, run it, and read."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QTabWidget, QWidget

from trailpen.analysis.statistics.norm import Norm
from trailpen.analysis.statistics.plan import Method, Plan, parse_plan
from trailpen.app.errors import USER_ERRORS, naming
from trailpen.app.files.destinations import write_output
from trailpen.app.files.disk import MAX_JSON_MB, read_text
from trailpen.app.gui.file_dialogs import file_to_read, file_to_write, folder_to_make, table_to_read
from trailpen.app.gui.findings import FindingsView
from trailpen.app.gui.jobs import Jobs, JobView
from trailpen.app.gui.statistics.plan_editor import PlanEditor
from trailpen.app.gui.widgets import STRETCH, Slot, button, card, choice, column, label, row
from trailpen.app.operations import statistics
from trailpen.app.operations.reports import write_statistics
from trailpen.app.study.frozen_norm import frozen_norm, set_frozen_norm
from trailpen.app.study.log import last_change
from trailpen.app.study.study import Study

_PLANS = "Plans (*.json)"
_METHODS: tuple[list[Method], ...] = (["norms", "trajectory"], ["mmse"], ["hierarchical"], ["clustering"])


class StatisticsTab(QWidget):
    def __init__(self, study: Study, jobs: Jobs) -> None:
        super().__init__()
        self._study = study
        #: The table in use, or None for the study.
        self._path: Path | None = None
        self.editor: PlanEditor | None = None
        self._seen = 0
        self.outcome: statistics.Outcome | None = None
        self.source = choice({0: self.tr("This study"), 1: self.tr("A table…")}, self.tr("Data"))
        self.source.activated.connect(self._choose_data)
        self._aims = {
            self.tr("Z-score composites"): self.tr(
                "Adjusts tests for age, combines them, and compares groups."
            ),
            self.tr("MMSE groups"): self.tr(
                "Finds profiles among people with Alzheimer's, and their transitions."
            ),
            self.tr("Change over time"): self.tr(
                "Separates practice from trend, and pools the tests by domain."
            ),
            self.tr("Clusters of any scores"): self.tr("Ward clustering of the columns that you tick."),
        }
        self.method = choice(dict(enumerate(self._aims)), self.tr("Analysis"))
        self.method.activated.connect(self._suggest)
        self._about, self._aim, self.said = (label(role="muted") for _ in range(3))
        self.run_button = button(self.tr("&Run"), self._run, "primary")
        self.report_button = button(self.tr("Save the re&port and tables…"), self._save_report)
        self.freeze_button = button(self.tr("&Freeze the controls as a norm"), self._freeze)
        self.freeze_button.setToolTip(self.tr("Each visit's result then shows its Z-scores against them."))
        self.thaw_button = button(self.tr("Remove the frozen norm"), self._thaw)
        plans = row(
            button(self.tr("&Load a plan…"), self._load_plan), button(self.tr("&Save it…"), self._save_plan)
        )
        steps = QWidget()
        steps.setLayout(
            column(
                *(label(self.tr("1. Choose the data"), "strong"), self.source, self._about),
                *(label(self.tr("2. Choose an analysis"), "strong"), self.method, self._aim),
                *(label(self.tr("3. Check the plan, and run it"), "strong"), plans, self.run_button),
                *(self.report_button, self.freeze_button, self.thaw_button),
            )
        )
        self.job = JobView(jobs, steps.setDisabled)
        self._plan_page, self.view, self.pages = Slot(), FindingsView(), QTabWidget()
        self.pages.addTab(card(self._plan_page), self.tr("Plan"))
        self.pages.addTab(card(self.view), self.tr("Results"))
        self.setLayout(row(card(steps, self.job, self.said, STRETCH, width=290), self.pages, margin=12))
        self._show_outcome(None)

    def refresh(self) -> None:
        """A plan that was suggested before the study changed may no longer fit it."""
        changed = self._path is None and self._seen != last_change(self._study)
        if (self.editor is None or changed) and not self.job.is_busy:
            self._suggest()

    def use_table(self, path: Path | None) -> None:
        self._path = path
        self._suggest()

    def _choose_data(self, at: int) -> None:
        path = table_to_read(self) if at else None
        if path or not at:
            self.use_table(path)
        self.source.setCurrentIndex(self._path is not None)

    def _suggest(self) -> None:
        self._aim.setText([*self._aims.values()][self.method.currentIndex()])
        self._look(_METHODS[self.method.currentIndex()])

    def _look(self, plan: Plan | Sequence[Method]) -> None:
        def show(overview: statistics.Overview) -> None:
            self.editor = PlanEditor(overview)
            self._plan_page.hold(self.editor)
            self._about.setText(overview.about)
            self._show_outcome(None)

        self.editor, self._seen = None, last_change(self._study)
        self._about.clear()
        self._plan_page.hold(QWidget())
        self._show_outcome(None)
        self.job.run_in(self._study, statistics.overview, show, path=self._path, plan=plan)

    def _plan(self) -> Plan | None:
        try:
            return self.editor.plan() if self.editor else None
        except USER_ERRORS as error:
            self.job.problem.tell(error)
            return None

    def _run(self) -> None:
        if plan := self._plan():
            self._show_outcome(None)
            self.job.run_in(self._study, statistics.run_plan, self._show_outcome, path=self._path, plan=plan)

    def _show_outcome(self, outcome: statistics.Outcome | None) -> None:
        self.outcome = outcome
        self.said.clear()
        self.pages.setTabEnabled(1, outcome is not None)
        self.pages.setCurrentIndex(outcome is not None)
        self.run_button.setEnabled(self.editor is not None)
        self.report_button.setEnabled(outcome is not None)
        self.freeze_button.setVisible(outcome is not None and "norms" in outcome.plan.methods)
        self.thaw_button.setVisible(frozen_norm(self._study) is not None)
        if outcome:
            self.view.show_findings(outcome.findings)

    def _load_plan(self) -> None:
        if path := file_to_read(self, _PLANS):
            with naming(path):
                plan = parse_plan(read_text(path, MAX_JSON_MB))
            self.method.setCurrentIndex(
                next((at for at, m in enumerate(_METHODS) if plan.methods[0] in m), 0)
            )
            self._aim.setText(self.tr("As planned in {}.").format(path.name))
            self._look(plan)

    def _save_plan(self) -> None:
        if (plan := self._plan()) and (path := file_to_write(self, "plan.json", _PLANS)):
            write_output(path, plan.to_json().encode(), replace=True, inputs=[self._path])

    def _save_report(self) -> None:
        if self.outcome and (folder := folder_to_make(self, "statistics")):
            work = partial(write_statistics, folder, self.outcome)
            self.job.run(work, lambda _: self.said.setText(self.tr("Saved in {}.").format(folder)))

    def _freeze(self) -> None:
        def frozen(norm: Norm) -> None:
            self.thaw_button.show()
            self._seen = last_change(self._study)
            self.said.setText(
                self.tr("Results now show Z-scores against {} controls.").format(norm.n_controls)
            )

        assert self.outcome
        self.job.run_in(
            self._study, statistics.freeze_controls, frozen, path=self._path, plan=self.outcome.plan
        )

    def _thaw(self) -> None:
        set_frozen_norm(self._study, None)
        self.thaw_button.hide()
        self.said.clear()
