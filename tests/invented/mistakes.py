"""Errors, left-out targets and lines not drawn. Each action leaves the pen at a target on the route."""

import numpy as np

from tests.invented.hand import chance, spread
from tests.invented.joins import join, join_inside
from tests.invented.tally import require

WIDE_BERTH_MM = 4  # beyond reach, for a line that leaves a target out: its bow must not look like a miss


def _tempting_target(person):
    """A wrong target: one nearby, one soon due, or the due number in the other shape."""
    twin = person.layout.route_length + person.due - 1
    likely = [person.due + 2, person.due + 3]
    if twin < person.layout.count:
        likely = [twin, twin, person.due + 2]
    target = int(person.rng.choice(likely))
    if target < person.layout.count and chance(person.rng, 0.5):
        return target
    return person.pick_nearby(person.wrong_targets())


def _go_wrong(person, wrong, point=None):
    """Draw to a wrong target and plainly stop or turn there. Returns the line."""
    line = person.line_away(person.inside(wrong) if point is None else point)
    if wrong == person.due + 1:
        require(line.gaps[person.due] > person.out_of_reach_mm + WIDE_BERTH_MM)
    person.hand.mark_corner()
    person.hand.dwell()
    return line


def _err(person, wrong, point=None):
    """Start an excursion, which is one error however far it goes. Returns its first line."""
    line = _go_wrong(person, wrong, point)
    person.tally.err(float(line.move.time_s[-1]))
    return line


def _require_no_carrying_on(person, line, wrong):
    """The line out of a wrong target keeps off the one that follows it on the route."""
    if wrong + 1 < person.layout.route_length:
        person.require_out_of_reach(line, wrong + 1)


def _go_back(person, wrong):
    """Return from a wrong target to the last right one, on the paper or through the air."""
    home = person.inside(person.due - 1)
    if chance(person.rng, 0.5):
        person.hand.rest(spread(person.rng, 0.5, 3))  # while the examiner speaks
    if chance(person.rng, 0.5):
        person.lift_to(home)
        person.tally.note("returns_lifted")
    else:
        _require_no_carrying_on(person, person.line_away(home), wrong)
        person.hand.mark_corner()
        person.hand.dwell()
        person.tally.note("returns_on_paper")


def _recover(person, wrong, is_sure=True):
    """Get from a wrong target to the due one, by way of the last right target or straight."""
    goes_straight = chance(person.rng, 0.25)
    if not goes_straight:
        _go_back(person, wrong)
    line = person.line_to(person.inside(person.due))
    if goes_straight:
        _require_no_carrying_on(person, line, wrong)
        person.tally.note("goes_straight_on")
    person.arrive(line, person.due, is_sure)
    if goes_straight:
        person.hand.mark_corner()
    person.hand.dwell()


def wrong_target(person):
    wrong = _tempting_target(person)
    _err(person, wrong)
    _recover(person, wrong)
    person.tally.note("error")


def overshoot_wrong(person):
    """Go through a wrong target, and stop or turn at most 4 mm beyond it."""
    wrong = _tempting_target(person)
    require(person.hand.tremor_mm < 2)
    gap_mm = person.rng.uniform(1, 4 - person.hand.tremor_mm)
    point = person.layout.point_outside(wrong, person.layout.centres[wrong] - person.hand.at, gap_mm)
    person.require_only_near(wrong, point, gap_mm + 2 * person.slack_mm + 1)
    line = _err(person, wrong, point)
    require(line.gaps[wrong] < -person.slack_mm - 1)
    _recover(person, wrong)
    person.tally.note("error", "overshoots_wrong")


def two_wrong_targets(person):
    """One excursion over two wrong targets that do not follow each other on the route."""
    first = _tempting_target(person)
    _err(person, first)
    others = np.setdiff1d(person.wrong_targets(), [first, first + 1])
    second = person.pick_nearby(others)
    _require_no_carrying_on(person, _go_wrong(person, second), first)
    _recover(person, second)
    person.tally.note("error", "two_wrong_targets")


