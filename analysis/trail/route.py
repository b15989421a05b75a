"""The scoring rules: what each touch and halt of the pen means for its progress along the route."""

from dataclasses import replace

import numpy as np

from trailpen.analysis.trail.score import Mistake, Reach
from trailpen.analysis.trail.sheet import Shapes, Sheet

REACH_MM = 2.0
NEAR_MM = 6.0


class RouteFollower:
    """Targets are known by their index: the route from 0, then the distractors."""

    def __init__(self, sheet: Sheet, near_mm: float = NEAR_MM) -> None:
        self._sheet, self._near_mm = sheet, near_mm
        self._targets = sheet.route + sheet.distractors
        self._shapes = Shapes(self._targets)
        self._length = len(sheet.route)
        self.reached: list[Reach] = []
        self.mistakes: list[Mistake] = []
        self._near_miss_s: float | None = None  # counts once the pen goes on to the next target
        self._astray = False
        self._ahead_s: dict[int, float] = {}  # later targets visited since the pen was last on course
        self._halted_ahead: set[int] = set()

    @property
    def completed(self) -> bool:
        return len(self.reached) == self._length

    def touch(self, index: int, time_s: float) -> None:
        """The pen has come within reach of a target on the route."""
        if index == len(self.reached) + 1:
            self._confirm_near_miss()
        if index == len(self.reached):
            self._reach(Reach(time_s))
        elif index > len(self.reached):
            self._ahead_s[index] = time_s if index not in self._halted_ahead else self._ahead_s[index]
            self._check_skip(index)

    def halt(self, point: complex, time_s: float) -> None:
        """The pen has stopped or turned."""
        if self.completed:
            return
        gaps = self._shapes.gaps_mm(np.array([point.real, point.imag]))
        nearest, due = int(gaps.argmin()), len(self.reached)
        on_target = gaps[nearest] <= REACH_MM
        if due + 1 < self._length and gaps[due + 1] <= NEAR_MM and gaps[due + 1] < gaps[due]:
            self._confirm_near_miss()
            due = len(self.reached)
        if gaps[due] <= REACH_MM:
            self._reach(Reach(time_s))
        elif on_target and nearest > due:
            self._go_astray(nearest, time_s)
            self._halt_ahead(nearest, time_s)
        elif gaps[due] <= self._near_mm and not on_target:
            self._back_on_course(time_s)
            self._near_miss_s = time_s
        elif due and gaps[due - 1] <= NEAR_MM:
            self._back_on_course(time_s)
        elif gaps[nearest] <= NEAR_MM and nearest > due:
            self._halt_ahead(nearest, time_s)

    def slow(self, point: complex, time_s: float) -> None:
        """The pen has all but stopped for an instant. That makes a near miss, but not an error."""
        if not (self.completed or self._astray):
            gaps = self._shapes.gaps_mm(np.array([point.real, point.imag]))
            if gaps.argmin() == len(self.reached) and gaps.min() <= self._near_mm:
                self._near_miss_s = time_s

    def move_on(self, time_s: float) -> None:
        """The examiner counts the due target as reached."""
        if not self.completed:
            self._reach(Reach(time_s, "moved on"))

    def finish(self) -> None:
        """The last target has no next one to confirm a near miss or a skip, so the end of the trace does."""
        if len(self.reached) == self._length - 1:
            self._confirm_near_miss()
        elif self._length - 1 in self._halted_ahead:
            self._check_skip(self._length - 1, at_end=True)

    def _reach(self, reach: Reach) -> None:
        latest_s = self.reached[-1].time_s if self.reached else reach.time_s  # a halt is known late
        self.reached.append(replace(reach, time_s=max(reach.time_s, latest_s)))
        self._back_on_course(reach.time_s)

    def _back_on_course(self, time_s: float) -> None:
        if self._astray:
            self.mistakes[-1] = replace(self.mistakes[-1], corrected_s=time_s)
        self._astray, self._near_miss_s = False, None
        self._ahead_s, self._halted_ahead = {}, set()

    def _confirm_near_miss(self) -> None:
        if self._near_miss_s is not None:
            self._reach(Reach(self._near_miss_s, "near miss"))

    def _go_astray(self, index: int, time_s: float) -> None:
        if not self._astray:
            wrong, due = self._targets[index], self._targets[len(self.reached)]
            other_set = wrong.shape != due.shape or wrong.label.isdigit() != due.label.isdigit()
            shifts = other_set and self._sheet.part == "B"
            self.mistakes.append(Mistake(time_s, "set-shifting" if shifts else "sequencing", wrong))
        self._astray = True

    def _halt_ahead(self, index: int, time_s: float) -> None:
        if index < self._length:
            self._ahead_s.setdefault(index, time_s)
            self._halted_ahead.add(index)
            self._check_skip(index)

    def _check_skip(self, index: int, at_end: bool = False) -> None:
        """Halts at the next two targets make a skip, as does passing through the next three.

        At the trace's end, one halt is enough. A longer leap takes three.
        """
        due, first = len(self.reached), index
        while self._ahead_s.get(first - 1, np.inf) < self._ahead_s[first]:
            first -= 1
        visited = range(first, index + 1)
        halts = len(self._halted_ahead.intersection(visited))
        if first == due + 1:
            is_skip = len(visited) >= 3 or (len(visited) == 2 and halts >= (1 if at_end else 2))
        else:
            is_skip = halts >= max(3, 0.7 * len(visited))  # a searching pen crosses many by chance
        if not is_skip:
            return
        times_s = [self._ahead_s[place] for place in visited]
        self._go_astray(first, times_s[0])
        self.mistakes[-1] = replace(self.mistakes[-1], kind="skip", target=self._targets[due])
        self._astray = False  # a skip is never corrected
        for reach in [Reach(times_s[0], "skipped")] * (first - due) + [Reach(time_s) for time_s in times_s]:
            self._reach(reach)
