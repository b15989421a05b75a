"""Training, loading and sharing the study's models, and how well each did in validation."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QCheckBox, QStackedWidget, QWidget

from trailpen.analysis.findings import Finding
from trailpen.analysis.screen.card_findings import card_findings
from trailpen.analysis.screen.cohort import LEAST_PEOPLE
from trailpen.analysis.screen.model import Card, ForestCard
from trailpen.analysis.screen.scope import KIND_TEXTS
from trailpen.app.files.tables import read_table
from trailpen.app.gui.dialog import Question
from trailpen.app.gui.file_dialogs import file_to_read, file_to_write, folder_to_make, table_to_read
from trailpen.app.gui.findings import FindingsView
from trailpen.app.gui.jobs import Jobs, JobView
from trailpen.app.gui.model.table_dialog import TableDialog
from trailpen.app.gui.widgets import STRETCH, button, card, centred, choice, column, field, label, row
from trailpen.app.notice import SIMULATED
from trailpen.app.operations import models
from trailpen.app.operations.reports import write_model_report
from trailpen.app.operations.training import Training, train_study, train_table_into
from trailpen.app.study.models import model_cards, remove_model
from trailpen.app.study.study import Study
from trailpen.app.worker import plainly

_MODEL_FILES = "Trailpen models (*.npz *.model);;All files (*)"


class ModelTab(QWidget):
    def __init__(self, study: Study, jobs: Jobs) -> None:
        super().__init__()
        self._study = study
        #: The paper's analyses, by the id of the model that they came with.
        self._analyses: dict[str, list[Finding]] = {}
        self.recipe = choice({"stable": self.tr("Stable"), "paper": self.tr("The paper's")})
        self.recipe.setToolTip(self.tr("How template features are made. The paper's way depends on a seed."))
        self.analyses = QCheckBox(self.tr("Also run the paper's &analyses"))
        self.analyses.setToolTip(
            self.tr("Compares five classifiers and three feature sets, on people with research consent.")
        )
        self.consenting = QCheckBox(self.tr("Only people with research &consent"))
        self.consenting.setToolTip(self.tr("Only such a model can be shared with another site."))
        self.train_button = button(self.tr("&Train on the labelled visits"), self._train, "primary")
        self.table_button = button(self.tr("Train from a ta&ble…"), self._read_table)
        self.load_button = button(self.tr("&Load another site's model…"), self._load)
        how = self.tr("A random forest learns from the clinic's diagnoses. It needs {} people in each group.")
        choices = QWidget()
        choices.setLayout(
            column(
                label(how.format(LEAST_PEOPLE)),
                field(self.tr("&Recipe"), self.recipe),
                *(self.consenting, self.analyses, self.train_button, self.table_button, self.load_button),
            )
        )
        self.job, self.outcome = JobView(jobs, choices.setDisabled), label(role="muted")
        side = card(
            label(self.tr("New model"), "heading"), choices, self.job, self.outcome, STRETCH, width=300
        )

        self.forests = choice({}, self.tr("Model and forest"))
        self.forests.activated.connect(self._show_forest)
        self._about, self._badge = label(role="muted"), label(SIMULATED, "badge", wrap=False)
        self.view = FindingsView()
        self.share_button = button(self.tr("&Share as a file…"), self._share)
        self.report_button = button(self.tr("Save the re&port…"), self._save_report)
        self.remove_button = button(self.tr("Re&move…"), self._remove)
        actions = row(self._badge, STRETCH, self.report_button, self.share_button, self.remove_button)
        self._pages = QStackedWidget()
        empty = self.tr("There is no model yet. Visits get scores and features, but no screen.")
        self._pages.addWidget(centred(label(empty, "lead", wrap=False)))
        self._pages.addWidget(card(self.forests, self._about, self.view, actions))
        self.setLayout(row(side, self._pages, margin=12))

    def refresh(self) -> None:
        self._listed = [
            (model, forest) for model in model_cards(self._study)[::-1] for forest in model.forests
        ]
        self.forests.clear()
        self.forests.addItems(
            [f"{models.model_title(m)}: {KIND_TEXTS[f.scope.kind]}" for m, f in self._listed]
        )
        self._pages.setCurrentIndex(bool(self._listed))
        if self._listed:
            self._show_forest()

    @property
    def _chosen(self) -> tuple[Card, ForestCard]:
        return self._listed[self.forests.currentIndex()]

    def _show_forest(self) -> None:
        model, forest = self._chosen
        self._badge.setVisible(model.simulated)
        why = model.why_unusable(self._study.settings.test, self._study.is_demo)
        unusable = self.tr(" It gives no screens, because {}.").format(why) if why else ""
        self._about.setText(models.forest_text(model, forest) + unusable)
        self.view.show_findings([*card_findings(forest), *self._analyses.get(model.id, [])])

    def _train(self) -> None:
        self.outcome.clear()
        recipe, analyses, consenting = (
            self.recipe.currentData(),
            self.analyses.isChecked(),
            self.consenting.isChecked(),
        )
        self.job.run_in(
            self._study,
            train_study,
            self._trained,
            recipe=recipe,
            analyses=analyses,
            consenting_only=consenting,
        )

    def _read_table(self) -> None:
        def train(dialog: TableDialog) -> None:
            options = {
                "roles": dialog.roles,
                "test": dialog.test.currentData(),
                "analyses": self.analyses.isChecked(),
            }
            self.job.run_in(self._study, train_table_into, self._trained, path=path, **options)

        def ask(table: Any) -> None:
            dialog = TableDialog(self, table, self._study.settings.test)
            dialog.then(partial(train, dialog))

        if path := table_to_read(self):
            self.job.run(partial(plainly, read_table, path), ask)

    def _trained(self, training: Training) -> None:
        self._analyses[training.trained.model.card.id] = training.findings
        lines = [self.tr("Left out ({}): {}").format(*item) for item in training.left_out.items()]
        lines += [self.tr("Save the report to keep the paper's analyses.")] * bool(training.findings)
        self.outcome.setText("\n".join([self.tr("Training is done."), *lines]))
        self.refresh()

    def _load(self) -> None:
        if path := file_to_read(self, _MODEL_FILES):
            models.add_model_file(self._study, path)
            self.refresh()

    def _share(self) -> None:
        model = self._chosen[0]
        if path := file_to_write(self, f"trailpen-{model.id[:6]}.npz", _MODEL_FILES):
            models.write_model_file(self._study, model, path, replace=True)
            self.outcome.setText(self.tr("Saved as {}.").format(path))

    def _save_report(self) -> None:
        model = self._chosen[0]
        models.check_consent(self._study, model)
        if folder := folder_to_make(self, f"model-{model.id[:6]}-report"):
            work = partial(write_model_report, folder, model, self._analyses.get(model.id, []))
            self.job.run(work, lambda _: self.outcome.setText(self.tr("Saved in {}.").format(folder)))

    def _remove(self) -> None:
        model = self._chosen[0]
        text = self.tr("{} will give no more screens.").format(models.model_title(model))
        dialog = Question(self, self.tr("Remove the model?"), text, self.tr("Remove"))
        dialog.accepted.connect(partial(remove_model, self._study, model.id))
        dialog.then(self.refresh)
