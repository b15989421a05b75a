"""What the examiner is told at each step of a visit."""

from typing import NamedTuple

from PySide6.QtCore import QObject

from trailpen.analysis.trail.sheet import mark_name
from trailpen.app.operations.scores import ScoredBlock
from trailpen.app.recording.desk import Desk, Step


class Advice(NamedTuple):
    heading: str
    text: str
    #: What the space bar does, if anything.
    action: str = ""


class Guidance(QObject):
    def advice(self, desk: Desk) -> Advice:
        title = desk.sheet.title
        if desk.aligner:
            text = self.tr(
                "Lay the sheet on the tablet, either way round, and fix it so that every sheet will lie "
                "in the same place.\n\nWith the tablet's pen, tap the centre of cross {}."
            )
            return Advice(self.tr("Align the tablet"), text.format(mark_name(desk.aligner.taps)))
        if desk.step is Step.READY:
            text = self.tr("Lay the sheet {} on the tablet, and say:\n\n“{}”")
            return Advice(
                title, text.format(desk.sheet.name, self._instruction(desk)), self.tr("The sheet is in place")
            )
        if desk.step is Step.AWAITING_SIGNAL:
            text = self.tr(
                "Recording. Have the pen put on number 1, then say “Start” as you press the space bar."
            )
            return Advice(self.tr("{}: ready").format(title), text, self.tr("Start the clock"))
        if desk.recorder:
            return Advice(self.tr("{}: recording").format(title), self._while_running(desk))
        attempt = desk.attempts[desk.sheet]
        heading = f"{title}: {self.outcome(attempt)}"
        return Advice(
            heading,
            " ".join(self.remarks(attempt)) or self.tr("Saved."),
            "" if desk.is_last else self.tr("Next sheet"),
        )

    def outcome(self, attempt: ScoredBlock) -> str:
        if attempt.score and attempt.completed:
            return self.tr("finished in {:.1f} s").format(attempt.score.elapsed_s)
        if attempt.block.status == "interrupted":
            return self.tr("interrupted")
        return self.tr("not finished") if attempt.score else self.tr("not scored")

    def remarks(self, attempt: ScoredBlock) -> list[str]:
        score = attempt.score
        if score is None:
            return [self.tr("The tablet was not aligned, so the ink is kept but not scored.")]
        return [
            remark
            for applies, remark in (
                (
                    not attempt.trace.down.any(),
                    self.tr("No pen contact was recorded. Use the tablet's own pen."),
                ),
                (score.sheet_moved, self.tr("The sheet had moved; the score is for where it really lay.")),
                (score.early_start, self.tr("The pen set off before the signal, which started the clock.")),
            )
            if applies
        ]

    def _instruction(self, desk: Desk) -> str:
        last = len(desk.sheet.route)
        if desk.sheet.part == "A":
            task = self.tr("Draw one line from 1 to 2, then to 3, and so on in order until you reach {}.")
        else:
            task = self.tr(
                "Here the numbers appear twice, in a square and in a circle. Join them in order from 1 "
                "to {}, changing shape each time: square 1, circle 2, square 3, and so on."
            )
        manner = (
            self.tr("This one is for practice.")
            if desk.sheet.practice
            else self.tr("Go as fast as you can without mistakes, and keep the pen on the paper.")
        )
        return f"{task.format(last)} {manner}"

    def _while_running(self, desk: Desk) -> str:
        if desk.recorder and desk.recorder.pen.setup.alignment is None:
            return self.tr("This tablet is not aligned, so the ink is kept but not scored.")
        if desk.sheet.practice:
            return self.tr("Help as much as is needed. The block ends by itself at the last target.")
        return self.tr(
            "Point out each error, and send the pen back to the last correct target. Prompt after 30 s "
            "without progress, and remind the person not to lift the pen.\n\n"
            "The block ends by itself at the last target."
        )
