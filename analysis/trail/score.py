"""What happened on a sheet, and the counts that follow from it."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from trailpen.analysis.trail.sheet import Target

PROMPT_S = 30.0
_FIRST_MINUTE_S = 60.0

Kind = Literal["set-shifting", "sequencing", "skip"]
KINDS: tuple[Kind, ...] = ("set-shifting", "sequencing", "skip")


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


@dataclass(frozen=True)
class Reach:
    time_s: float
    how: Literal["hit", "near miss", "skipped", "moved on", "added"] = "hit"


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

    @property
    def completed(self) -> bool:
        return len(self.reached) == self.route_length and self.follows_sheet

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
        return [due_s + PROMPT_S for due_s, until_s in self.due_spans_s if until_s - due_s >= PROMPT_S]

    @property
    def counts(self) -> Counts:
        completion_s = round(self.elapsed_s, 3) if self.completed else None
        return Counts(
            completion_s, len(self.reached), len(self.mistakes), self.pen_lifts, len(self.prompts_s)
        )

    @property
    def first_minute_targets(self) -> int | None:
        """None if the block was stopped within its first minute."""
        if self.start_s is None or (self.elapsed_s < _FIRST_MINUTE_S and not self.completed):
            return None
        return sum(reach.time_s <= self.start_s + _FIRST_MINUTE_S for reach in self.reached)

    def summary(self) -> dict[str, object]:
        ways, kinds = [reach.how for reach in self.reached], [mistake.kind for mistake in self.mistakes]
        return {
            "completed": self.completed,
            **vars(self.counts),
            "sheet_moved": self.sheet_moved,
            "follows_sheet": self.follows_sheet,
            "set_shifting_errors": kinds.count("set-shifting"),
            "sequencing_errors": kinds.count("sequencing"),
            "skips": kinds.count("skip"),
            "self_corrected_errors": sum(mistake.self_corrected for mistake in self.mistakes),
            "near_misses": ways.count("near miss"),
            "moved_on": ways.count("moved on"),
            "first_minute_targets": self.first_minute_targets,
            "early_start": self.early_start,
            "target_times_s": [round(end - start, 3) for start, end in self.due_spans_s[: len(self.reached)]],
        }
