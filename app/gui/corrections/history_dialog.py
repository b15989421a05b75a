"""A participant's history."""

from PySide6.QtWidgets import QHeaderView, QWidget

from trailpen.app.gui.dialog import Dialog
from trailpen.app.gui.widgets import fill, label, table
from trailpen.app.operations.changes import field_title, history_of, value_title
from trailpen.app.study.participants import Participant
from trailpen.app.study.study import Study


class HistoryDialog(Dialog):
    def __init__(self, parent: QWidget, study: Study, participant: Participant) -> None:
        super().__init__(parent, parent.tr("The history of {}").format(participant.description), 1100)
        self.table = table(
            [
                self.tr("When"),
                self.tr("Who"),
                self.tr("Visit"),
                self.tr("Field"),
                self.tr("Old value"),
                self.tr("New value"),
                self.tr("Reason"),
            ]
        )
        self.table.setAccessibleName(self.tr("History"))
        self.table.setMinimumHeight(420)
        rows = [
            [
                minute_of(line.time),
                line.account or self.tr("another study"),
                line.visit,
                field_title(line.field),
                value_title(line.field, line.old_value),
                value_title(line.field, line.new_value),
                line.reason,
            ]
            for line in reversed(history_of(study, participant.id))
        ]
        fill(self.table, rows)
        header = self.table.horizontalHeader()
        for at in range(4):
            header.setSectionResizeMode(at, QHeaderView.ResizeMode.ResizeToContents)
        self.table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        about = self.tr("Newest first, and only what your roles may see.")
        self.arrange(self.table, label(about, "muted"), leave=self.tr("Close"))


def minute_of(stamp: str) -> str:
    return stamp[: len("2024-03-27 09:30")].replace("T", " ")
