"""Scoring a whole trace, on the sheet where it really lay."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from trailpen.analysis.trail.gaps import with_lifts
from trailpen.analysis.trail.halts import Halt
from trailpen.analysis.trail.placement import LEAST_MATCHES, MATCH_MM, distinct_places, find_placement
from trailpen.analysis.trail.route import NEAR_MM, REACH_MM
from trailpen.analysis.trail.score import Conduct, Score
from trailpen.analysis.trail.scorer import Scorer
from trailpen.analysis.trail.sheet import Shapes, Sheet
from trailpen.analysis.trail.trace import Points, Trace

_NO_EXAMINER = Conduct()
_LEAST_INK_MM = 250.0
_FIT_MM = 1.0  # how far a fitted position may be out, which must not turn a near miss into an error
_LEAST_MET = 4
_LEAST_GAIN = 3  # in targets, for believing that a sheet slipped midway


@dataclass(frozen=True)
class ScoredTrace:
    #: In the sheet's own coordinates, so turned and shifted if the sheet had moved.
    trace: Trace
    score: Score
    halts: list[Halt]


def score_trace(
    trace: Trace, sheet: Sheet, conduct: Conduct = _NO_EXAMINER, end_s: float | None = None
) -> ScoredTrace:
    """Scores the trace as aligned, unless it clearly follows the route on a shifted or turned sheet."""

    def run(trace: Trace, moved: bool) -> ScoredTrace:
        scorer = Scorer(sheet, NEAR_MM + _FIT_MM * moved)
        scorer.feed(trace, conduct.moved_on_s)
        scorer.finish()
        return ScoredTrace(trace, replace(scorer.score(conduct, end_s), sheet_moved=moved), scorer.halts)

    best = aligned = run(with_lifts(trace), moved=False)
    for points, gain in _other_readings(aligned, sheet):
        moved = run(aligned.trace.at(points), moved=True)
        # A scribble reaches targets too, but with as many errors.
        credible = _met(moved.score) - len(moved.score.mistakes) / 2 >= _LEAST_MET and _follows(moved, sheet)
        # A slip midway also passes for half as large a move throughout, which leaves many near misses.
        closer = best is not aligned and _met(moved.score, near=False) >= _met(best.score, near=False) + gain
        if credible and _met(moved.score) >= _met(best.score) + (0 if closer else gain):
            best = moved
    return best if _follows(best, sheet) else replace(best, score=replace(best.score, follows_sheet=False))


def recognise(scored: ScoredTrace, sheets: Iterable[Sheet]) -> str | None:
    """The name of the sheet, if any, on whose route the pen halted."""
    places = distinct_places(scored.halts)
    for sheet in sheets:
        on_route = np.abs(places[:, None] - Shapes(sheet.route).points) <= MATCH_MM
        visited = on_route.any(axis=0).sum()
        if visited >= LEAST_MATCHES and on_route.any(axis=1).mean() > 0.6:
            return sheet.name
    return None


def _other_readings(aligned: ScoredTrace, sheet: Sheet) -> Iterator[tuple[Points, int]]:
    """The trace's points had the sheet lain elsewhere throughout, or slipped midway, and the gain needed."""
    route, centre = Shapes(sheet.route).points, complex(*sheet.page_mm) / 2
    if placement := find_placement(distinct_places(aligned.halts), route, centre):
        yield placement.undo(aligned.trace.points), 0
    settled, since_s = _last_settled(aligned, route)
    later = distinct_places([halt for halt in aligned.halts if halt.time_s > since_s])
    if settled and (placement := find_placement(later, route[settled:], centre)):
        points = aligned.trace.points
        yield np.where(aligned.trace.time_s > since_s, placement.undo(points), points), _LEAST_GAIN


def _last_settled(scored: ScoredTrace, route: Points) -> tuple[int, float]:
    """How many targets lay where they should, and when the pen last halted on one of them."""
    settled, since_s = 0, -np.inf
    times_s = np.array([halt.time_s for halt in scored.halts])
    points = np.array([halt.point for halt in scored.halts], complex)
    spans_s = scored.score.due_spans_s
    for at, (due_s, _) in enumerate(spans_s[: len(scored.score.reached)]):
        until_s = spans_s[at + 1][1] if at + 1 < len(spans_s) else np.inf
        on_it = (np.abs(points - route[at]) <= MATCH_MM) & (times_s >= due_s) & (times_s <= until_s)
        if on_it.any():
            settled, since_s = at + 1, float(times_s[on_it].max())
        elif at >= settled + 2:
            break
    return settled, since_s


def _met(score: Score, near: bool = True) -> int:
    return sum(reach.how == "hit" or (near and reach.how == "near miss") for reach in score.reached)


def _follows(scored: ScoredTrace, sheet: Sheet) -> bool:
    """A person who follows the sheet, however badly, halts on its shapes or joins them with little ink."""
    trace, score = scored.trace, scored.score
    route, reached = Shapes(sheet.route), len(score.reached)
    places = distinct_places(scored.halts)
    xy_mm = np.column_stack([places.real, places.imag])[:, None]
    gaps_mm = Shapes(sheet.route + sheet.distractors).gaps_mm(xy_mm)
    if len(places) >= 3 and (gaps_mm.min(axis=1) <= REACH_MM).mean() > 0.6:
        return True
    # Any long line passes through three targets in order somewhere, so the places leapt over earn nothing.
    met = np.flatnonzero([reach.how != "skipped" for reach in score.reached])
    visited = (gaps_mm[:, met].min(axis=0, initial=np.inf) <= NEAR_MM).sum()
    ink_mm = _ink_mm(trace.between(-np.inf, score.end_s))
    joined_mm = np.abs(np.diff(route.points, append=route.points[-1]))[met].sum()
    deliberate = reached >= 4 and visited >= 0.7 * reached and len(score.mistakes) < reached / 2
    direct = len(met) >= reached / 2 and ink_mm < 2.5 * joined_mm
    return bool(ink_mm < _LEAST_INK_MM or direct or (deliberate and ink_mm < 8 * joined_mm))


def _ink_mm(trace: Trace) -> float:
    """In steps of 0.2 s, which leaves out tremor."""
    coarse = trace[np.diff(np.floor(trace.time_s / 0.2), prepend=np.nan) != 0]
    steps_mm = np.abs(np.diff(coarse.points))[coarse.down[:-1] & coarse.down[1:]]
    return float(steps_mm[steps_mm > 3].sum())
