"""The one scorer, for the live view and for stored traces: a score, and the doubts about it."""

import math
from dataclasses import dataclass, replace

from trailpen.analysis.trail.contact import contact_of
from trailpen.analysis.trail.doubt import Judge, Question, Rulings, Verdict
from trailpen.analysis.trail.fit import find_move, follows_sheet
from trailpen.analysis.trail.gaps import with_lifts
from trailpen.analysis.trail.halts import halts_of
from trailpen.analysis.trail.ink import ink_of
from trailpen.analysis.trail.jumps import clock_jumps_s, silent_moves_s
from trailpen.analysis.trail.lines import Lines
from trailpen.analysis.trail.reading import Reading
from trailpen.analysis.trail.score import Conduct, Doubt, Score
from trailpen.analysis.trail.sheet import Sheet
from trailpen.analysis.trail.trace import Trace

_NO_EXAMINER = Conduct()
#: Each doubt costs a reading. Settling these brings up any others.
_MOST_DOUBTS = 12


@dataclass(frozen=True)
class ScoredTrace:
    #: In the sheet's own coordinates, so turned and shifted if the sheet had moved.
    trace: Trace
    score: Score


def score_trace(
    trace: Trace, sheet: Sheet, conduct: Conduct = _NO_EXAMINER, end_s: float | None = None
) -> ScoredTrace:
    """Scores a finished trace."""
    scorer = Scorer(trace, sheet, conduct, end_s)
    score = scorer.score({})
    return ScoredTrace(scorer.on_sheet(score.sheet_moved), score)


class Scorer:
    """Reads a trace as far as it goes. While the pen still draws, `is_over` is false."""

    def __init__(
        self, trace: Trace, sheet: Sheet, conduct: Conduct, now_s: float | None = None, is_over: bool = True
    ) -> None:
        self._resets_s, self._trace = trace.resets_s, with_lifts(trace)
        self._conduct, self._is_over = conduct, is_over
        last_s = float(self._trace.time_s[-1]) if len(trace) else 0.0
        self._now_s = last_s if now_s is None else max(now_s, last_s)
        self._contact = contact_of(self._trace, self._now_s)
        self._silences_s = silent_moves_s(self._trace) if is_over else []
        is_lost = any(math.isinf(back_s) for _, back_s in conduct.unseen_s)
        ink = ink_of(self._contact, last_s if is_lost else self._now_s)
        self.tapped = Lines(ink, halts_of(ink, is_over), sheet)
        self._first = Judge({})
        self._as_tapped = self._read(self.tapped, self._first)
        self._move = find_move(self.tapped, self._as_tapped, lambda lines: self._read(lines, Judge({})))

    @property
    def likeliest(self) -> Score:
        """The score with no doubts weighed, which is all that the live view needs."""
        return self._decide(Judge({}))

    @property
    def has_halted(self) -> bool:
        """Whether the pen is off the paper, or stands."""
        ink = self.tapped.ink
        return ink.ends_lifted or bool(ink.standing[-1])

    @property
    def off_since_s(self) -> float:
        """Since when the pen has been lifted; infinite if it is not."""
        return self._contact.off_since_s

    def lines_of(self, score: Score) -> Lines:
        """The lines on the sheet where that score takes it to lie."""
        return self._move.lines if self._move and score.sheet_moved else self.tapped

    def on_sheet(self, has_moved: bool) -> Trace:
        """The trace in the sheet's own coordinates, if the sheet has moved or if it has not."""
        if not (has_moved and self._move):
            return self._trace
        return self._trace.at(self._move.undo(self._trace.time_s, self._trace.points))

    def score(self, rulings: Rulings) -> Score:
        """The score, given a reviewer's rulings.

        A doubt stands only if reading its moment the other way changes a count or the time.
        """
        score = self._decide(judge := Judge(rulings))
        doubts = [
            Doubt(question, True, None) for question in self._lost_time(score) if question not in rulings
        ]
        unsure = sorted(judge.unsure, key=lambda question: question.time_s)
        if not score.follows_sheet:
            unsure = [
                question
                for question in unsure
                if question.code in ("off_sheet", "sheet_moved", "samples_lost")
            ]
        for question in unsure[: 3 * _MOST_DOUBTS]:
            answer = judge.unsure[question]
            other = self._decide(Judge({**rulings, question: not answer}))
            if score.counts.differences(other.counts) or score.follows_sheet != other.follows_sheet:
                doubts.append(Doubt(question, answer, other.counts if other.follows_sheet else None))
            if len(doubts) == _MOST_DOUBTS:
                break
        return replace(score, doubts=tuple(doubts))

    def _decide(self, judge: Judge) -> Score:
        move = self._move
        if move and not judge.holds(move.verdict, Question("sheet_moved", move.seen_s)):
            move = None
        lines = move.lines if move else self.tapped
        if move or judge.has_rulings:
            score = replace(self._read(lines, judge), sheet_moved=move is not None)
        else:
            score = self._as_tapped
            judge.unsure |= self._first.unsure
        is_off = Verdict.NO if not self._is_over or follows_sheet(lines, score) else Verdict.LIKELY
        return replace(score, follows_sheet=not judge.holds(is_off, Question("off_sheet", self._now_s)))

    def _read(self, lines: Lines, judge: Judge) -> Score:
        """Silences are taken for lifts. Where the route breaks off at one, ink may have been lost instead."""
        conduct, losses = self._conduct, self._contact.losses
        score = Reading(lines, losses, conduct, judge, self._now_s, self._is_over).score()
        for lost_s, back_s in self._silences_s:
            verdict = Verdict.UNLIKELY if _breaks_off(score, lost_s) else Verdict.NO
            if judge.holds(verdict, Question("samples_lost", lost_s)):
                conduct = replace(conduct, unseen_s=tuple(sorted([*conduct.unseen_s, (lost_s, back_s)])))
                score = Reading(lines, losses, conduct, judge, self._now_s, self._is_over).score()
        return score

    def _lost_time(self, score: Score) -> list[Question]:
        """The first moment on the clock at which it was set back, or jumped."""
        if score.start_s is None or not score.completed:
            return []
        moments_s = sorted([*self._resets_s, *clock_jumps_s(self._contact.trace)])
        on_clock_s = [moment_s for moment_s in moments_s if score.start_s < moment_s <= score.end_s]
        return [Question("clock_lost_time", moment_s) for moment_s in on_clock_s[:1]]


def _breaks_off(score: Score, time_s: float) -> bool:
    """Whether the first target after that moment of the test is missing, or never reached."""
    is_known = any(lost_s <= time_s <= back_s for lost_s, back_s in score.unseen_s)
    if is_known or score.start_s is None or not score.start_s <= time_s < score.end_s:
        return False
    reach = next((reach for reach in score.reached if reach.time_s > time_s), None)
    return reach is None or reach.missing_lines > 0
