"""Ways of getting to the due target that are no error. Each action leaves the pen at a right target."""

import numpy as np

from tests.invented.hand import any_direction, chance, spread
from tests.invented.tally import NEAR_MM, REACH_MM, require

SHORTEST_LIFT_S = 0.18  # still over 100 ms when sampled 30 times a second and stamped in bursts


def join(person):
    """Draw a line to the due target, and end it as this person usually does."""
    if person.habit and person.attempt(person.habit, tries=2):
        return
    join_inside(person)


def join_inside(person, bow=None):
    line = person.line_to(person.inside(person.due), bow)
    person.arrive(line, person.due)
    person.hand.dwell()


def join_round_obstacle(person):
    """Bow the line widely, for when a straight one would cross a left-out target."""
    join_inside(person, bow=person.rng.uniform(-0.35, 0.35))


def _facing_side(person, target, spread_radians=0.25):
    """The direction from a target to the pen, roughly."""
    direction = person.hand.at - person.layout.centres[target]
    return direction * np.exp(1j * person.rng.normal(0, spread_radians))


def stop_at_rim(person):
    due = person.due
    gap_mm = REACH_MM - person.slack_mm - person.rng.uniform(0, 1.5)
    point = person.layout.point_outside(due, _facing_side(person, due), gap_mm)
    person.require_only_near(due, point, person.out_of_reach_mm)
    person.arrive(person.line_to(point), due)
    person.hand.dwell()
    person.tally.note("stops_at_rims")


def ring_number(person):
    due, centre = person.due, person.layout.centres[person.due]
    side = _facing_side(person, due, spread_radians=0.6)
    radius_mm = person.layout.radii[due] + REACH_MM - person.slack_mm - person.rng.uniform(0, 1)
    line = person.line_to(centre + side / abs(side) * radius_mm)
    person.require_only_near(due, person.hand.ring(centre).points, person.out_of_reach_mm)
    person.arrive(line, due)
    person.hand.dwell()
    person.tally.note("rings_numbers")


def run_past(person):
    """Go through the due target, and turn a few mm beyond it."""
    due = person.due
    gap_mm = person.rng.uniform(1, 6)
    point = person.layout.point_outside(due, -_facing_side(person, due, 0.1), gap_mm)
    person.require_only_near(due, point, gap_mm + 2 * person.slack_mm + 1)
    line = person.line_to(point)
    require(line.gaps[due] < -1)
    person.require_open_space(line)
    person.arrive(line, due)
    person.hand.dwell()
    person.tally.note("runs_past_targets")


def _miss(person, direction, widest_mm):
    """Stop or turn out of reach of the due target, but near it, and plainly nearer than to any other."""
    due = person.due
    widest_mm = min(widest_mm, NEAR_MM - person.slack_mm)
    require(due + 1 < person.goal and widest_mm > person.out_of_reach_mm)
    gap_mm = person.rng.uniform(person.out_of_reach_mm, widest_mm)
    point = person.layout.point_outside(due, direction, gap_mm)
    person.require_only_near(due, point, gap_mm + 2 * person.slack_mm)
    person.require_open_space(person.line_away(point))
    person.tally.reach(due, person.hand.now_s, is_sure=False)
    person.hand.mark_corner()
    person.hand.dwell()


def stop_short(person):
    """One line of a person who stops short of every target. The next line must go to the next target."""
    _miss(person, _facing_side(person, person.due), widest_mm=7.5)
    person.tally.note("stops_short")


def near_miss(person):
    missed = person.due
    _miss(person, _facing_side(person, missed, spread_radians=1), widest_mm=NEAR_MM)
    onward = person.line_to(person.inside(person.due))
    person.require_out_of_reach(onward, missed)
    person.arrive(onward, person.due)
    person.hand.mark_corner()
    person.hand.dwell()
    person.tally.note("near_miss")


def pass_through(person):
    """Bow the line gently, so that it runs through the middle of a wrong target."""
    end = person.inside(person.due)
    places = (person.layout.centres[person.wrong_targets()] - person.hand.at) / (end - person.hand.at)
    places = places[(places.real > 0.15) & (places.real < 0.85)]
    bows = places.imag / np.sin(np.pi * places.real)
    bows = bows[abs(bows) < 0.15]
    require(bows.size > 0)
    person.arrive(person.line_to(end, person.rng.choice(bows)), person.due)
    person.hand.dwell()


def go_part_way(person):
    """Draw some of the line to the due target, and end in open space."""
    chord = person.layout.centres[person.due] - person.hand.at
    point = person.hand.at + chord * complex(person.rng.uniform(0.2, 0.8), person.rng.normal(0, 0.06))
    person.require_open_space(person.line_away(point))


def hesitate(person):
    go_part_way(person)
    person.hand.rest(spread(person.rng, 0.2, 3))
    join(person)
    person.tally.note("hesitates")


