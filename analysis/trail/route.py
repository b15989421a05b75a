"""The scoring rules: what each line means for the person's progress along the route."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from trailpen.analysis.trail import evidence
from trailpen.analysis.trail.doubt import Code, Judge, Question, Verdict
from trailpen.analysis.trail.lines import NEAR_MM, Lines, Stay, Touch
from trailpen.analysis.trail.progress import Progress
from trailpen.analysis.trail.score import Reach

#: A line may sweep past so many targets in a row, without a halt, and still have gone to them.
_MOST_SWEPT = 3
#: Someone who goes back from further than this to a left-out target is not expected to draw it all again.
_MOST_AHEAD = 4


class _Claim(NamedTuple):
    """The pen has been to the due target, which counts only if it goes on from there."""

    reach: Reach
    row: int


@dataclass
class _Leg:
    """What the pen has done since it was last on the last right target."""

    first_row: int
    #: It landed on the due target with no line, or crossed it while astray.
    claim: _Claim | None = None
    #: Its nearest stay beside the due target.
    beside: Stay | None = None
    #: Its stays at later targets of the route, and those of its stays that were errors.
    ahead: list[Stay] = field(default_factory=list)
    strays: list[Stay] = field(default_factory=list)
    #: It crossed the last right target while astray, without a halt.
    crossing: Touch | None = None

    def has_strayed_since(self, row: int) -> bool:
        return bool(self.strays) and self.strays[-1].row > row


class RouteFollower:
    """Takes the touches and stays of a test in order of time. Targets are known by their index."""

    def __init__(self, lines: Lines, judge: Judge, first_row: int) -> None:
        self._lines, self._judge = lines, judge
        self._last = len(lines.sheet.route) - 1
        self._leg = _Leg(first_row)
        self.progress = Progress(lines.sheet)
        #: The targets that the pen went to out of their turn.
        self.out_of_turn: set[int] = set()

    @property
    def is_done(self) -> bool:
        """While something is missing, the person may still go back from the last target."""
        return self.progress.is_at_end and not self.progress.missing_lines

    def touch(self, touch: Touch) -> None:
        progress = self.progress
        if touch.target == progress.due + 1:
            self._go_on_by_touch(touch)
        if touch.target == progress.due:
            self._arrive(touch)
        elif touch.target == progress.due - 1 and progress.is_astray and not touch.lands:
            self._leg.crossing = touch

    def stay(self, stay: Stay) -> None:
        progress = self.progress
        if stay.target <= min(progress.due + _MOST_SWEPT, self._last) and stay.gap_mm <= NEAR_MM:
            while progress.due < stay.target and self._go_on_to(stay):
                pass
        if stay.target < progress.due:
            self._stay_at_earlier(stay)
        elif progress.is_at_end:
            return
        elif stay.target == progress.due:
            self._stay_at_due(stay)
        else:
            self._stay_at_wrong(stay)

    def move_on(self, row: int, time_s: float) -> None:
        """The examiner counts the due target as reached."""
        if not self.progress.is_at_end:
            self._reach(Reach(time_s, "moved on"), row)

    def take_up(self, stay: Stay) -> None:
        """The tablet finds the pen again at this stay, and saw none of the targets before it."""
        while self.progress.due < stay.target:
            self._reach(Reach(stay.time_s, "unseen"), stay.row)
        self._reach(self._arrival(stay), stay.last_row)

    def finish(self, row: int) -> None:
        """The drawing ends at this row. The last target has no next one to show what the pen meant."""
        progress, ahead = self.progress, self._leg.ahead
        if ahead and ahead[-1].target == self._last and self._is_near_last(row):
            self._end_ahead(ahead)
        elif len(progress.earlier) > self._last and not (progress.is_at_end or progress.is_astray):
            # The pen went back from the last target to make something good, and stopped there.
            if self._holds(Verdict.LIKELY, "took_up", progress.reached[-1].time_s, progress.due):
                for reach in progress.earlier[progress.due :]:
                    progress.reach(reach)
        elif progress.due == self._last - 1 and self._is_near_last(row):
            self._count_near_miss(*self._nearness(row))
        self.end_short(row)

    def end_short(self, row: int) -> None:
        """A pen that ends beside the last target, or has only landed on it, has reached it."""
        if self.progress.due != self._last or not self._is_near_last(row):
            return
        if self._leg.claim:
            self._reach(*self._leg.claim)
        elif self._leg.beside and self._leg.beside.last_row >= row:
            self._count_near_miss(*self._nearness(row))
        else:
            nearest, gap_mm = self._lines.closest_pass(self._last, self._leg.first_row, row)
            self._count_near_miss(evidence.stopped_short(gap_mm), nearest)

    def _end_ahead(self, ahead: list[Stay]) -> None:
        """A line to the last target leaves out the one or two before it. From further back it is an error."""
        run = ahead[-2:] if len(ahead) > 1 and ahead[-1].target - ahead[-2].target == 2 else ahead[-1:]
        furthest = max(self.progress.due, len(self.progress.earlier)) - 1
        if self._step(furthest, self._leg.first_row, run[0]) <= 3:
            for stay in run:
                self._leap_to(stay)

    def _arrive(self, touch: Touch) -> None:
        """The pen comes within reach of the due target."""
        leg = self._leg
        if (
            leg.claim
            and leg.claim.reach.how == "not drawn"
            and not self._lines.goes_away(leg.claim.row, touch.row)
        ):
            return
        if not self._is_drawn(touch.row):
            leg.claim = _Claim(Reach(touch.time_s, "not drawn"), touch.row)
        elif self.progress.is_astray and not (leg.crossing or leg.beside or touch.lands):
            leg.claim = _Claim(Reach(touch.time_s), touch.row)
        else:
            self._reach(Reach(touch.time_s), touch.row)

    def _stay_at_due(self, stay: Stay) -> None:
        leg = self._leg
        draws_on = not stay.lifts and self._lines.goes_away(stay.row, self._lines.stroke_end(stay.row))
        if leg.claim and (leg.claim.reach.how == "hit" or draws_on):
            self._reach(leg.claim.reach, stay.last_row)
        elif not leg.beside or leg.beside.is_dot or stay.gap_mm < leg.beside.gap_mm - 1:
            leg.beside = stay

    def _go_on_by_touch(self, touch: Touch) -> None:
        """The pen comes to the next target but one, perhaps only in passing. The due one may count now."""
        leg = self._leg
        if leg.claim and leg.claim.reach.how == "not drawn":
            self._reach(*leg.claim)
        elif leg.beside and not leg.has_strayed_since(leg.beside.row):
            verdict, row = self._nearness(touch.row)
            if verdict >= Verdict.LIKELY and not self._is_still_making_for_due(touch.row):
                self._count_near_miss(verdict, row)

    def _go_on_to(self, stay: Stay) -> bool:
        """The pen halts at a later target. Returns whether it had been to the due one after all."""
        leg, due = self._leg, self.progress.due
        if leg.claim and stay.target == due + 1 and not leg.has_strayed_since(leg.claim.row):
            row = leg.claim.row
            self._reach(*leg.claim)
        else:
            verdict, row = self._nearness(stay.row)
            if stay.target > due + 1 and verdict > Verdict.NO:
                verdict = min(verdict, evidence.swept_past(self._lines, due + 1, row, stay.row)[0])
            elif self._is_still_making_for_due(stay.row):
                verdict = Verdict.NO
            elif (verdict == Verdict.LIKELY or not leg.beside) and self._turns_back(stay):
                verdict = min(verdict, Verdict.UNLIKELY)
            if not self._count_near_miss(verdict, row):
                return False
        # Touches that came too early to count are taken again, now that their targets are due.
        for touch in self._lines.touches:
            if row < touch.row <= stay.row and touch.target == self.progress.due:
                self._arrive(touch)
        return True

    def _nearness(self, row: int) -> tuple[Verdict, int]:
        """Whether the line so far has made a near miss of the due target, and in which row."""
        leg, due = self._leg, self.progress.due
        found = Verdict.NO, row
        if leg.beside and not leg.has_strayed_since(leg.beside.row):
            found = evidence.stopped_short(leg.beside.gap_mm), leg.beside.closest.first
        if found[0] < Verdict.YES and due and not self.progress.is_astray and row > leg.first_row:
            swept = evidence.swept_past(self._lines, due, leg.first_row, row)
            found = swept if swept[0] > found[0] else found
        return found

    def _count_near_miss(self, verdict: Verdict, row: int) -> bool:
        time_s = float(self._lines.ink.time_s[row])
        if not self._holds(verdict, "near_miss", time_s, self.progress.due):
            return False
        self._reach(Reach(time_s, "near miss" if self._is_drawn(row) else "not drawn"), row)
        return True

    def _turns_back(self, stay: Stay) -> bool:
        """Whether the pen goes back from a later target, as it does after an error."""
        return self._is_next(self.progress.due - 1, stay) or self._is_next(self.progress.due, stay)

    def _is_still_making_for_due(self, row: int) -> bool:
        """Whether the pen's next halt inside any target is in the due one."""
        inside = (stay for stay in self._lines.stays if stay.last_row >= row and stay.gap_mm <= 0)
        stay = next(inside, None)
        return stay is not None and stay.target == self.progress.due

    def _stay_at_earlier(self, stay: Stay) -> None:
        """Going back to a target is no error. It ends an excursion, or takes up what was missing."""
        progress, target = self.progress, stay.target
        if stay.gap_mm > NEAR_MM:
            return
        is_there = self._lines.is_on_target(stay)
        lacks_next = target + 1 < progress.due and progress.reached[target + 1].missing_lines > 0
        if progress.reached[target].how == "skipped":
            self._make_good(stay)
        elif lacks_next and is_there and not stay.is_dot and not self._is_next(progress.due, stay):
            progress.go_back(target + 1, stay.time_s)
            self._leg = _Leg(stay.last_row)
        elif progress.is_astray and target >= progress.due - 2:
            # The last right target may have been crossed unawares, so the one before it does as well.
            if self._holds(Verdict.YES if is_there else Verdict.LIKELY, "went_back", stay.time_s, target):
                progress.come_back(stay.time_s)
                self._leg = _Leg(stay.last_row)
        elif is_there and target in (progress.due - 2, progress.due - 3) and not stay.is_dot:
            self._double_back(stay)
        elif is_there and target == progress.due - 1:
            only_passes = self._leg.beside and self._is_next(progress.due + 1, stay)
            if not only_passes:
                self._leg = _Leg(stay.last_row)

    def _double_back(self, stay: Stay) -> None:
        """The pen goes back to a target that it had only crossed. It may have meant to leave that out."""
        progress, crossed = self.progress, self.progress.due - 2
        since_s, until_s = progress.reached[max(crossed - 1, 0)].time_s, progress.reached[-1].time_s
        has_halted = any(s.target == crossed and since_s <= s.time_s <= until_s for s in self._lines.stays)
        if has_halted or progress.is_astray or progress.is_at_end or not crossed:
            return
        if self._holds(Verdict.UNLIKELY, "wrong_target", until_s, crossed + 1):
            progress.go_astray(self._lines.targets[crossed + 1], until_s)
            progress.go_back(crossed, stay.time_s)
            self._leg = _Leg(stay.last_row)
            if stay.target == crossed:
                self._reach(self._arrival(stay), stay.last_row)

    def _make_good(self, stay: Stay) -> None:
        """The pen halts at a target that it had left out."""
        verdict, _ = evidence.went_to(self._lines, stay, min(self.progress.due, self._last))
        draws_again = self._is_next(stay.target + 1, stay)
        if draws_again and self._lines.is_on_target(stay) and not stay.is_dot:
            verdict = max(verdict, Verdict.LIKELY)
        is_long_ago = not draws_again and self.progress.due - stay.target > _MOST_AHEAD
        if is_long_ago:
            if self._holds(min(verdict, Verdict.LIKELY), "went_back", stay.time_s, stay.target):
                self.progress.make_good(stay.target, stay.time_s)
        elif self._holds(verdict, "went_back", stay.time_s, stay.target):
            self.progress.go_back(stay.target, stay.time_s)
            self._reach(self._arrival(stay), stay.last_row)

    def _stay_at_wrong(self, stay: Stay) -> None:
        leg = self._leg
        verdict, halt = evidence.went_to(self._lines, stay, self.progress.due)
        if self._holds(verdict, "wrong_target", stay.time_s, stay.target):
            self._stray(stay, halt.time_s)
        is_repeat = bool(leg.ahead) and leg.ahead[-1].target == stay.target
        if stay.target <= self._last and stay.gap_mm <= NEAR_MM and not (stay.is_dot or is_repeat):
            leg.ahead.append(stay)
            for later in self._run_ahead():
                self._leap_to(later)

    def _stray(self, stay: Stay, time_s: float) -> None:
        progress, leg, wrong = self.progress, self._leg, self._lines.targets[stay.target]
        visited = {other.target for other in leg.strays}
        # Two wrong targets are plainly one excursion. With more, in no order, each may be an error.
        is_third = len(visited) >= 2 and stay.target not in visited
        is_lost = is_third and stay.target - leg.strays[-1].target not in (1, 2)
        if leg.crossing and self._holds(
            Verdict.UNLIKELY, "went_back", leg.crossing.time_s, leg.crossing.target
        ):
            progress.come_back(leg.crossing.time_s)
        elif is_lost and self._holds(Verdict.UNLIKELY, "lost_order", leg.strays[0].time_s):
            progress.come_back(time_s)
        progress.go_astray(wrong, time_s)
        leg.strays.append(stay)
        leg.crossing = None
        self.out_of_turn.add(stay.target)

    def _run_ahead(self) -> list[Stay]:
        """The latest stays at later targets, if they show that the person carries on from there."""
        leg = self._leg
        last_two, last_three = leg.ahead[-2:], leg.ahead[-3:]
        steps = [self._step(before.target, before.last_row, after) for before, after in pairwise(last_three)]
        if steps == [1, 1] or (self.progress.is_astray and len(steps) == 2 and set(steps) <= {1, 2}):
            return last_three
        has_strayed = any(stay in leg.strays for stay in last_two)
        if steps[-1:] == [1] and has_strayed and all(map(self._lines.is_on_target, last_two)):
            return last_two
        return []

    def _step(self, target: int, row: int, stay: Stay) -> int:
        """How many places the stay lies beyond a target, not counting those crossed since that row."""
        return stay.target - target - len(self._crossed(target + 1, row, stay))

    def _leap_to(self, stay: Stay) -> None:
        """The person was not sent back, so scoring goes where they went."""
        progress, beside = self.progress, self._leg.beside
        if beside and progress.due + 1 < stay.target:
            time_s = beside.closest.time_s
            if self._holds(evidence.stopped_short(beside.gap_mm), "near_miss", time_s, progress.due):
                progress.reach(Reach(time_s, "near miss"))
        # A line that strayed has only crossed the due target by chance.
        first = progress.due + 1 if progress.is_astray else progress.due
        reaches = [*self._crossed(first, self._leg.first_row, stay), self._arrival(stay)]
        if missed := range(progress.due, stay.target + 1 - len(reaches)):
            self._leave_out(missed, stay, reaches[0].time_s)
        for reach in reaches:
            self._reach(reach, stay.last_row)

    def _crossed(self, first: int, since: int, stay: Stay) -> list[Reach]:
        """The targets just before the stay's, from `first` on, that the line ran through in their order."""
        crossed: list[Reach] = []
        row = stay.row
        for target in reversed(range(first, stay.target)):
            touches = [t for t in self._lines.touches if t.target == target and since < t.row < row]
            if not touches or touches[-1].lands:
                break
            row = touches[-1].row
            crossed.insert(0, Reach(touches[-1].time_s))
        return crossed

    def _leave_out(self, missed: range, stay: Stay, time_s: float) -> None:
        """Targets that were reached before the pen last went back are not left out."""
        progress = self.progress
        earlier = progress.earlier[missed.start : missed.stop]
        is_old_ground = len(earlier) == len(missed) and not all(reach.missing_lines for reach in earlier)
        if is_old_ground and self._holds(Verdict.LIKELY, "took_up", stay.time_s, stay.target):
            progress.forgive()
        else:
            progress.go_astray(self._lines.targets[stay.target], stay.time_s)
            progress.carry_on()
        for place in range(len(missed)):
            was_reached = place < len(earlier) and earlier[place].how != "skipped"
            progress.reach(earlier[place] if was_reached else Reach(time_s, "skipped"))

    def _arrival(self, stay: Stay) -> Reach:
        touch = self._lines.touch_of(stay)
        return Reach(touch.time_s) if touch else Reach(stay.closest.time_s, "near miss")

    def _reach(self, reach: Reach, row: int) -> None:
        self.progress.reach(reach)
        self.progress.come_back(reach.time_s)
        self._leg = _Leg(row)

    def _is_drawn(self, row: int) -> bool:
        """Whether ink leads to the due target. The first target needs none."""
        leg = self._leg
        start = leg.strays[-1].last_row if leg.strays else leg.first_row
        verdict = evidence.was_drawn(self._lines, start, row) if self.progress.due else Verdict.YES
        return self._holds(verdict, "line_drawn", float(self._lines.ink.time_s[row]), self.progress.due)

    def _is_next(self, target: int, stay: Stay) -> bool:
        after = self._lines.stay_after(stay)
        return after is not None and after.target == target

    def _is_near_last(self, row: int) -> bool:
        return evidence.stopped_short(self._lines.closest_pass(self._last, row, row)[1]) > Verdict.NO

    def _holds(self, verdict: Verdict, code: Code, time_s: float, target: int | None = None) -> bool:
        named = None if target is None else self._lines.targets[target]
        return self._judge.holds(verdict, Question(code, time_s, named))
