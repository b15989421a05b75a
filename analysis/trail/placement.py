"""Scoring a whole trace, on the sheet where it really lay."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from trailpen.analysis.trail.scoring import Score, Scorer
from trailpen.analysis.trail.sheet import Sheet
from trailpen.analysis.trail.trace import Trace

_Points = NDArray[np.complex128]

_MOST_SHIFT_MM = 25.0
_ANGLES = np.radians(np.arange(-8, 8.1, 2))
_LEAST_MOVE_MM = 3.5
_MATCH_MM = 6.0
_LEAST_MATCHES = 6
_MOST_HALTS = 300


@dataclass(frozen=True)
class ScoredTrace:
    #: In the sheet's own coordinates, so turned and shifted if the sheet had moved.
    trace: Trace
    score: Score


def score_trace(
    trace: Trace, sheet: Sheet, signal_s: float | None = None, end_s: float | None = None
) -> ScoredTrace:
    """Scores the trace as aligned, unless it clearly follows the route on a shifted or turned sheet."""

    def run(trace: Trace) -> tuple[Score, _Points]:
        scorer = Scorer(sheet)
        scorer.feed(trace)
        scorer.finish()
        return scorer.score(signal_s, end_s), _distinct(
            np.array([halt.point for halt in scorer.halts], complex)
        )

    trace = trace.in_order()
    score, halts = run(trace)
    placement = _find_placement(halts, sheet)
    if placement:
        turn, shift = placement
        points = (trace.xy_mm @ np.array([1, 1j]) - shift) / turn
        moved = replace(trace, xy_mm=np.column_stack([points.real, points.imag]))
        moved_score, _ = run(moved)
        if _hits(moved_score) >= max(_hits(score), _LEAST_MATCHES):
            return ScoredTrace(moved, replace(moved_score, sheet_moved=True))
    return ScoredTrace(trace, score)


def _hits(score: Score) -> int:
    """How well a score explains its trace. A scribble reaches targets too, but with as many errors."""
    return sum(reach.how == "hit" for reach in score.reached) - len(score.mistakes)


def _distinct(points: _Points) -> _Points:
    kept = points[np.abs(np.diff(points, prepend=np.inf)) > _MATCH_MM / 2]
    return kept[:_MOST_HALTS]


def _find_placement(halts: _Points, sheet: Sheet) -> tuple[complex, complex] | None:
    """The turn and shift that lay most of the route under the pen's halts, if that is a real move."""
    route = np.array([complex(target.x_mm, target.y_mm) for target in sheet.route])
    if len(halts) < _LEAST_MATCHES or _closeness(halts, route[None])[0] > 0.6 * len(route):
        return None
    centre = complex(*sheet.page_mm) / 2
    best, turn, shift = 0.0, 1 + 0j, 0j
    for trial_turn in np.exp(1j * np.concatenate([_ANGLES, _ANGLES + np.pi])):
        turned = centre + trial_turn * (route - centre)
        shifts = (halts[:, None] - turned).ravel()
        shifts = _crowded(shifts[np.abs(shifts) <= _MOST_SHIFT_MM])
        closeness = _closeness(halts, turned + shifts[:, None])
        if closeness.max(initial=0) > best:
            best, turn = closeness.max(), trial_turn
            shift = centre - turn * centre + shifts[closeness.argmax()]
    for _ in range(3):
        gaps = np.abs((turn * route + shift)[:, None] - halts)
        matched = gaps.min(axis=1) <= _MATCH_MM
        if matched.sum() < _LEAST_MATCHES:
            return None
        targets, found = route[matched], halts[gaps.argmin(axis=1)[matched]]
        turn = np.exp(1j * np.angle(np.vdot(targets - targets.mean(), found - found.mean())))
        shift = found.mean() - turn * targets.mean()
    move_mm = np.abs(turn * targets + shift - targets).mean()
    return (complex(turn), complex(shift)) if move_mm >= _LEAST_MOVE_MM else None


def _crowded(shifts: _Points) -> _Points:
    """The few shifts that most others agree with."""
    votes = (np.abs(shifts[:, None] - shifts) <= _MATCH_MM / 2).sum(axis=1)
    return shifts[np.argsort(-votes, kind="stable")[:3]]


def _closeness(halts: _Points, routes: _Points) -> NDArray[np.float64]:
    """For each row of `routes`, the number of targets with a halt on them, counting near ones in part."""
    gaps = np.abs(routes[..., None] - halts).min(axis=-1)
    return np.asarray(np.maximum(1 - (gaps / _MATCH_MM) ** 2, 0).sum(axis=-1))
