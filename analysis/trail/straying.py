"""The rules for wrong targets: errors, and following a person who carries on from one."""

from itertools import pairwise

from trailpen.analysis.trail import evidence
from trailpen.analysis.trail.course import Course
from trailpen.analysis.trail.doubt import Verdict
from trailpen.analysis.trail.lines import NEAR_MM, Stay
from trailpen.analysis.trail.score import Reach


def stay_at_wrong(course: Course, stay: Stay) -> None:
    leg = course.leg
    verdict, halt = evidence.went_to(course.lines, stay, course.progress.due)
    if course.holds(verdict, "wrong_target", stay.time_s, stay.target):
        _stray(course, stay, halt.time_s)
    is_repeat = bool(leg.ahead) and leg.ahead[-1].target == stay.target
    if stay.target <= course.last and stay.gap_mm <= NEAR_MM and not (stay.is_dot or is_repeat):
        leg.ahead.append(stay)
        for later in _run_ahead(
            course,
        ):
            _leap_to(course, later)


def end_ahead(course: Course, ahead: list[Stay]) -> None:
    """A line to the last target leaves out the one or two before it. From further back it is an error."""
    run = ahead[-2:] if len(ahead) > 1 and ahead[-1].target - ahead[-2].target == 2 else ahead[-1:]
    furthest = max(course.progress.due, len(course.progress.earlier)) - 1
    if _step(course, furthest, course.leg.first_row, run[0]) <= 3:
        for stay in run:
            _leap_to(course, stay)


def _stray(course: Course, stay: Stay, time_s: float) -> None:
    progress, leg, wrong = course.progress, course.leg, course.lines.targets[stay.target]
    visited = {other.target for other in leg.strays}
    # Two wrong targets are plainly one excursion. With more, in no order, each may be an error.
    is_third = len(visited) >= 2 and stay.target not in visited
    is_lost = is_third and stay.target - leg.strays[-1].target not in (1, 2)
    if leg.crossing and course.holds(Verdict.UNLIKELY, "went_back", leg.crossing.time_s, leg.crossing.target):
        progress.come_back(leg.crossing.time_s)
    elif is_lost and course.holds(Verdict.UNLIKELY, "lost_order", leg.strays[0].time_s):
        progress.come_back(time_s)
    progress.go_astray(wrong, time_s)
    leg.strays.append(stay)
    leg.crossing = None
    course.out_of_turn.add(stay.target)


def _run_ahead(course: Course) -> list[Stay]:
    """The latest stays at later targets, if they show that the person carries on from there."""
    leg = course.leg
    last_two, last_three = leg.ahead[-2:], leg.ahead[-3:]
    steps = [_step(course, before.target, before.last_row, after) for before, after in pairwise(last_three)]
    if steps == [1, 1] or (course.progress.is_astray and len(steps) == 2 and set(steps) <= {1, 2}):
        return last_three
    has_strayed = any(stay in leg.strays for stay in last_two)
    if steps[-1:] == [1] and has_strayed and all(map(course.lines.is_on_target, last_two)):
        return last_two
    return []


def _step(course: Course, target: int, row: int, stay: Stay) -> int:
    """How many places the stay lies beyond a target, not counting those crossed since that row."""
    return stay.target - target - len(_crossed(course, target + 1, row, stay))


def _leap_to(course: Course, stay: Stay) -> None:
    """The person was not sent back, so scoring goes where they went."""
    progress, beside = course.progress, course.leg.beside
    if beside and progress.due + 1 < stay.target:
        time_s = beside.closest.time_s
        if course.holds(evidence.stopped_short(beside.gap_mm), "near_miss", time_s, progress.due):
            progress.reach(Reach(time_s, "near miss"))
    # A line that strayed has only crossed the due target by chance.
    first = progress.due + 1 if progress.is_astray else progress.due
    reaches = [*_crossed(course, first, course.leg.first_row, stay), course.arrival(stay)]
    if missed := range(progress.due, stay.target + 1 - len(reaches)):
        _leave_out(course, missed, stay, reaches[0].time_s)
    for reach in reaches:
        course.reach(reach, stay.last_row)


def _crossed(course: Course, first: int, since: int, stay: Stay) -> list[Reach]:
    """The targets just before the stay's, from `first` on, that the line ran through in their order."""
    crossed: list[Reach] = []
    row = stay.row
    for target in reversed(range(first, stay.target)):
        touches = [t for t in course.lines.touches if t.target == target and since < t.row < row]
        if not touches or touches[-1].lands:
            break
        row = touches[-1].row
        crossed.insert(0, Reach(touches[-1].time_s))
    return crossed


def _leave_out(course: Course, missed: range, stay: Stay, time_s: float) -> None:
    """Targets that were reached before the pen last went back are not left out."""
    progress = course.progress
    earlier = progress.earlier[missed.start : missed.stop]
    is_old_ground = len(earlier) == len(missed) and not all(reach.missing_lines for reach in earlier)
    if is_old_ground and course.holds(Verdict.LIKELY, "took_up", stay.time_s, stay.target):
        progress.forgive()
    else:
        progress.go_astray(course.lines.targets[stay.target], stay.time_s)
        progress.carry_on()
    for place in range(len(missed)):
        was_reached = place < len(earlier) and earlier[place].how != "skipped"
        progress.reach(earlier[place] if was_reached else Reach(time_s, "skipped"))
