"""Following the pen along the route: each touch and stay goes to the rule that applies to it."""

from trailpen.analysis.trail import going_back, onward, straying
from trailpen.analysis.trail.course import Course
from trailpen.analysis.trail.doubt import Verdict
from trailpen.analysis.trail.lines import NEAR_MM, Stay, Touch

#: A line may sweep past so many targets in a row, without a halt, and still have gone to them.
_MOST_SWEPT = 3


def follow_touch(course: Course, touch: Touch) -> None:
    progress = course.progress
    if touch.target == progress.due + 1:
        onward.go_on_by_touch(course, touch)
    if touch.target == progress.due:
        onward.arrive(course, touch)
    elif touch.target == progress.due - 1 and progress.is_astray and not touch.lands:
        course.leg.crossing = touch


def follow_stay(course: Course, stay: Stay) -> None:
    progress = course.progress
    if stay.target <= min(progress.due + _MOST_SWEPT, course.last) and stay.gap_mm <= NEAR_MM:
        while progress.due < stay.target and onward.go_on_to(course, stay):
            pass
    if stay.target < progress.due:
        going_back.stay_at_earlier(course, stay)
    elif progress.is_at_end:
        return
    elif stay.target == progress.due:
        onward.stay_at_due(course, stay)
    else:
        straying.stay_at_wrong(course, stay)


def finish(course: Course, row: int) -> None:
    """The drawing ends at this row. The last target has no next one to show what the pen meant."""
    progress, ahead = course.progress, course.leg.ahead
    if ahead and ahead[-1].target == course.last and onward.is_near_last(course, row):
        straying.end_ahead(course, ahead)
    elif len(progress.earlier) > course.last and not (progress.is_at_end or progress.is_astray):
        # The pen went back from the last target to make something good, and stopped there.
        if course.holds(Verdict.LIKELY, "took_up", progress.reached[-1].time_s, progress.due):
            for reach in progress.earlier[progress.due :]:
                progress.reach(reach)
    elif progress.due == course.last - 1 and onward.is_near_last(course, row):
        onward.count_near_miss(course, *onward.nearness(course, row))
    onward.end_short(course, row)