def _skip_and_go_back(person):
    ahead = person.due + 1
    require(ahead < person.layout.route_length)
    _err(person, ahead)
    _go_back(person, ahead)


def sent_back(person):
    _skip_and_go_back(person)
    join(person)
    person.tally.note("error", "sent_back")


def sent_back_twice(person):
    """The return to the last right target ends an excursion, so the same mistake again is a second error."""
    _skip_and_go_back(person)
    _skip_and_go_back(person)
    join(person)
    person.tally.note("error", "sent_back_twice")


def make_good(person):
    """Leave a target out, carry on, then go back for it and draw the same stretch again: one error."""
    furthest = person.due + int(person.rng.integers(2, 4))
    require(furthest + 1 < person.goal)
    _err(person, person.due + 1)
    for target in range(person.due + 2, furthest + 1):
        _go_wrong(person, target)
    _recover(person, furthest, is_sure=False)
    while person.due <= furthest:
        join_inside(person)
    person.tally.note("error", "makes_good")


def leave_out(person):
    """Go to the next target but one and carry on. No later line comes within reach of the left-out one.

    Leaving out the last target but one counts in the same way, though nothing follows.
    """
    skipped, ahead = person.due, person.due + 1
    is_at_end = ahead == person.layout.route_length - 1
    require(ahead + 1 < person.goal or (is_at_end and ahead < person.goal))
    person.arrive(_err(person, ahead), ahead, is_sure=False)
    person.tally.left_out += (skipped,)
    person.tally.note("error")
    if is_at_end:
        person.tally.note("leaves_out_last_but_one")
    else:
        join_inside(person)
        person.hand.mark_corner()


def leave_line_undrawn(person):
    """Lift the pen from one target to the next, and draw on from there. It is a lift, and no error.

    Both targets have ink of a line, so it is never the first or last line, nor two running.
    """
    require(person.due > 1 and person.due + 1 < person.goal)
    person.lift_to(person.inside(person.due))
    person.tally.reach(person.due, person.hand.now_s, is_sure=False)
    join_inside(person)
    person.tally.lines_not_drawn += 1
    if person.tally.lines_not_drawn > 2:
        person.tally.void("targets_reached", "errors", "left_out", "prompts_due")


def _draw_regardless(person, targets):
    """Go wrong once and join these targets. Whether scoring follows the person is left open."""
    _err(person, targets[0])
    person.tally.void("targets_reached", "errors", "left_out", "prompts_due")
    for target in targets[1:]:
        move = person.hand.draw(person.inside(target))
        require(person.layout.holds(move.points, margin_mm=6))
        person.hand.mark_corner()
        person.hand.dwell()
    person.tally.due = person.goal
    person.tally.note("error")


def leap(person):
    """Leave out a run of three or more targets, and carry on to the end."""
    end = person.layout.route_length
    require(person.due + 3 < end)
    if chance(person.rng, 0.5):
        landing = max(person.due + 3, end - int(person.rng.integers(1, 4)))
        person.tally.note("leaps_to_end")
    else:
        landing = min(person.due + int(person.rng.integers(3, 9)), end - 1)
        person.tally.note("leaves_out_a_run")
    _draw_regardless(person, range(landing, end))


def join_numbers_only(person):
    """Ignore the letters of classic B from here on."""
    require(person.due % 2 == 1 and person.due + 8 < person.goal)
    _draw_regardless(person, range(person.due + 1, person.layout.route_length, 2))
    person.tally.note("numbers_only")


def dot_every_target(person):
    """A dot in each target, in the right order, and no line."""
    for target in range(person.due, person.layout.route_length):
        person.hand.fly(person.inside(target))
        person.hand.dot()
    person.tally.void("targets_reached", "left_out", "prompts_due")
    person.tally.due = person.goal
    person.tally.note("dots_only")
