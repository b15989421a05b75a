"""How a test starts and how it ends."""

from tests.invented.hand import chance, spread
from tests.invented.joins import go_part_way, join_inside
from tests.invented.tally import Arrival, require


def _stray_sample(person):
    """The pen brushes the side margin for one sample, some seconds before the test."""
    x_mm = person.rng.choice([8, person.layout.page.real - 8])
    point = complex(x_mm, person.rng.uniform(30, 260))
    require(abs(point - person.layout.centres[0]) > 40)
    person.hand.fly(point)
    person.tally.stray_s = person.hand.now_s
    person.hand.rest(0.2, touching=False)
    person.hand.rest(person.rng.uniform(1, 9), touching=False, in_range=chance(person.rng, 0.5))
    person.tally.note("stray_sample")


def _examiner_points(person):
    """The examiner explains the test with a dot on targets 1, 2, 3 and the last."""
    for target in (0, 1, 2, person.layout.route_length - 1):
        person.hand.fly(person.inside(target))
        person.hand.rest(spread(person.rng, 0.1, 1))
    person.hand.rest(0.2, touching=False)
    person.hand.rest(person.rng.uniform(1, 6), touching=False, in_range=chance(person.rng, 0.5))
    person.tally.note("examiner_points")


def _touch_first_target(person):
    """Bring the pen to target 1. The clock starts at that contact, unless a signal starts it."""
    person.hand.fly(person.inside(0))
    tally = person.tally
    tally.first_contact_s = tally.start_s = person.hand.now_s
    tally.arrivals = (Arrival(person.hand.now_s, is_sure=True),)


def _signal(person, time_s):
    """Start the clock at a signal. The wait for target 2 may run from it, or from the first contact."""
    tally = person.tally
    tally.signal_s = tally.start_s = round(time_s, 3)
    earlier_s, later_s = sorted([time_s, tally.first_contact_s])
    tally.arrivals = (Arrival(earlier_s, is_sure=True), Arrival(later_s, is_sure=False))


def _start_after_signal(person):
    signal_s = person.hand.now_s
    person.hand.rest(spread(person.rng, 0.05, 2), touching=False)
    _touch_first_target(person)
    _signal(person, signal_s)
    person.hand.rest(spread(person.rng, 0.1, 1))


def _wait_on_first_target(person):
    """A pen that rests on target 1 is not a line under way, so the clock starts at the signal."""
    _touch_first_target(person)
    person.hand.rest(person.rng.uniform(0.7, 5))
    _signal(person, person.hand.now_s)
    person.hand.rest(person.rng.uniform(0.3, 1.2))
    person.tally.note("waits_on_first")


def _set_off_early(person):
    """The signal comes with the first line under way. The clock starts where that line does."""
    _touch_first_target(person)
    join_inside(person)
    move = person.tally.touches[-1].move
    gaps = person.layout.gaps(move.points, [0, 1]).min(axis=1)
    between = move.time_s[gaps > person.out_of_reach_mm]
    require(between.size > 0)
    person.tally.signal_s = round(float(person.rng.choice(between)), 3)
    person.tally.note("sets_off_early")


def begin(person, is_plain, draws_lines):
    """Everything up to the pen's first rest on a target. Only with a signal does the examiner point."""
    rng = person.rng
    has_signal = chance(rng, 0.5)
    if not is_plain and chance(rng, 0.1):
        person.attempt(_stray_sample)
    if not is_plain and has_signal and chance(rng, 0.3):
        _examiner_points(person)

    if not has_signal:
        _touch_first_target(person)
        person.hand.rest(spread(rng, 0.1, 1.5))
    elif not is_plain and draws_lines and chance(rng, 0.2):
        _set_off_early(person)
    elif chance(rng, 0.35):
        _wait_on_first_target(person)
    else:
        _start_after_signal(person)


def give_up(person):
    """Stop for good, at a target or on the way to the next. The wait runs until the recording ends."""
    if chance(person.rng, 0.3):
        go_part_way(person)
        person.require_far_from_due()
    seconds = person.rng.uniform(33, 50) if chance(person.rng, 0.35) else spread(person.rng, 0.5, 15)
    person.hand.stop()
    person.hand.rest(seconds, touching=chance(person.rng, 0.5))
    person.hand.rest(0.3, touching=False)
    person.tally.end_wait(person.hand.now_s)
    person.tally.note("gives_up")


def finish(person):
    if person.hand.moves[-1].is_line or person.hand.owes_stop:
        person.hand.stop()
    person.hand.rest(person.rng.uniform(0.2, 2), touching=False)
