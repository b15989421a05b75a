"""Scores and features: a row for each measure, and a column for each block."""

import math

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from trailpen.analysis.trail.features import FEATURES
from trailpen.app.gui.widgets import NOTHING, column, label, table
from trailpen.app.operations.results import BlockResult, VisitResult

_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class MeasureTable(QWidget):
    def __init__(self, result: VisitResult, titles: list[str]) -> None:
        super().__init__()
        counts = {
            "targets_reached": self.tr("Targets reached"),
            "errors": self.tr("Errors"),
            "set_shifting_errors": self.tr("    set-shifting"),
            "sequencing_errors": self.tr("    sequencing"),
            "skips": self.tr("    skips"),
            "near_misses": self.tr("Near misses"),
            "first_minute_targets": self.tr("Targets in the first minute"),
            "pen_lifts": self.tr("Pen lifts"),
            "prompts_due": self.tr("Prompts due"),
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
        for at, name in enumerate([*counts, *FEATURES]):
            feature = FEATURES.get(name)
            heading = QTableWidgetItem(f"{feature.label} ({feature.unit})" if feature else counts[name])
            heading.setToolTip(feature.meaning if feature else "")
            grid.setVerticalHeaderItem(at, heading)
            for place, block in enumerate(result.blocks):
                cell = QTableWidgetItem(_text(block, name))
                cell.setTextAlignment(_RIGHT)
                grid.setItem(at, place, cell)
        contrasts = self.tr("B minus A: {}      B over A: {}").format(
            _number(result.contrasts["b_minus_a_s"], 1, " s"), _number(result.contrasts["b_over_a"], 2)
        )
        self.setLayout(column(grid, label(contrasts, "strong")))


def _text(block: BlockResult, name: str) -> str:
    if name == "completion_s":
        return block.scored.time_text.removesuffix(" s")
    if name in FEATURES:
        return _number(block.features.get(name, math.nan), FEATURES[name].decimals)
    count = block.scored.summary().get(name)
    return NOTHING if count is None else str(count)


def _number(value: float, decimals: int, unit: str = "") -> str:
    return NOTHING if math.isnan(value) else f"{value:.{decimals}f}{unit}"
