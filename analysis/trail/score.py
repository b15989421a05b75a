"""What happened on a sheet, and the counts that follow from it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from trailpen.analysis.trail.doubt import Question
from trailpen.analysis.trail.sheet import Target

PROMPT_S = 30.0
_FIRST_MINUTE_S = 60.0
#: A test can be completed with so many lines missing. A target that is left out lacks two.
MOST_MISSING_LINES = 2
#: Nobody is faster, so a shorter time by hand is a slip.
MOST_TARGETS_A_SECOND = 5
#: With the pen off the paper for so long at the last target, the person has not been sent back.
NOT_SENT_BACK_S = 15.0
#: An examiner may see an error coming.
EARLY_KEY_S = 1.0
#: Two times that differ by no more than this count as the same.
SAME_TIME_S = 0.25
#: The clock stops at the rim of the last target. The line may go on into it for this long.
LAST_LINE_S = 1.5

Kind = Literal["set-shifting", "sequencing", "skip"]
KINDS: tuple[Kind, ...] = ("set-shifting", "sequencing", "skip")
_KIND_COUNTS = dict(zip(("set_shifting_errors", "sequencing_errors", "skips"), KINDS, strict=True))


@dataclass(frozen=True)
class Conduct:
    """What the examiner did, on the samples' clock."""

    #: The start signal: infinite while it is awaited, None if there is none, as in a file.
    signal_s: float | None = None
    #: How long after the start the block is cut off.
    limit_s: float | None = None
    #: When the due target was moved on, and when an error was pointed out.
    moved_on_s: tuple[float, ...] = ()
    pointed_out_s: tuple[float, ...] = ()
    #: When the clock was stopped by hand, because the person had finished.
    finished_s: float | None = None
    #: When the tablet lost the pen, and when it had it back: infinite if it never did.
    unseen_s: tuple[tuple[float, float], ...] = ()

    def has_pointed_out(self, mistakes: Sequence[Mistake]) -> bool:
        """Whether the examiner's key has come for any of these errors, or since."""
        return any(key_s >= m.time_s - EARLY_KEY_S for m in mistakes for key_s in self.pointed_out_s)


@dataclass(frozen=True)
class Reach:
    time_s: float
    #: `skipped` was left out, `not drawn` has no line to it, and `unseen` was passed without the tablet.
    how: Literal["hit", "near miss", "skipped", "not drawn", "unseen", "moved on", "added"] = "hit"

    @property
    def missing_lines(self) -> int:
        return {"skipped": 2, "not drawn": 1}.get(self.how, 0)


@dataclass(frozen=True)
class Mistake:
    time_s: float
    kind: Kind
    #: The wrong target that the pen went to first, or the one that it left out.
    target: Target | None
    #: When the pen was back on course, if it ever was.
    corrected_s: float | None = None
    #: It was back before the examiner pointed the error out.
    self_corrected: bool = False


@dataclass(frozen=True)
class Counts:
    """All that a stopwatch and a pencil can give. What was not noted is None."""

    completion_s: float | None
    targets_reached: int | None
    errors: int | None
    pen_lifts: int | None
    prompts_due: int | None

    def differences(self, other: Counts) -> list[str]:
        """The names of the fields in which the two disagree."""
        names = [name for name, value in vars(self).items() if value != vars(other)[name]]
        if is_same_time(self.completion_s, other.completion_s):
            return [name for name in names if name != "completion_s"]
        return names


def is_same_time(first_s: float | None, second_s: float | None) -> bool:
    """Whether two completion times agree. None, for an unfinished test, agrees only with None."""
    if first_s is None or second_s is None:
        return first_s == second_s
    return abs(first_s - second_s) <= SAME_TIME_S


@dataclass(frozen=True)
class Doubt:
    """A moment with a second reading that would change a count or the time."""

    question: Question
    #: The answer on which the score rests.
    answer: bool
    #: The counts on the other answer; None if the attempt would then not count.
    other: Counts | None