def wander(person):
    """Search with the pen on the paper, turning here and there between the targets."""

    def leg(person):
        point = person.hand.at + any_direction(person.rng) * person.rng.uniform(10, 45)
        require(person.layout.gaps(point).min() > person.slack_mm + 2)
        person.require_open_space(person.line_away(point, bow=person.rng.normal(0, 0.15)))
        person.require_far_from_due()

    for _ in range(person.rng.integers(2, 6)):
        require(person.attempt(leg))
        if chance(person.rng, 0.4):
            person.hand.rest(spread(person.rng, 0.2, 2))
    join(person)
    person.tally.note("wanders")


def pause_beside_wrong(person):
    """Head for a wrong target, pause just outside it, and go to the due one without ever entering it."""
    wrong = person.pick_nearby(person.wrong_targets())
    gap_mm = person.slack_mm + spread(person.rng, 0.3, 4)
    point = person.layout.point_outside(wrong, _facing_side(person, wrong, 0.6), gap_mm)
    person.require_open_space(person.line_away(point))
    person.require_far_from_due()
    person.hand.rest(spread(person.rng, 0.4, 2.5))
    onward = person.line_to(person.inside(person.due))
    require(onward.gaps[wrong] > person.slack_mm)
    person.arrive(onward, person.due)
    person.hand.dwell()
    person.tally.note("pauses_beside_wrong")


def tap_while_searching(person):
    """Lift the pen, dot a wrong target or two, and put it back. Each flight is a lift of its own."""
    home = person.hand.at
    person.hand.stop()
    tapped = {person.pick_nearby(person.wrong_targets(), among=8) for _ in range(person.rng.integers(1, 4))}
    for target in sorted(tapped):
        person.hand.fly(person.inside(target))
        person.hand.dot()
    person.hand.fly(home)
    person.hand.rest(person.rng.uniform(0.15, 0.6))
    join(person)
    person.tally.note("taps_while_searching")


def hover_over_wrong(person):
    home = person.hand.at
    person.hand.stop()
    person.hand.fly(person.inside(person.pick_nearby(person.wrong_targets())))
    person.hand.rest(spread(person.rng, 0.3, 2), touching=False)
    person.hand.fly(home)
    person.hand.rest(person.rng.uniform(0.15, 0.6))
    join(person)
    person.tally.note("hovers_over_wrong")


def _raise_pen(person, seconds):
    """Stop, lift the pen, and put it back in the same place. A long lift may take it out of range."""
    hand = person.hand
    hand.rest(person.rng.uniform(0.15, 0.6))
    if seconds > 1.5 and chance(person.rng, 0.7):
        hand.rest(person.rng.uniform(0.08, 0.4), touching=False)
        hand.rest(seconds, touching=False, in_range=False)
        hand.rest(person.rng.uniform(0.08, 0.4), touching=False)
    else:
        hand.rest(seconds, touching=False)
    hand.rest(person.rng.uniform(0.15, 0.6))


def lift_at_target(person):
    _raise_pen(person, spread(person.rng, SHORTEST_LIFT_S, 5))
    join(person)
    person.tally.note("lifts_at_target")


def lift_mid_line(person):
    go_part_way(person)
    _raise_pen(person, spread(person.rng, SHORTEST_LIFT_S, 5))
    join(person)
    person.tally.note("lifts_mid_line")


def _wait(person, seconds, lifted):
    if chance(person.rng, 0.4):
        go_part_way(person)
        person.require_far_from_due()
    if lifted:
        _raise_pen(person, seconds)
    else:
        person.hand.rest(seconds)
    join(person)


def think_long(person):
    """Take long over a target, but not long enough for a prompt."""
    prompts = person.tally.prompts
    _wait(person, person.rng.uniform(10, 26), lifted=chance(person.rng, 0.25))
    require(person.tally.prompts == prompts)
    person.tally.note("thinks_long")


def get_stuck(person):
    _wait(person, spread(person.rng, 31, 70), lifted=chance(person.rng, 0.25))
    person.tally.note("stuck")


def raise_pen_for_a_minute(person):
    _wait(person, person.rng.uniform(61, 90), lifted=True)
    person.tally.note("raised_over_a_minute")


def revisit(person):
    """Draw back to a target already reached, and then on to the due one, perhaps by way of the latest.

    Never after a left-out target or a line not drawn, where going back might be making it good.
    """
    require(not person.tally.left_out and not person.tally.lines_not_drawn)
    latest = person.due - 1
    person.line_away(person.inside(person.pick_nearby(np.arange(latest))))
    person.hand.mark_corner()
    person.hand.dwell()
    if chance(person.rng, 0.6):
        person.line_away(person.inside(latest))
        person.hand.dwell()
    join(person)
    person.tally.note("revisits")
