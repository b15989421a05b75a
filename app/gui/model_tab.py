"""Training the study's screen, and how well it did in validation."""

from functools import partial

from PySide6.QtWidgets import QWidget

from trailpen.analysis.screen.case import LABELS
from trailpen.analysis.screen.training import FOLDS, LEAST_PEOPLE
from trailpen.app.gui.jobs import Jobs, JobView
from trailpen.app.gui.widgets import STRETCH, button, card, fill, label, row, table
from trailpen.app.operations.training import Training, train_study
from trailpen.app.study.models import newest_model
from trailpen.app.study.study import Study
from trailpen.app.worker import in_study


class ModelTab(QWidget):
    def __init__(self, study: Study, jobs: Jobs) -> None:
        super().__init__()
        self._study = study
        self.train_button = button(self.tr("&Train on the labelled visits"), self._train, "primary")
        self.job = JobView(jobs, self.train_button.setDisabled)
        self._left_out, self._about = label(role="muted"), label()
        self._badge = label(self.tr("Simulated people: these figures are no evidence"), "badge", wrap=False)
        self.validation = table([self.tr("Task"), self.tr("Visits"), self.tr("Accuracy"), self.tr("AUC")])
        self.validation.setAccessibleName(self.tr("Validation"))
        how = self.tr(
            "The screen is a random forest that learns from this study's own visits. Enter the clinic's "
            "diagnosis for each visit under Participants.\n\nIt needs at least {0} healthy people and {0} "
            "with each diagnosis, all with parts A and B finished."
        ).format(LEAST_PEOPLE)
        method = self.tr(
            "{}-fold cross-validation: each person is judged by a forest and a template that never saw them. "
            "An AUC of 0.5 is chance, and 1 is perfect."
        ).format(FOLDS)
        training = (
            label(self.tr("Training"), "heading"),
            label(how),
            self.train_button,
            self.job,
            self._left_out,
        )
        heading = row(label(self.tr("Current model"), "heading", wrap=False), STRETCH, self._badge)
        self.setLayout(
            row(
                card(*training, STRETCH, width=400),
                card(heading, self._about, self.validation, label(method, "muted")),
                margin=12,
            )
        )

    def refresh(self) -> None:
        stored = newest_model(self._study)
        self._badge.setVisible(bool(stored and stored.model.card.simulated))
        if stored is None:
            self._about.setText(self.tr("There is none yet. Visits get scores and features, but no screen."))
            return
        facts = stored.model.card
        mix = ", ".join(f"{LABELS[name]} {count}" for name, count in facts.people.items())
        about = self.tr("Trained on {} from {} visits. People: {}.")
        self._about.setText(about.format(stored.trained_at[:10], facts.visits, mix))
        rows = [
            [
                " v ".join(LABELS.get(n, n) for n in v.task.split(" v ")),
                str(v.visits),
                f"{v.accuracy:.2f}",
                f"{v.auc:.2f}",
            ]
            for v in facts.validation
        ]
        fill(self.validation, rows)

    def _train(self) -> None:
        self._left_out.clear()
        self.job.run(partial(in_study, self._study.access, train_study), self._trained)

    def _trained(self, training: Training) -> None:
        lines = [self.tr("Visits left out ({}): {}").format(*item) for item in training.left_out.items()]
        self._left_out.setText("\n".join([self.tr("Training is done."), *lines]))
        self.refresh()
