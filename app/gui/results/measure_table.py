"""Scores and features: a row for each measure, and a column for each block."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from trailpen.analysis.findings import NOTHING
from trailpen.analysis.trail.definitions import FEATURES, VISIT_FEATURES
from trailpen.app.gui.widgets import column, label, table
from trailpen.app.operations.results import BlockResult, VisitResult

_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class MeasureTable(QWidget):
    def __init__(self, result: VisitResult, titles: list[str]) -> None:
        super().__init__()
        counts = {
            "targets_reached": self.tr("Targets reached"),
            "set_shifting_errors": self.tr("Set-shifting errors"),
            "sequencing_errors": self.tr("Sequencing errors"),
            "skips": self.tr("Skips"),
            "near_misses": self.tr("Near misses"),
            "first_minute_targets": self.tr("Targets in the first minute"),
        }
        self.table = grid = table([title.replace(", ", "\n") for title in titles])
        grid.setAccessibleName(self.tr("Scores and features"))
        grid.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        grid.setRowCount(len(counts) + len(FEATURES))
        grid.horizontalHeader().setDefaultAlignment(_RIGHT)
        grid.horizontalHeader().setMinimumSectionSize(88)
        grid.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        grid.verticalHeader().setMinimumSectionSize(16)
        grid.verticalHeader().setDefaultSectionSize(22)
        grid.verticalHeader().show()
        for at, name in enumerate([*[*FEATURES][:2], *counts, *[*FEATURES][2:]]):
            feature = FEATURES.get(name)
            heading = QTableWidgetItem(feature.heading if feature else counts[name])
            heading.setToolTip(feature.explanation if feature else "")
            grid.setVerticalHeaderItem(at, heading)
            for place, block in enumerate(result.blocks):
                cell = QTableWidgetItem(_text(block, name))
                cell.setTextAlignment(_RIGHT)
                grid.setItem(at, place, cell)
        named = ((VISIT_FEATURES[name], value) for name, value in result.contrasts.items())
        contrasts = "      ".join(f"{feature.heading}: {feature.text(value)}" for feature, value in named)
        self.setLayout(column(grid, label(contrasts, "strong")))


def _text(block: BlockResult, name: str) -> str:
    if name == "completion_s":
        return block.scored.time_text.removesuffix(" s")
    if name in FEATURES:
        return FEATURES[name].text(block.features.get(name))
    count = block.scored.summary().get(name)
    return NOTHING if count is None else str(count)
