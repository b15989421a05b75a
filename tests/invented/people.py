"""Invented people whose Trail Making scores are known by construction.

Nothing here comes from the scorer. Actions are planned first and counted as they are planned, and a piece
that the scoring rules could read in two ways is drawn again. Where the rules needed a reading:

- A target is reached when the line first comes within 2 mm of its outline, and the clock stops then.
  Lines always start in the first target and reach the last, even for those who stop short of the rest.
- A line from a wrong target straight to the due one reaches it. The excursion is one error.
- Each left-out target is one error, whether or not it is made good. With two never made good the test is
  not completed, and `targets_reached` is still the furthest place.
- A left-out target and a line not drawn never meet in one person: the rules do not say how they add up.
- Lifts are counted between the first contact of the test and the last. So a pen that never comes back is
  no lift, and a dot in the middle of a search makes two.
- Errors and lifts do not restart the 30 s wait for a prompt.
- After a leap, numbers only, dots only or three lines not drawn, the test is not completed, and most counts
  are left out of `expected`. `settled` then holds only the errors that are certain.
- A sheet counts as moved only if most lines end out of reach of their targets as tapped. Smaller slips,
  which the tapped position still explains, are drawn again.
- `must_review` is true where the rules demand a review. False does not forbid one.

Times are those of the pen. A scorer's may differ by a sample or two, and by up to 30 ms with `bursts`.
"""

from collections import namedtuple

import numpy as np

from tests.invented import ends, joins, mistakes
from tests.invented.hand import chance
from tests.invented.person import Person
from tests.invented.recording import Recording
from tests.invented.sheets import Layout, choose_sheet
from tests.invented.tally import Disputed, require

Case = namedtuple("Case", "sheet time_s xy_mm pressure signal_s manners expected settled")

PLAIN_SHARE = 0.2
TRIES_PER_SHEET = 4

# How lines end at the right targets, and the share of people who end them so.
HABITS = {"inside": 0.7, "rims": 0.09, "short": 0.08, "rings": 0.06, "past": 0.07}
HABIT_ACTIONS = {"rims": joins.stop_at_rim, "rings": joins.ring_number, "past": joins.run_past}

# What becomes of the test as a whole, and the share of people.
FATES = {
    "finishes": 0.56,
    "leaves_one_out": 0.1,
    "leaves_many_out": 0.04,
    "few_lines_not_drawn": 0.08,
    "many_lines_not_drawn": 0.02,
    "gives_up": 0.09,
    "leaps": 0.04,
    "dots_only": 0.02,
    "numbers_only": 0.05,  # on classic B; elsewhere they finish
}
# These draw too little of the route to show where the sheet lies.
FATES_WITHOUT_ROUTE = {"leaps", "dots_only", "numbers_only"}

# An action, the share of people who do it, and the most times that one person does.
INCIDENTS = (
    (joins.hesitate, 0.45, 4),
    (joins.pass_through, 0.25, 3),
    (joins.near_miss, 0.25, 3),
    (joins.wander, 0.18, 2),
    (joins.pause_beside_wrong, 0.2, 3),
    (joins.tap_while_searching, 0.14, 2),
    (joins.hover_over_wrong, 0.08, 2),
    (joins.lift_at_target, 0.18, 3),
    (joins.lift_mid_line, 0.2, 3),
    (joins.revisit, 0.14, 2),
    (joins.think_long, 0.1, 2),
    (joins.get_stuck, 0.12, 2),
    (joins.raise_pen_for_a_minute, 0.05, 1),
    (mistakes.wrong_target, 0.35, 3),
    (mistakes.overshoot_wrong, 0.14, 2),
    (mistakes.two_wrong_targets, 0.1, 1),
    (mistakes.sent_back, 0.16, 2),
    (mistakes.sent_back_twice, 0.07, 1),
    (mistakes.make_good, 0.11, 1),
)


def invent(seed, moved=False):
    """One recording and its right answers. With `moved`, the sheet is not where it was tapped."""
    rng = np.random.default_rng([seed, int(moved)])
    is_plain = chance(rng, PLAIN_SHARE)
    habit = "inside" if is_plain else _choose(rng, HABITS)
    fate = "finishes" if is_plain else _choose(rng, FATES)
    if moved and habit == "short":
        habit = "rims"
    if moved and fate in FATES_WITHOUT_ROUTE:
        fate = "finishes"
    while True:
        sheet = choose_sheet(rng)
        for _ in range(TRIES_PER_SHEET):
            person = Person(rng, Layout(sheet), is_plain)
            try:
                _take_test(person, sheet, habit, fate, is_plain)
                return _record(person, sheet, is_plain, bool(moved))
            except Disputed:
                continue


