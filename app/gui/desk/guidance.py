"""What the examiner is told at each step of a visit."""

from typing import NamedTuple

from PySide6.QtCore import QObject

from trailpen.analysis.trail.sheet import Sheet
from trailpen.app.operations.doubts import question_text
from trailpen.app.operations.scores import ScoredBlock
from trailpen.app.recording.aligner import Aligner
from trailpen.app.recording.cues import Cue
from trailpen.app.recording.desk import Desk, Step


class Advice(NamedTuple):
    heading: str
    text: str
    #: What the space bar does, if anything.
    action: str = ""


class Guidance(QObject):
    def advice(self, desk: Desk) -> Advice:
        title, step = desk.sheet.title, desk.step
        if step is Step.CONFIRMING:
            person, unknown = desk.participant, self.tr("not entered")
            text = self.tr(
                "Ask for the name and the date of birth, and compare:\n\nName: {}\nBorn: {}\nID: {}"
            )
            text = text.format(person.name or unknown, person.born or unknown, person.code)
            return Advice(self.tr("Who is at the desk?"), text, self.tr("Yes, this person"))
        if step is Step.READY:
            text = self.tr("Lay the sheet {} on the tablet, with the cover page squarely on top of it.")
            if not desk.pens.name:
                text = self.tr(
                    "There is no tablet, so the desk is a stopwatch. Lay out the sheet {}, covered."
                )
            text = text.format(desk.sheet.name)
            if desk.counted(desk.sheet):
                text += self.tr(" This part already has a valid attempt, and that one will go on counting.")
            return Advice(title, text, self.tr("The sheet is in place"))
        if step is Step.OPENING:
            return Advice(title, self.tr("Connecting to the pen…"))
        if desk.aligner:
            return self._aligning(desk.sheet, desk.aligner)
        if step is Step.AWAITING_SIGNAL:
            text = self.tr(
                "Uncover the sheet. Say: “{}”\n\nWith the pen on 1, say “Start” as you press Space."
            )
            return Advice(
                self.tr("{}: ready").format(title),
                text.format(self._instruction(desk.sheet)),
                self.tr("Start the clock"),
            )
        if desk.recorder:
            heading = self.tr("{}: timing") if desk.recorder.is_stopwatch else self.tr("{}: recording")
            if desk.recorder.lacks_signal:
                early = self.tr(
                    "A line has set off from 1, and that started the clock. If it only showed the way, "
                    "give the signal with the pen back on 1."
                )
                return Advice(heading.format(title), early, self.tr("Give the signal"))
            return Advice(heading.format(title), self._while_running(desk))
        if step is Step.ASKING_WHY:
            saved = (
                self.tr("The clock never ran.")
                if desk.attempt.is_unbegun
                else self.tr("The drawing is saved.")
            )
            text = f"{saved} {desk.attempt.block.fault or ''}"
            if desk.attempt.score and desk.attempt.score.lacks_lines:
                text = self.tr("Too many targets or lines are missing for it to be completed. {}").format(
                    text
                )
                return Advice(self.tr("{}: why was it not completed?").format(title), text)
            return Advice(self.tr("{}: why was it stopped?").format(title), text)
        counted = desk.counted(desk.sheet)
        text = " ".join(desk.attempt.remarks(counted is desk.attempt)) or self.tr("Saved.")
        if doubts := desk.attempt.doubts:
            question = question_text(desk.attempt.block, doubts[0])
            text = self.tr("The score needs review (V). {}\n\n{}").format(question, text)
        action = "" if desk.is_last else self.tr("Next sheet")
        if desk.needs_repeat:
            action = self.tr("Repeat on a fresh sheet")
        return Advice(f"{title}: {self.outcome(desk.attempt)}", text, action)

    def cue(self, sheet: Sheet, cue: Cue, hides_route: bool) -> str:
        """With the route hidden, it names no target that the patient has yet to find."""
        target, back_to = (sheet.name_of(target) if target else "" for target in (cue.target, cue.back_to))
        return {
            "wrong": self.tr("Wrong target: {0}. Send the pen back to {1}."),
            "left out": self.tr("A target was left out. Send the pen back to {1}.")
            if hides_route
            else self.tr("Left out: {0}. Send the pen back to {1}."),
            "stuck": self.tr("30 s without progress. Give a prompt.")
            + ("" if hides_route else self.tr(" Due: {0}.")),
            "lifted": self.tr("Pen lifted. Remind the person to keep it on the paper."),
            "limit": self.tr("The time limit is reached. Ask the person to stop."),
            "moved": self.tr("The sheet seems to have moved. Cues carry on, for where it lies now."),
            "unplugged": self.tr(
                "The tablet is disconnected, and the clock runs on. Let the person go on. Press E for each "
                "error, and Enter at the last target."
            ),
            "unseen": self.tr(
                "The tablet is back, and is looking for the route. Until this goes, press E for each error, "
                "and Enter at the last target."
            ),
            "silent": self.tr("The tablet has fallen silent. Check the pen and the cable."),
        }[cue.kind].format(target, back_to)

    def outcome(self, attempt: ScoredBlock) -> str:
        if attempt.time_in_doubt:
            return self.tr("needs review")
        if attempt.completed:
            return self.tr("finished in {}").format(attempt.time_text)
        return self.tr("interrupted") if attempt.block.status == "interrupted" else attempt.time_text

    def _aligning(self, sheet: Sheet, aligner: Aligner) -> Advice:
        due = aligner.due
        tap = self.tr("On the cover page, tap the centre of cross {} with the tablet's pen.").format(
            due.letter
        )
        if due.target:
            tap += self.tr(" It lies over {}.").format(sheet.name_of(due.target))
        if not aligner.is_full:
            return Advice(self.tr("Two taps to find the sheet"), tap)
        text = self.tr(
            "This is needed once for each tablet. The sheet may lie either way round. Hold it still."
        )
        ruler = self.tr(" Its ruler must measure 100\N{NO-BREAK SPACE}mm.") if not due.target else ""
        return Advice(self.tr("Four taps to align the tablet"), f"{text}{ruler}\n\n{tap}")

    def _instruction(self, sheet: Sheet) -> str:
        if sheet.part != "B":
            task = self.tr("Draw one line from 1 to 2, then to 3, and so on in order until you reach {}.")
        elif sheet.distractors:
            task = self.tr(
                "Here the numbers appear twice. Join them in order up to {}, changing shape each time: "
                "square 1, circle 2, square 3, and so on."
            )
        else:
            task = self.tr(
                "Here there are numbers and letters. Join them in order, taking turns: 1, A, 2, B, and so on "
                "until you reach {}."
            )
        timed = self.tr("Go as fast as you can without mistakes, and keep the pen on the paper.")
        manner = self.tr("This one is for practice.") if sheet.practice else timed
        return f"{task.format(sheet.route[-1].label)} {manner}"

    def _while_running(self, desk: Desk) -> str:
        if desk.recorder and desk.recorder.pen.setup.alignment is None:
            return self.tr("This tablet is not aligned, so the ink is kept but not scored.")
        if desk.recorder and desk.recorder.is_stopwatch:
            return self.tr("Press a key for each thing you do, and Enter as the pen reaches the last target.")
        limit_s = desk.recorder and desk.recorder.limit_s
        ending = (
            self.tr("at the last target, or after {:g} s").format(limit_s)
            if limit_s
            else self.tr("at the last target")
        )
        helping = (
            self.tr("Help as much as is needed.")
            if desk.sheet.practice
            else self.tr("Press a key for each thing you do.")
        )
        return self.tr("{} The block ends by itself {}, or else with Enter.").format(helping, ending)
