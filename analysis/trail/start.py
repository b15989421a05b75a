"""When the clock starts. What the pen did before then is not part of the test."""

import math
from typing import NamedTuple

import numpy as np

from trailpen.analysis.trail.doubt import Judge, Question, Verdict
from trailpen.analysis.trail.halts import Halt
from trailpen.analysis.trail.lines import NEAR_MM, REACH_MM, Lines, Stay

_UNDER_WAY_MM = 3.0
#: A line that shows the way goes to so many targets at most, and the pen is then put down for a while.
_MOST_SHOWN, _PUT_DOWN_S = 4, 2.0


class Start(NamedTuple):
    #: None while the clock is still stopped.
    time_s: float | None
    #: The first row of the ink that belongs to the test.
    row: int
    #: A line from the first target was under way before the signal.
    is_early: bool = False


def find_start(lines: Lines, signal_s: float | None, now_s: float, judge: Judge) -> Start:
    on_first = [stay for stay in lines.stays if stay.target == 0 and stay.gap_mm <= NEAR_MM]
    if signal_s is None:
        return _by_contact(lines, on_first, judge)
    start = _by_signal(lines, on_first, signal_s, judge)
    if start.is_early and math.isinf(signal_s) and _was_put_down(lines, start.row, now_s):
        return Start(None, len(lines.ink))
    return start


def _was_put_down(lines: Lines, row: int, now_s: float) -> bool:
    """Whether one short line was drawn from this row, as to show the way, and nothing since."""
    ink = lines.ink
    is_idle = ink.ends_lifted and now_s - ink.time_s[-1] >= _PUT_DOWN_S and ink.stroke[row] == ink.stroke[-1]
    return bool(is_idle and _targets_touched(lines, row, len(ink)) <= _MOST_SHOWN)


def _targets_touched(lines: Lines, after: int, until: int) -> int:
    return len({touch.target for touch in lines.touches if after < touch.row <= until and touch.target > 0})


def _by_contact(lines: Lines, on_first: list[Stay], judge: Judge) -> Start:
    """At the first contact on the first target, unless that was plainly the instruction's pointing."""
    ink = lines.ink
    touch = next((touch for touch in lines.touches if touch.target == 0), None)
    setting_off = next((stay for stay in on_first if not stay.lifts), None)
    if touch and not (setting_off and setting_off.last_row < touch.row):
        first = touch.row
    elif on_first:
        first = (setting_off or on_first[0]).row
    else:
        first = next((halt.first for halt in lines.halts if halt.lands and not halt.lifts), 0)
    if not len(ink):
        return Start(None, 0)
    later = [stay for stay in on_first if stay.lands and stay.row > first and _leads_to_second(lines, stay)]
    if later:
        question = Question("start", later[-1].time_s)
        if judge.holds(_was_instruction(lines, first, later[-1]), question):
            first = later[-1].row
    return Start(float(ink.time_s[first]), first)


def _leads_to_second(lines: Lines, stay: Stay) -> bool:
    onward = next((touch for touch in lines.touches if touch.row > stay.row and touch.target != 0), None)
    went_on = next((other for other in lines.stays if other.row > stay.row and other.target != 0), None)
    return not stay.lifts and any(found and found.target == 1 for found in (onward, went_on))


def _was_instruction(lines: Lines, first: int, restart: Stay) -> Verdict:
    """Whether the pen only showed the way between its first contact and this fresh start."""
    between = [stay for stay in lines.stays if first <= stay.row < restart.row and stay.target != 0]
    shown = {stay.target for stay in between if stay.gap_mm <= REACH_MM}
    if 1 not in shown:
        return Verdict.NO
    is_pointing = len(shown) > 1 and all(stay.is_dot for stay in between)
    return Verdict.LIKELY if is_pointing else Verdict.UNLIKELY


def _by_signal(lines: Lines, on_first: list[Stay], signal_s: float, judge: Judge) -> Start:
    ink = lines.ink
    at_signal = ink.row_at(signal_s)
    on_time_s = None if math.isinf(signal_s) else signal_s
    before = [stay for stay in on_first if stay.row <= at_signal and (stay.lands or stay.gap_mm <= 0)]
    if not before:
        return Start(on_time_s, at_signal + 1)
    home = before[-1]
    stroke_end = lines.stroke_end(home.row)
    rest = next(halt for halt in reversed(home.halts) if halt.first <= at_signal)
    now = min(at_signal, stroke_end)
    has_left = home.halts[-1] is rest and abs(ink.steady[now] - ink.steady[rest.last]) > _UNDER_WAY_MM
    # Until the signal comes, only a line that has got well away shows that the person has set off.
    if math.isinf(signal_s) or stroke_end <= at_signal:
        has_left = has_left and lines.shapes.gaps_mm(ink.steady[now : now + 1], 0)[0] > NEAR_MM
    if not has_left or now <= rest.last:
        is_still_there = stroke_end > at_signal or stroke_end == len(ink) - 1
        return Start(on_time_s, home.row if is_still_there else at_signal + 1)
    next_stay = next((stay for stay in lines.stays if stay.row > at_signal), None)
    if next_stay and next_stay.target == 0 and next_stay.lands:
        is_short = _targets_touched(lines, home.row, at_signal) <= _MOST_SHOWN
        was_shown = Verdict.YES if is_short else Verdict.LIKELY
        if judge.holds(was_shown, Question("start", signal_s)):
            return Start(signal_s, at_signal + 1)
    return Start(_setting_off_s(lines, rest), home.row, is_early=True)


def _setting_off_s(lines: Lines, rest: Halt) -> float:
    """A line begins so slowly that the pen seems to stand for a while yet."""
    ink = lines.ink
    since = max(rest.first, ink.row_at(rest.until_s - 1.5))
    steady = ink.steady[since : rest.last + 1]
    away_mm = np.abs(steady - steady[-1])
    is_resting = away_mm >= np.quantile(away_mm, 0.75) - 0.1
    return float(ink.time_s[since + np.flatnonzero(is_resting)[-1]])
