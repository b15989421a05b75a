"""How often the study's reviewers agreed with the automatic score."""

from PySide6.QtWidgets import QWidget

from trailpen.analysis.trail.score import SAME_TIME_S
from trailpen.app.gui.dialog import Dialog, form
from trailpen.app.gui.widgets import label
from trailpen.app.operations.reviews import agreement
from trailpen.app.study.study import Study


class AgreementDialog(Dialog):
    def __init__(self, parent: QWidget, study: Study) -> None:
        super().__init__(parent, parent.tr("Agreement between automatic and reviewed scores"))
        found = agreement(study)
        names = {
            "all": self.tr("In everything"),
            "completion_s": self.tr("Time, within {:g} s").format(SAME_TIME_S),
            "targets_reached": self.tr("Targets reached"),
            "errors": self.tr("Errors"),
            "pen_lifts": self.tr("Pen lifts"),
            "prompts_due": self.tr("Prompts due"),
        }
        rows = [
            (
                text,
                label(
                    self.tr("{} of {} blocks ({:.0%})").format(
                        found.agreed[name], found.reviewed, found.agreed[name] / found.reviewed
                    )
                ),
            )
            for name, text in names.items()
            if found.reviewed
        ]
        caveat = self.tr(
            "Only reviewed blocks are counted. For a fair figure, review blocks that look right too."
        )
        none = self.tr("No block has been reviewed yet. Review one from the Test tab or the Results tab.")
        self.arrange(form(*rows), label(caveat if rows else none, "muted"), leave=self.tr("Close"))
