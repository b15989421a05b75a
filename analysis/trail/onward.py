"""The rules for reaching the due target: by a line, by a near miss, or with no line at all."""

from trailpen.analysis.trail import evidence
from trailpen.analysis.trail.course import Claim, Course
from trailpen.analysis.trail.doubt import Verdict
from trailpen.analysis.trail.lines import Stay, Touch
from trailpen.analysis.trail.score import Reach


def move_on(course: Course, row: int, time_s: float) -> None:
    """The examiner counts the due target as reached."""
    if not course.progress.is_at_end:
        course.reach(Reach(time_s, "moved on"), row)


def take_up(course: Course, stay: Stay) -> None:
    """The tablet finds the pen again at this stay, and saw none of the targets before it."""
    while course.progress.due < stay.target:
        course.reach(Reach(stay.time_s, "unseen"), stay.row)
    course.reach(course.arrival(stay), stay.last_row)


def end_short(course: Course, row: int) -> None:
    """A pen that ends beside the last target, or has only landed on it, has reached it."""
    if course.progress.due != course.last or not is_near_last(course, row):
        return
    if course.leg.claim:
        course.reach(*course.leg.claim)
    elif course.leg.beside and course.leg.beside.last_row >= row:
        count_near_miss(course, *nearness(course, row))
    else:
        nearest, gap_mm = course.lines.closest_pass(course.last, course.leg.first_row, row)
        count_near_miss(course, evidence.stopped_short(gap_mm), nearest)


def arrive(course: Course, touch: Touch) -> None:
    """The pen comes within reach of the due target."""
    leg = course.leg
    if (
        leg.claim
        and leg.claim.reach.how == "not drawn"
        and not course.lines.goes_away(leg.claim.row, touch.row)
    ):
        return
    if not _is_drawn(course, touch.row):
        leg.claim = Claim(Reach(touch.time_s, "not drawn"), touch.row)
    elif course.progress.is_astray and not (leg.crossing or leg.beside or touch.lands):
        leg.claim = Claim(Reach(touch.time_s), touch.row)
    else:
        course.reach(Reach(touch.time_s), touch.row)


def stay_at_due(course: Course, stay: Stay) -> None:
    leg = course.leg
    draws_on = not stay.lifts and course.lines.goes_away(stay.row, course.lines.stroke_end(stay.row))
    if leg.claim and (leg.claim.reach.how == "hit" or draws_on):
        course.reach(leg.claim.reach, stay.last_row)
    elif not leg.beside or leg.beside.is_dot or stay.gap_mm < leg.beside.gap_mm - 1:
        leg.beside = stay


def go_on_by_touch(course: Course, touch: Touch) -> None:
    """The pen comes to the next target but one, perhaps only in passing. The due one may count now."""
    leg = course.leg
    if leg.claim and leg.claim.reach.how == "not drawn":
        course.reach(*leg.claim)
    elif leg.beside and not leg.has_strayed_since(leg.beside.row):
        verdict, row = nearness(course, touch.row)
        if verdict >= Verdict.LIKELY and not _is_still_making_for_due(course, touch.row):
            count_near_miss(course, verdict, row)


def go_on_to(course: Course, stay: Stay) -> bool:
    """The pen halts at a later target. Returns whether it had been to the due one after all."""
    leg, due = course.leg, course.progress.due
    if leg.claim and stay.target == due + 1 and not leg.has_strayed_since(leg.claim.row):
        row = leg.claim.row
        course.reach(*leg.claim)
    else:
        verdict, row = nearness(course, stay.row)
        if stay.target > due + 1 and verdict > Verdict.NO:
            verdict = min(verdict, evidence.swept_past(course.lines, due + 1, row, stay.row)[0])
        elif _is_still_making_for_due(course, stay.row):
            verdict = Verdict.NO
        elif (verdict == Verdict.LIKELY or not leg.beside) and _turns_back(course, stay):
            verdict = min(verdict, Verdict.UNLIKELY)
        if not count_near_miss(course, verdict, row):
            return False
    # Touches that came too early to count are taken again, now that their targets are due.
    for touch in course.lines.touches:
        if row < touch.row <= stay.row and touch.target == course.progress.due:
            arrive(course, touch)
    return True


def nearness(course: Course, row: int) -> tuple[Verdict, int]:
    """Whether the line so far has made a near miss of the due target, and in which row."""
    leg, due = course.leg, course.progress.due
    found = Verdict.NO, row
    if leg.beside and not leg.has_strayed_since(leg.beside.row):
        found = evidence.stopped_short(leg.beside.gap_mm), leg.beside.closest.first
    if found[0] < Verdict.YES and due and not course.progress.is_astray and row > leg.first_row:
        swept = evidence.swept_past(course.lines, due, leg.first_row, row)
        found = swept if swept[0] > found[0] else found
    return found


def count_near_miss(course: Course, verdict: Verdict, row: int) -> bool:
    time_s = float(course.lines.ink.time_s[row])
    if not course.holds(verdict, "near_miss", time_s, course.progress.due):
        return False
    course.reach(Reach(time_s, "near miss" if _is_drawn(course, row) else "not drawn"), row)
    return True


def _turns_back(course: Course, stay: Stay) -> bool:
    """Whether the pen goes back from a later target, as it does after an error."""
    return course.is_next(course.progress.due - 1, stay) or course.is_next(course.progress.due, stay)


def _is_still_making_for_due(course: Course, row: int) -> bool:
    """Whether the pen's next halt inside any target is in the due one."""
    inside = (stay for stay in course.lines.stays if stay.last_row >= row and stay.gap_mm <= 0)
    stay = next(inside, None)
    return stay is not None and stay.target == course.progress.due


def _is_drawn(course: Course, row: int) -> bool:
    """Whether ink leads to the due target. The first target needs none."""
    leg = course.leg
    start = leg.strays[-1].last_row if leg.strays else leg.first_row
    verdict = evidence.was_drawn(course.lines, start, row) if course.progress.due else Verdict.YES
    return course.holds(verdict, "line_drawn", float(course.lines.ink.time_s[row]), course.progress.due)


def is_near_last(course: Course, row: int) -> bool:
    return evidence.stopped_short(course.lines.closest_pass(course.last, row, row)[1]) > Verdict.NO
