"""A block's score while it is being drawn, and the moment at which the block is over."""

import math
from dataclasses import dataclass

from trailpen.analysis.trail.score import LAST_LINE_S, NOT_SENT_BACK_S, Conduct, Score
from trailpen.analysis.trail.scoring import Scorer
from trailpen.analysis.trail.sheet import Sheet
from trailpen.analysis.trail.trace import Trace

#: Up to so many targets after leaving one out, the person is still sent back to it.
_STILL_NEAR = 3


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
    #: The examiner has pointed out the latest error.
    is_sent_back: bool = False
    limit_s: float | None = None

    @property
    def clock_s(self) -> float:
        """The time on the clock. It runs on while the person may still be sent back from the last target."""
        score = self.score
        if score is None or score.start_s is None:
            return 0.0
        if score.is_at_end and just_left_out(score) is None:
            return score.elapsed_s
        return min(max(self.now_s - score.start_s, 0), self.limit_s or math.inf)

    @property
    def is_over(self) -> bool:
        """The time has run out, or the last line is drawn to its end."""
        score = self.score
        if score is None:
            return False
        if score.timed_out or self.clock_s == self.limit_s:
            return True
        if not score.is_at_end:
            return False
        if just_left_out(score) is not None:
            return not self.is_sent_back and self.now_s - self.off_since_s >= NOT_SENT_BACK_S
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
        score = scorer.likeliest
        is_sent_back = conduct.has_pointed_out(score.mistakes[-1:])
        return Live(now_s, score, scorer.off_since_s, scorer.has_halted, is_sent_back, conduct.limit_s)


def just_left_out(score: Score, since_s: float = math.inf) -> int | None:
    """The place, from 0, at which a gap begins that lies only a few targets back, or was left since then."""
    near = len(score.reached) - 1 - _STILL_NEAR
    skipped = [
        place
        for place, reach in enumerate(score.reached)
        if reach.how == "skipped" and (place >= near or reach.time_s >= since_s)
    ]
    if not skipped:
        return None
    first = skipped[0]
    while first and score.reached[first - 1].how == "skipped":
        first -= 1
    return first
