"""One open doubt: its question, and a key for each of its two readings."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from trailpen.analysis.trail.score import Doubt
from trailpen.app.gui.widgets import button, column, label, row
from trailpen.app.operations.doubts import question_text, reading_texts
from trailpen.app.operations.reviews import Reviewing


class DoubtPanel(QFrame):
    """`settle` is called with whether the first reading was chosen."""

    def __init__(self, settle: Callable[[bool], None]) -> None:
        super().__init__()
        self.setProperty("role", "warning")
        self.shown: Doubt | None = None
        self.question = label(role="strong")
        self.readings = label(), label()
        self.setLayout(layout := column(self.question, margin=8))
        for key, reading in enumerate(self.readings, 1):
            choose = button(str(key), partial(settle, key == 1))
            choose.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            choose.setFixedWidth(44)
            layout.addLayout(row(choose, reading))
        layout.setSpacing(4)

    def show_doubt(self, draft: Reviewing, index: int) -> None:
        """It hides once no doubt is open."""
        self.shown = draft.doubts[index] if draft.doubts else None
        self.setVisible(self.shown is not None)
        if self.shown and draft.score:
            counts = None if draft.is_edited else draft.score.counts  # corrections would change both
            question = question_text(draft.scored.block, self.shown)
            self.question.setText(
                self.tr("Doubt {} of {}. {}").format(index + 1, len(draft.doubts), question)
            )
            for reading, text in zip(self.readings, reading_texts(self.shown, counts), strict=True):
                reading.setText(text)
