"""One scorer for the live view and for stored traces."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from trailpen.analysis.trail.halts import Halt, HaltFinder
from trailpen.analysis.trail.route import NEAR_MM, REACH_MM, Mistake, Reach, RouteFollower
from trailpen.analysis.trail.sheet import Shapes, Sheet
from trailpen.analysis.trail.trace import Trace, runs

LIFT_S = 0.1 - 1e-6  # the margin absorbs rounding in stamps exactly 100 ms apart
PROMPT_S = 30.0


@dataclass(frozen=True)
class Score:
    completed: bool
    #: None until the clock runs.
    start_s: float | None
    #: When the last target was reached, or else how far the trace goes.
    end_s: float
    reached: tuple[Reach, ...]
    mistakes: tuple[Mistake, ...]
    pen_lifts: int
    prompts_due: int
    #: The pen left the first target before the examiner's signal, and that started the clock.
    early_start: bool
    sheet_moved: bool = False

    @property
    def elapsed_s(self) -> float:
        return 0.0 if self.start_s is None else max(self.end_s - self.start_s, 0.0)

    @property
    def completion_s(self) -> float | None:
        return self.elapsed_s if self.completed else None

    def summary(self) -> dict[str, bool | int | float | None]:
        return {
            "completed": self.completed,
            "targets_reached": len(self.reached),
            "errors": len(self.mistakes),
            "pen_lifts": self.pen_lifts,
            "prompts_due": self.prompts_due,
            "completion_s": round(self.elapsed_s, 3) if self.completed else None,
            "sheet_moved": self.sheet_moved,
            "near_misses": sum(reach.how == "near miss" for reach in self.reached),
            "early_start": self.early_start,
        }


class Scorer:
    """Feed it a trace in pieces of any size; the score does not depend on how it is cut."""

    def __init__(self, sheet: Sheet) -> None:
        self._route = Shapes(sheet.route)
        self._follower = RouteFollower(sheet)
        self._finder = HaltFinder()
        self.halts: list[Halt] = []
        self._inside = np.zeros(len(sheet.route), bool)
        self._now_s = -math.inf
        self._first_contact_s = self._at_first_target_s = self._left_first_target_s = math.inf
        self._off_since_s = math.inf
        self._lifts_s: list[tuple[float, float]] = []

    def feed(self, trace: Trace) -> None:
        if not len(trace):
            return
        time_s = np.maximum(trace.in_order().time_s, self._now_s)
        trace = Trace(time_s, trace.xy_mm, trace.pressure, trace.down)
        self._now_s = float(time_s[-1])
        for run in runs(np.diff(trace.down)):
            if trace.down[run.start]:
                self._draw(trace[run])
            elif self._first_contact_s < math.inf:
                self._off_since_s = min(self._off_since_s, float(time_s[run.start]))
                if time_s[run.stop - 1] - self._off_since_s >= LIFT_S:
                    self._follow(self._finder.lift())

    def finish(self) -> None:
        """No more samples will come."""
        self._follow(self._finder.lift())
        self._follower.finish()

    def score(self, signal_s: float | None = None, now_s: float | None = None) -> Score:
        """`signal_s` is the examiner's start signal: infinite while it is awaited, None if there is none."""
        reached, completed = tuple(self._follower.reached), self._follower.completed
        set_off_s = min(self._left_first_target_s, reached[1].time_s if len(reached) > 1 else math.inf)
        start_s = self._first_contact_s if signal_s is None else min(signal_s, set_off_s)
        end_s = reached[-1].time_s if completed else max(self._now_s, -math.inf if now_s is None else now_s)
        due_from_s = [max(start_s, time_s) for time_s in (start_s, *(r.time_s for r in reached), end_s)]
        return Score(
            completed=completed,
            start_s=start_s if start_s < math.inf else None,
            end_s=end_s,
            reached=reached,
            mistakes=tuple(m for m in self._follower.mistakes if m.time_s >= start_s),
            pen_lifts=sum(start_s <= lost_s and back_s <= end_s for lost_s, back_s in self._lifts_s),
            prompts_due=sum(later - earlier >= PROMPT_S for earlier, later in pairwise(due_from_s)),
            early_start=signal_s is not None and set_off_s < signal_s,
        )

    def _draw(self, ink: Trace) -> None:
        landed_s = float(ink.time_s[0])
        if landed_s - self._off_since_s >= LIFT_S:
            self._follow(self._finder.lift())
            self._lifts_s.append((self._off_since_s, landed_s))
        self._off_since_s = math.inf
        self._first_contact_s = min(self._first_contact_s, landed_s)
        if self._left_first_target_s == math.inf:
            self._watch_first_target(ink)
        self._follow(self._finder.feed(ink.time_s, ink.xy_mm), self._touches(ink))

    def _follow(self, halts: list[Halt], touches: Sequence[tuple[float, int]] = ()) -> None:
        events: list[tuple[float, int] | Halt] = [*touches, *halts]
        for event in sorted(events, key=lambda event: event[0]):
            if isinstance(event, Halt):
                self.halts.append(event)
                self._follower.halt(event.point, event.time_s)
            else:
                self._follower.touch(event[1], event[0])

    def _touches(self, ink: Trace) -> list[tuple[float, int]]:
        """The time and index of each entry into the reach of a target on the route."""
        route = self._route
        (x, y), reach = route.centres_mm.T, route.radii_mm + REACH_MM
        ink_x, ink_y = ink.xy_mm[:, :1], ink.xy_mm[:, 1:]
        inside = (ink_x >= x - reach) & (ink_x <= x + reach) & (ink_y >= y - reach) & (ink_y <= y + reach)
        rows, targets = np.nonzero(inside)
        inside[rows, targets] = route.gaps_mm(ink.xy_mm[rows], targets) <= REACH_MM
        rows, targets = np.nonzero(inside & ~np.vstack([self._inside, inside[:-1]]))
        self._inside = inside[-1]
        return list(zip(ink.time_s[rows].tolist(), targets.tolist(), strict=True))

    def _watch_first_target(self, ink: Trace) -> None:
        """Leaving means going beyond the near zone, so that a trembling pen does not start the clock."""
        near = self._route.gaps_mm(ink.xy_mm, 0) <= NEAR_MM
        self._at_first_target_s = ink.time_s[near].min(initial=self._at_first_target_s)
        left = ~near & (ink.time_s > self._at_first_target_s)
        self._left_first_target_s = float(ink.time_s[left].min(initial=math.inf))
