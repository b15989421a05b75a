"""Every attempt of a visit as it was drawn, beside all its measures."""

from collections import Counter
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from trailpen.app.gui.canvas import Canvas
from trailpen.app.gui.desk.guidance import Guidance
from trailpen.app.gui.results.measure_table import MeasureTable
from trailpen.app.gui.widgets import STRETCH, button, column, label, row, scrolled
from trailpen.app.operations.results import BlockResult, VisitResult


class Attempts(QWidget):
    def __init__(self, result: VisitResult, review: Callable[[BlockResult], None] | None) -> None:
        super().__init__()
        self._review, titles, grid = review, self._titles(result), QGridLayout()
        for at, (block, title) in enumerate(zip(result.blocks, titles, strict=True)):
            grid.addWidget(self._trace(block, title, at + 1), *divmod(at, 2))
        layout = row(scrolled(grid), MeasureTable(result, titles))
        layout.setStretch(0, 2)
        layout.setStretch(1, 3)
        self.setLayout(layout)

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
        canvas.setMinimumHeight(170)
        canvas.show_block(block.scored)
        outcome = Guidance(self).outcome(block.scored)
        caption = label("\n".join([f"{title}: {outcome}", *block.scored.remarks(block.counts)]))
        caption.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        text = self.tr("&{} Review…").format(number)
        review = [button(text, partial(self._review, block))] if self._review else []
        holder = QWidget()
        holder.setLayout(layout := column(canvas, caption, row(STRETCH, *review, STRETCH)))
        layout.setSpacing(3)
        layout.setStretch(0, 1)
        return holder