def _choose(rng, shares):
    return str(rng.choice(list(shares), p=list(shares.values())))


def _plan_incidents(person, habit):
    """Which action replaces the plain line, by the place on the route that is due."""
    rng, plan = person.rng, {}
    for action, share, most in INCIDENTS:
        # Beside a wrong target is where these people would end a line that was meant for it.
        if action is joins.pause_beside_wrong and habit in ("rims", "short", "rings"):
            continue
        if chance(rng, share / 3 if habit == "short" else share):
            for _ in range(rng.integers(1, most + 1)):
                plan[int(rng.integers(1, person.goal))] = action
    return plan


def _plan_fate(person, sheet, fate):
    """The actions that decide whether the test is completed, by the place that is due."""
    rng = person.rng
    places = rng.permutation(np.arange(1, person.goal - 1)).tolist()
    if fate == "leaves_one_out":
        return {places[0]: mistakes.leave_out}
    if fate == "leaves_many_out":
        return dict.fromkeys(places[: rng.integers(2, 6)], mistakes.leave_out)
    if fate == "few_lines_not_drawn":
        return dict.fromkeys(places[: rng.integers(1, 3)], mistakes.leave_line_undrawn)
    if fate == "many_lines_not_drawn":
        return dict.fromkeys(places[: rng.integers(3, 8)], mistakes.leave_line_undrawn)
    if fate == "leaps":
        return {int(rng.integers(1, person.goal - 4)): mistakes.leap}
    if fate == "dots_only":
        return {1: mistakes.dot_every_target}
    if fate == "numbers_only" and (sheet["test"], sheet["part"]) == ("classic", "B"):
        return {1 if chance(rng, 0.7) else 2 * int(rng.integers(1, 7)) + 1: mistakes.join_numbers_only}
    return {}


def _take_test(person, sheet, habit, fate, is_plain):
    route_length = person.layout.route_length
    person.habit = HABIT_ACTIONS.get(habit)
    if fate == "gives_up":
        person.goal = int(person.rng.integers(6, route_length))
    plan = {} if is_plain else _plan_incidents(person, habit)
    decisive = _plan_fate(person, sheet, fate)
    plan |= decisive

    ends.begin(person, is_plain, draws_lines=fate != "dots_only")
    while person.due < person.goal:
        due = person.due
        action = plan.get(due)
        if action and person.attempt(action):
            continue
        if action and action in decisive.values() and fate != "dots_only":
            plan[due + 1] = action
        # A miss counts only if the next line goes to the next target, so no incident may follow one.
        if habit == "short" and due + 1 not in plan and person.attempt(joins.stop_short, tries=4):
            continue
        require(person.attempt(joins.join) or person.attempt(joins.join_round_obstacle))

    if fate == "gives_up":
        require(person.attempt(ends.give_up))
    else:
        ends.finish(person)


def _record(person, sheet, is_plain, moved):
    tally, route_length = person.tally, person.layout.route_length
    recording = Recording(person, is_plain)
    for touch in tally.touches:
        recording.require_shown(touch)
    finish_s = recording.reached_s(tally.touches[-1]) if tally.is_completed(route_length) else None
    if moved:
        recording.move_sheet(tally.touches)
    time_s, xy_mm, pressure = recording.columns()

    pen_lifts = person.hand.lifts_after(tally.first_contact_s)
    expected = tally.expected(route_length, pen_lifts, finish_s, moved)
    outcomes = {
        "plain": is_plain,
        "leaves_one_out": len(tally.left_out) == 1,
        "leaves_many_out": len(tally.left_out) > 1,
        "few_lines_not_drawn": tally.lines_not_drawn in (1, 2),
        "many_lines_not_drawn": tally.lines_not_drawn > 2,
    }
    manners = {name for name, is_so in outcomes.items() if is_so}
    manners |= tally.manners | person.hand.manners() | recording.manners
    return Case(sheet, time_s, xy_mm, pressure, tally.signal_s, manners, expected, list(tally.settled))
