"""How plainly the ink shows an error or a near miss. Every limit between two readings stands here."""

import cmath
import math

import numpy as np

from trailpen.analysis.trail.doubt import Verdict
from trailpen.analysis.trail.halts import Halt
from trailpen.analysis.trail.lines import FAR_MM, NEAR_MM, REACH_MM, Lines, Stay

_ON_THE_WAY = math.radians(35)
_APPROACH_MM = 15.0


def went_to(lines: Lines, stay: Stay, due: int) -> tuple[Verdict, Halt]:
    """Whether a line went into the stay's target, and halted there or just beyond it; and the halt."""
    best = Verdict.NO, stay.halts[0]
    if stay.lands and stay.gaps_mm[0, stay.target] <= REACH_MM:
        return best
    after = lines.stay_after(stay)
    goes_back = after is not None and after.target == due - 1
    is_tempting = due < stay.target <= due + 2
    for halt, gaps_mm in zip(stay.halts, stay.gaps_mm, strict=True):
        gap_mm = float(gaps_mm[stay.target])
        if halt.lands or gap_mm > NEAR_MM:
            continue
        is_on_the_way = _is_on_the_way(lines, halt, due) and not goes_back
        verdict = _is_marked(halt, is_on_the_way)
        if verdict > best[0]:
            right_mm = float(gaps_mm[max(due - 1, 0) : due + 1].min())
            is_clear_of_right_ones = max(Verdict.at_least(right_mm, NEAR_MM, 4, 0), Verdict.UNLIKELY)
            is_there = _is_there(lines, halt, stay.target, gap_mm, is_on_the_way)
            # A line that all but touches a wrong target, and is then taken back, was meant for it.
            if gap_mm <= (REACH_MM if goes_back else 1) and not is_on_the_way and (goes_back or is_tempting):
                is_there = max(is_there, Verdict.LIKELY)
            verdict = min(verdict, is_there, is_clear_of_right_ones)
        if verdict > best[0]:
            best = verdict, halt
    return best


def stopped_short(gap_mm: float) -> Verdict:
    """Whether a stop or turn at this distance from the due target is a near miss."""
    return Verdict.at_most(gap_mm, NEAR_MM - 1, NEAR_MM, FAR_MM)


def swept_past(lines: Lines, target: int, start: int, stop: int) -> tuple[Verdict, int]:
    """Whether a line that never halted at a target still made for it, and the row where it came nearest."""
    row, gap_mm = lines.closest_pass(target, start, stop)
    if gap_mm > FAR_MM:
        return Verdict.NO, row
    if gap_mm <= REACH_MM + 1:
        return Verdict.YES, row
    begin, end, centre = lines.ink.steady[start], lines.ink.steady[stop], lines.shapes.points[target]
    share = min(max(((centre - begin) / (end - begin)).real, 0), 1) if end != begin else 0
    swerve_mm = abs(begin + share * (end - begin) - centre) - abs(lines.ink.steady[row] - centre)
    if swerve_mm >= max(4, gap_mm):
        return Verdict.at_most(gap_mm, 6, NEAR_MM, FAR_MM), row
    return Verdict.at_most(gap_mm, 0, 4, NEAR_MM), row


def was_drawn(lines: Lines, start: int, stop: int) -> Verdict:
    """Whether the pen covered the way between two rows on the paper. Lifts along the way do not matter."""
    steady, stroke = lines.ink.steady[start : stop + 1], lines.ink.stroke[start : stop + 1]
    if not len(stroke) or stroke[0] == stroke[-1]:
        return Verdict.YES
    to_go_mm, landings = np.abs(steady - steady[-1]), np.flatnonzero(np.diff(stroke)) + 1
    flown_mm = (to_go_mm[landings - 1] - to_go_mm[landings]).sum()
    return Verdict.at_least(1 - flown_mm / max(to_go_mm[0], 1), 0.5, 0.35, 0.25)


def _is_on_the_way(lines: Lines, halt: Halt, due: int) -> bool:
    """Whether the pen was heading for the due target, and did not turn away."""
    here = lines.ink.steady[halt.first]
    heading = here - lines.ink.steady[lines.row_before(halt.first, _APPROACH_MM)]
    aside = abs(cmath.phase((lines.shapes.points[due] - here) * heading.conjugate()))
    return aside <= _ON_THE_WAY and not halt.turn_deg > 50


def _is_marked(halt: Halt, is_on_the_way: bool) -> Verdict:
    """Whether the pen really stopped or turned. On the way to the due target it may merely hesitate."""
    stood_s = halt.until_s - halt.time_s
    if is_on_the_way:
        return Verdict.LIKELY if halt.lifts else Verdict.at_least(stood_s, math.inf, 0.25, 0.12)
    if halt.lifts:
        return Verdict.YES
    return max(Verdict.at_least(stood_s, 0.25, 0.1, 0.05), Verdict.at_least(halt.turn_deg, 75, 55, 40))


def _is_there(lines: Lines, halt: Halt, target: int, gap_mm: float, is_on_the_way: bool) -> Verdict:
    """Whether the halt lies in the target or just beyond it, and not merely beside it."""
    if gap_mm <= 0.5:
        return Verdict.YES if gap_mm <= -0.5 else Verdict.LIKELY
    _, deepest_mm = lines.closest_pass(target, lines.row_before(halt.first, gap_mm + 12), halt.first)
    if deepest_mm <= 0:
        went_through = Verdict.YES if deepest_mm <= -1 else Verdict.LIKELY
        if is_on_the_way:
            is_long = Verdict.LIKELY if halt.lifts or halt.until_s - halt.time_s >= 0.5 else Verdict.UNLIKELY
            return min(went_through, is_long, Verdict.at_most(gap_mm, 0, 4, 5))
        return min(went_through, Verdict.at_most(gap_mm, 4, 6, NEAR_MM))
    is_touching = min(gap_mm, deepest_mm + 1) <= REACH_MM + lines.usual_gap_mm
    return Verdict.UNLIKELY if is_touching and not is_on_the_way else Verdict.NO
