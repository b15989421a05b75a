"""A block's score while it is being drawn, and the moment at which the block is over."""

import math
from dataclasses import dataclass

from trailpen.analysis.trail.score import LAST_LINE_S, Conduct, Score
from trailpen.analysis.trail.scoring import Scorer
from trailpen.analysis.trail.sheet import Sheet
from trailpen.analysis.trail.trace import Trace

#: Up to so many targets after leaving one out, the person is still sent back to it.
_STILL_NEAR = 3
#: The examiner has had time to send the person back from the last target, and has not.
_PUT_DOWN_S = 15.0


@dataclass(frozen=True)
class Live:
    """A block as it stands."""

    now_s: float
    #: None if the tablet is not aligned.
    score: Score | None = None
    #: Since when the pen has been lifted; infinite if it is not.
    off_since_s: float = math.inf
    #: The pen is lifted, or stands.
    has_halted: bool = True

    @property
    def is_over(self) -> bool:
        """The time has run out, or the last line is drawn to its end."""
        score = self.score
        if score is None or score.timed_out:
            return score is not None
        if not score.is_at_end:
            return False
        if just_left_out(score) is not None:
            return self.now_s - self.off_since_s >= _PUT_DOWN_S
        return self.has_halted or self.now_s - score.reached[-1].time_s >= LAST_LINE_S


class LiveScorer:
    """One thread adds samples. Another scores all of them so far, exactly as a stored trace is scored."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._trace, self._pieces = Trace.empty(), list[Trace]()

    def add(self, piece: Trace) -> None:
        self._pieces.append(piece)

    def live(self, conduct: Conduct, now_s: float, is_over: bool = False) -> Live:
        if pieces := self._pieces[:]:
            del self._pieces[: len(pieces)]
            self._trace = Trace.joined([self._trace, *pieces])
        scorer = Scorer(self._trace, self._sheet, conduct, now_s, is_over)
        return Live(now_s, scorer.likeliest, scorer.off_since_s, scorer.has_halted)


def just_left_out(score: Score) -> int | None:
    """The place of the first target of a gap that the person has only just passed over, from 0."""
    places = range(len(score.reached))
    skipped = [place for place in places[-_STILL_NEAR - 1 :] if score.reached[place].how == "skipped"]
    if not skipped:
        return None
    first = skipped[0]
    while first and score.reached[first - 1].how == "skipped":
        first -= 1
    return first
