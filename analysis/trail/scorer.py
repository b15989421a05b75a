"""One scorer for the live view and for stored traces."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trailpen.analysis.trail.halts import Halt, HaltFinder
from trailpen.analysis.trail.route import NEAR_MM, REACH_MM, RouteFollower
from trailpen.analysis.trail.score import Conduct, Mistake, Score
from trailpen.analysis.trail.sheet import Shapes, Sheet
from trailpen.analysis.trail.trace import Trace, runs

LIFT_S = 0.1 - 1e-6  # the margin absorbs rounding in stamps exactly 100 ms apart
_EARLY_KEY_S = 1.0  # an examiner may see an error coming


class Scorer:
    """Feed it a trace in pieces of any size; the score does not depend on how it is cut."""

    def __init__(self, sheet: Sheet, near_mm: float = NEAR_MM) -> None:
        self._route = Shapes(sheet.route)
        self._follower = RouteFollower(sheet, near_mm)
        self._finder = HaltFinder()
        self.halts: list[Halt] = []
        self._inside = np.zeros(len(sheet.route), bool)
        self._now_s = -math.inf
        self._first_contact_s = self._at_first_target_s = self._left_first_target_s = math.inf
        #: Since when the pen has been off the paper, after it first touched.
        self.off_since_s = math.inf
        self._moves = 0
        self._lifts_s: list[tuple[float, float]] = []

    def feed(self, trace: Trace | None, moved_on_s: Sequence[float] = ()) -> None:
        """`moved_on_s` holds every time so far at which the examiner moved the due target on."""
        if trace:
            trace = replace(trace, time_s=np.maximum(trace.in_order().time_s, self._now_s))
        for time_s in moved_on_s[self._moves :]:
            if trace:
                before = int(np.searchsorted(trace.time_s, time_s, "right"))
                self._feed(trace[:before])
                trace = trace[before:]
            self._follower.move_on(time_s)
            self._moves += 1
        if trace:
            self._feed(trace)

    def finish(self) -> None:
        """No more samples will come."""
        self._follow(self._finder.lift())
        self._follower.finish()

    def score(self, conduct: Conduct, now_s: float | None = None) -> Score:
        follower, signal_s = self._follower, conduct.signal_s
        set_off_s = min([self._left_first_target_s, *(reach.time_s for reach in follower.reached[1:2])])
        start_s = self._first_contact_s if signal_s is None else min(signal_s, set_off_s)
        limit_s = start_s + (conduct.limit_s or math.inf)
        reached = tuple(reach for reach in follower.reached if reach.time_s <= limit_s)
        now_s = max(self._now_s, -math.inf if now_s is None else now_s)
        completed = len(reached) == len(self._inside)
        return Score(
            route_length=len(self._inside),
            start_s=start_s if start_s < math.inf else None,
            end_s=reached[-1].time_s if completed else min(now_s, limit_s),
            reached=reached,
            mistakes=tuple(_judged(m, conduct) for m in follower.mistakes if start_s <= m.time_s <= limit_s),
            lifts_s=tuple(self._lifts_s),
            early_start=signal_s is not None and set_off_s < signal_s,
            timed_out=not completed and now_s >= limit_s,
        )

    def _feed(self, trace: Trace) -> None:
        if not len(trace):
            return
        self._now_s = float(trace.time_s[-1])
        for run in runs(np.diff(trace.down)):
            if trace.down[run.start]:
                self._draw(trace[run])
            elif self._first_contact_s < math.inf:
                self.off_since_s = min(self.off_since_s, float(trace.time_s[run.start]))
                if trace.time_s[run.stop - 1] - self.off_since_s >= LIFT_S:
                    self._follow(self._finder.lift())

    def _draw(self, ink: Trace) -> None:
        landed_s = float(ink.time_s[0])
        if landed_s - self.off_since_s >= LIFT_S:
            self._follow(self._finder.lift())
            self._lifts_s.append((self.off_since_s, landed_s))
        self.off_since_s = math.inf
        self._first_contact_s = min(self._first_contact_s, landed_s)
        if self._left_first_target_s == math.inf:
            self._watch_first_target(ink)
        self._follow(self._finder.feed(ink.time_s, ink.xy_mm), self._touches(ink))

    def _follow(self, halts: list[Halt], touches: Sequence[tuple[float, int]] = ()) -> None:
        events: list[tuple[float, int] | Halt] = [*touches, *halts]
        for event in sorted(events, key=lambda event: event[0]):
            if isinstance(event, Halt) and event.is_brief:
                self._follower.slow(event.point, event.time_s)
            elif isinstance(event, Halt):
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


def _judged(mistake: Mistake, conduct: Conduct) -> Mistake:
    """Without an examiner's keys, as in a file, no error counts as self-corrected."""
    if mistake.corrected_s is None or conduct.signal_s is None:
        return mistake
    keys_s = [*conduct.pointed_out_s, *conduct.moved_on_s]
    helped = any(mistake.time_s - _EARLY_KEY_S <= key_s <= mistake.corrected_s for key_s in keys_s)
    return replace(mistake, self_corrected=not helped)
