"""A block's replay: the ink up to a moment, a scrubber, and the plots beneath."""

import time
from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QSlider, QWidget

from trailpen.analysis.trail.score import Doubt
from trailpen.app.gui.canvas import Canvas
from trailpen.app.gui.review.plots import TimePlots
from trailpen.app.gui.widgets import button, column, label, row
from trailpen.app.operations.reviews import Reviewing

_STEPS_A_SECOND = 100
_AFTER_DOUBT_S, _DOUBT_RING_MM = 1.5, 18.0


class Player(QWidget):
    def __init__(self, draft: Reviewing) -> None:
        super().__init__()
        self._draft, self._drawn, self.time_s = draft, 0, 0.0
        self.canvas, self.plots = Canvas(), TimePlots(draft.scored.trace, draft.origin_s, draft.length_s)
        self.plots.setFixedHeight(180)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(int(draft.length_s * _STEPS_A_SECOND))
        self.slider.setAccessibleName(self.tr("Moment under review"))
        self.slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.slider.valueChanged.connect(lambda steps: self.go_to(steps / _STEPS_A_SECOND))
        self.plots.moved.connect(self.go_to)
        self.play_button = button(self.tr("Play (Space)"), self.toggle)
        self.play_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.play_button.setFixedWidth(130)
        self._clock = label(wrap=False)
        self._clock.setFixedWidth(70)
        self._timer = QTimer(self, interval=20)
        self._timer.timeout.connect(self._play)
        self.setLayout(column(self.canvas, row(self.play_button, self.slider, self._clock), self.plots))
        self._clear()
        self.go_to(draft.length_s)

    def toggle(self) -> None:
        if self._timer.isActive():
            self._timer.stop()
        else:
            self.go_to(self.time_s if self.time_s < self._draft.length_s else 0)
            self._played_at = time.perf_counter()
            self._timer.start()
        self.play_button.setText(
            self.tr("Pause (Space)") if self._timer.isActive() else self.tr("Play (Space)")
        )

    def go_to(self, time_s: float) -> None:
        draft, trace = self._draft, self._draft.scored.trace
        self.time_s = time_s = min(max(time_s, 0), draft.length_s)
        now_s = draft.origin_s + time_s + 1e-6
        until = int(np.searchsorted(trace.time_s, now_s, "right"))
        if until < self._drawn:
            self._clear()
        if until > self._drawn:
            self.canvas.add_ink(trace[self._drawn : until])
        self._drawn = until
        if score := draft.score:
            reached = tuple(reach for reach in score.reached if reach.time_s <= now_s)
            mistakes = tuple(mistake for mistake in score.mistakes if mistake.time_s <= now_s)
            self.canvas.show_score(replace(score, reached=reached, mistakes=mistakes), live=True)
        self.slider.blockSignals(True)
        self.slider.setValue(round(time_s * _STEPS_A_SECOND))
        self.slider.blockSignals(False)
        self.plots.show_time(time_s)
        self._clock.setText(self.tr("{:.2f} s").format(time_s))

    def redraw(self) -> None:
        """A ruling may have moved the ink on the sheet."""
        self._clear()
        self.go_to(self.time_s)

    def show_doubt(self, doubt: Doubt) -> None:
        """The ink up to just after its moment, with its target ringed."""
        _, time_s, target = doubt.question
        self.go_to(time_s - self._draft.origin_s + _AFTER_DOUBT_S)
        self.canvas.show_spot((target.x_mm, target.y_mm) if target else None, _DOUBT_RING_MM)

    def _clear(self) -> None:
        self.canvas.show_block(self._draft.scored, with_ink=False)
        self._drawn = 0

    def _play(self) -> None:
        before, self._played_at = self._played_at, time.perf_counter()
        self.go_to(self.time_s + self._played_at - before)
        if self.time_s >= self._draft.length_s:
            self.toggle()
