"""The rules for going back: to end an excursion, or to make good what was missing."""

from trailpen.analysis.trail import evidence
from trailpen.analysis.trail.course import Course, Leg
from trailpen.analysis.trail.doubt import Verdict
from trailpen.analysis.trail.lines import NEAR_MM, Stay

#: Someone who goes back from further than this to a left-out target is not expected to draw it all again.
_MOST_AHEAD = 4


def stay_at_earlier(course: Course, stay: Stay) -> None:
    """Going back to a target is no error. It ends an excursion, or takes up what was missing."""
    progress, target = course.progress, stay.target
    if stay.gap_mm > NEAR_MM:
        return
    is_there = course.lines.is_on_target(stay)
    lacks_next = target + 1 < progress.due and progress.reached[target + 1].missing_lines > 0
    if progress.reached[target].how == "skipped":
        _make_good(course, stay)
    elif lacks_next and is_there and not stay.is_dot and not course.is_next(progress.due, stay):
        progress.go_back(target + 1, stay.time_s)
        course.leg = Leg(stay.last_row)
    elif progress.is_astray and target >= progress.due - 2:
        # The last right target may have been crossed unawares, so the one before it does as well.
        if course.holds(Verdict.YES if is_there else Verdict.LIKELY, "went_back", stay.time_s, target):
            progress.come_back(stay.time_s)
            course.leg = Leg(stay.last_row)
    elif is_there and target in (progress.due - 2, progress.due - 3) and not stay.is_dot:
        _double_back(course, stay)
    elif is_there and target == progress.due - 1:
        only_passes = course.leg.beside and course.is_next(progress.due + 1, stay)
        if not only_passes:
            course.leg = Leg(stay.last_row)


def _double_back(course: Course, stay: Stay) -> None:
    """The pen goes back to a target that it had only crossed. It may have meant to leave that out."""
    progress, crossed = course.progress, course.progress.due - 2
    since_s, until_s = progress.reached[max(crossed - 1, 0)].time_s, progress.reached[-1].time_s
    has_halted = any(s.target == crossed and since_s <= s.time_s <= until_s for s in course.lines.stays)
    if has_halted or progress.is_astray or progress.is_at_end or not crossed:
        return
    if course.holds(Verdict.UNLIKELY, "wrong_target", until_s, crossed + 1):
        progress.go_astray(course.lines.targets[crossed + 1], until_s)
        progress.go_back(crossed, stay.time_s)
        course.leg = Leg(stay.last_row)
        if stay.target == crossed:
            course.reach(course.arrival(stay), stay.last_row)


def _make_good(course: Course, stay: Stay) -> None:
    """The pen halts at a target that it had left out."""
    verdict, _ = evidence.went_to(course.lines, stay, min(course.progress.due, course.last))
    draws_again = course.is_next(stay.target + 1, stay)
    if draws_again and course.lines.is_on_target(stay) and not stay.is_dot:
        verdict = max(verdict, Verdict.LIKELY)
    is_long_ago = not draws_again and course.progress.due - stay.target > _MOST_AHEAD
    if is_long_ago:
        if course.holds(min(verdict, Verdict.LIKELY), "went_back", stay.time_s, stay.target):
            course.progress.make_good(stay.target, stay.time_s)
    elif course.holds(verdict, "went_back", stay.time_s, stay.target):
        course.progress.go_back(stay.target, stay.time_s)
        course.reach(course.arrival(stay), stay.last_row)