@dataclass(frozen=True)
class Score:
    route_length: int
    #: None until the clock runs.
    start_s: float | None
    #: When the last target was reached, or else the time limit or the end of the trace.
    end_s: float
    reached: tuple[Reach, ...]
    mistakes: tuple[Mistake, ...]
    #: When contact was lost and when it came back, for every lift, in or out of the time on the clock.
    lifts_s: tuple[tuple[float, float], ...]
    #: The pen left the first target before the examiner's signal, and that started the clock.
    early_start: bool = False
    timed_out: bool = False
    sheet_moved: bool = False
    #: False for a scribble, or a drawing on another sheet.
    follows_sheet: bool = True
    #: Too much of the route is missing for the test to be completed.
    lacks_lines: bool = False
    #: The examiner's key stopped the clock.
    hand_timed: bool = False
    #: From each loss of the pen until its place on the route was known again, or else until the end.
    unseen_s: tuple[tuple[float, float], ...] = ()
    doubts: tuple[Doubt, ...] = ()

    @property
    def is_at_end(self) -> bool:
        return len(self.reached) == self.route_length

    @property
    def completed(self) -> bool:
        return self.is_at_end and self.follows_sheet and not self.lacks_lines

    @property
    def partly_unseen(self) -> bool:
        """Then lifts, prompts and the pen's measures are not known."""
        return self.hand_timed or bool(self.unseen_s)

    @property
    def is_route_lost(self) -> bool:
        """The tablet lost the pen, and has not seen it on the route since."""
        return bool(self.unseen_s) and self.unseen_s[-1][1] >= self.end_s and not self.is_at_end

    @property
    def left_out(self) -> int:
        return sum(reach.how == "skipped" for reach in self.reached)

    @property
    def counted_reaches(self) -> list[Reach]:
        """Once too much is missing, only the targets that a line went to count as reached."""
        return [reach for reach in self.reached if not (self.lacks_lines and reach.missing_lines)]

    @property
    def needs_review(self) -> list[str]:
        """The code of each doubt."""
        return [doubt.question.code for doubt in self.doubts]

    @property
    def time_in_doubt(self) -> bool:
        counts = self.counts
        return any(not d.other or "completion_s" in counts.differences(d.other) for d in self.doubts)

    @property
    def elapsed_s(self) -> float:
        return 0.0 if self.start_s is None else max(self.end_s - self.start_s, 0.0)

    @property
    def completion_s(self) -> float | None:
        return self.elapsed_s if self.completed else None

    @property
    def pen_lifts(self) -> int:
        return len(self.timed_lifts_s)

    @property
    def timed_lifts_s(self) -> list[tuple[float, float]]:
        start_s = math.inf if self.start_s is None else self.start_s
        return [
            (lost_s, back_s) for lost_s, back_s in self.lifts_s if start_s <= lost_s and back_s <= self.end_s
        ]

    @property
    def due_spans_s(self) -> list[tuple[float, float]]:
        """When each target became due and when it was reached, or else when the block ended."""
        if self.start_s is None:
            return []
        times_s = [self.start_s, *(reach.time_s for reach in self.reached), self.end_s]
        return list(pairwise(max(self.start_s, time_s) for time_s in times_s))[: self.route_length]

    @property
    def prompts_s(self) -> list[float]:
        spans_s = [] if self.partly_unseen else self.due_spans_s
        return [due_s + PROMPT_S for due_s, until_s in spans_s if until_s - due_s >= PROMPT_S]

    @property
    def counts(self) -> Counts:
        completion_s = round(self.elapsed_s, 3) if self.completed else None
        lifts, prompts = (None, None) if self.partly_unseen else (self.pen_lifts, len(self.prompts_s))
        reached = None if self.is_route_lost else len(self.counted_reaches)
        return Counts(completion_s, reached, len(self.mistakes), lifts, prompts)

    @property
    def first_minute_targets(self) -> int | None:
        """None if the block was stopped within its first minute, or was partly unseen."""
        is_cut_short = self.elapsed_s < _FIRST_MINUTE_S and not self.completed
        if self.start_s is None or is_cut_short or self.partly_unseen:
            return None
        return sum(reach.time_s <= self.start_s + _FIRST_MINUTE_S for reach in self.counted_reaches)

    def summary(self) -> dict[str, object]:
        ways, kinds = [reach.how for reach in self.reached], [mistake.kind for mistake in self.mistakes]
        spans_s = [] if self.partly_unseen else self.due_spans_s[: len(self.reached)]
        has_kinds = not self.partly_unseen or all(mistake.target for mistake in self.mistakes)
        return {
            "completed": self.completed,
            **vars(self.counts),
            "left_out": self.left_out,
            "needs_review": self.needs_review,
            "doubts": [self._described(doubt) for doubt in self.doubts],
            "sheet_moved": self.sheet_moved,
            "follows_sheet": self.follows_sheet,
            **{name: kinds.count(kind) if has_kinds else None for name, kind in _KIND_COUNTS.items()},
            "self_corrected_errors": sum(mistake.self_corrected for mistake in self.mistakes),
            "near_misses": None if self.partly_unseen else ways.count("near miss"),
            "moved_on": ways.count("moved on"),
            "first_minute_targets": self.first_minute_targets,
            "early_start": self.early_start,
            "hand_timed": self.hand_timed,
            "target_times_s": [round(end - start, 3) for start, end in spans_s],
        }

    def _described(self, doubt: Doubt) -> dict[str, object]:
        code, time_s, target = doubt.question
        return {
            "code": code,
            "after_start_s": round(time_s - (self.start_s or 0), 3),
            "target": target and target.label,
            "other_reading": doubt.other and vars(doubt.other),
        }
