"""Shows a Desk: the sheet, the counts, the cue and what to do next."""

from PySide6.QtWidgets import QApplication, QWidget

from trailpen.analysis.trail.trace import Trace
from trailpen.app.gui.canvas import Canvas
from trailpen.app.gui.desk.guidance import Advice, Guidance
from trailpen.app.gui.desk.keys import KeyPad
from trailpen.app.gui.desk.score_panel import ScorePanel
from trailpen.app.gui.widgets import STRETCH, Problem, card, column, label, row
from trailpen.app.recording.cues import Cue
from trailpen.app.recording.desk import Desk, Step
from trailpen.app.recording.recorder import Recorder
from trailpen.app.recording.tracing import surface_mm


class DeskView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.guidance = Guidance(self)
        self.canvas, self.scores, self.keys = Canvas(), ScorePanel(), KeyPad()
        self.heading, self.advice, self.problem = label(role="heading"), label(role="lead"), Problem()
        self.cue = label(role="cue")
        self.cue.hide()
        self.hides_route = self.beeps = False
        self._cue: Cue | None = None
        guide = card(self.heading, self.cue, self.advice, self.problem, STRETCH, self.keys, width=480)
        self.setLayout(row(self.canvas, column(card(self.scores, width=480), guide)))

    def show_step(self, desk: Desk) -> Advice:
        advice, sheet = self.guidance.advice(desk), desk.sheet
        self.heading.setText(advice.heading)
        self.advice.setText(advice.text)
        self.problem.tell(desk.problem)
        self.canvas.cover(self.tr("The route is hidden (H)") if self.hides_route else "")
        ended = desk.step in (Step.ENDED, Step.ASKING_WHY)
        timed_out = ended and desk.attempt.score and desk.attempt.score.timed_out
        self._show_cue(desk, Cue("limit") if timed_out else None)
        if desk.recorder:
            if desk.recorder.pen.setup.alignment is None and not self.canvas.has_ink:
                self.canvas.show_page(None, surface_mm(desk.recorder.pen.setup))
            self.canvas.show_spot(None)
            return advice
        self.scores.pressure.show_share(0)
        if ended and not desk.attempt.is_unbegun:
            self.canvas.show_block(desk.attempt)
        else:
            # Until the test begins, a patient who sees the screen must not be able to study the sheet.
            self.canvas.show_page(sheet, sheet.page_mm, blank=True)
            self.canvas.show_spot(desk.aligner.due[:2] if desk.aligner else None)
        if ended:
            self.scores.show_counts(desk.attempt.counts, len(sheet.route), desk.attempt.time_text)
        else:
            self.scores.show_counts(None, 0)
        return advice

    def show_ink(self, ink: Trace) -> None:
        self.canvas.add_ink(ink)
        self.scores.pressure.show_share(float(ink.pressure[-1]))

    def show_live(self, desk: Desk, recorder: Recorder) -> None:
        score, route = recorder.live.score, desk.sheet.route
        if (score and score.start_s is not None) or recorder.pen.setup.source == "mouse":
            self.canvas.reveal()
        is_followed = score is not None and not score.is_route_lost
        self.canvas.show_score(score, live=is_followed)
        due = ""
        if score and is_followed and not score.is_at_end and not self.hides_route:
            due = desk.sheet.name_of(route[len(score.reached)])
        time = self.tr("{:.1f} s").format(recorder.live.clock_s) if score else ""
        self.scores.show_counts(score.counts if score else None, len(route), time, due)
        self._show_cue(desk, cue := recorder.cue)
        if cue == Cue("unplugged"):
            self.scores.pressure.show_share(0)

    def _show_cue(self, desk: Desk, cue: Cue | None) -> None:
        if cue != self._cue:
            self._cue = cue
            self.cue.setText(self.guidance.cue(desk.sheet, cue, self.hides_route) if cue else "")
            self.cue.setVisible(cue is not None)
            self.advice.setHidden(
                cue is not None and cue.kind in ("unplugged", "unseen")
            )  # it no longer holds
            if cue and cue.kind != "moved" and self.beeps:
                QApplication.beep()
