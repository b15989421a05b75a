"""Whether a drawing belongs to its sheet: where it was tapped, elsewhere, or not at all."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from trailpen.analysis.trail.doubt import Verdict
from trailpen.analysis.trail.lines import NEAR_MM, REACH_MM, Lines
from trailpen.analysis.trail.placement import Fit, Placement, distinct_places, fit_route
from trailpen.analysis.trail.score import Score
from trailpen.analysis.trail.sheet import Shapes, Sheet
from trailpen.analysis.trail.trace import Floats, Points

_LEAST_INK_MM = 250.0
_LEAST_MOVE_MM = 5.0
_RECOGNISED_MM, _LEAST_RECOGNISED = 6.0, 6


class Move(NamedTuple):
    """The sheet lay elsewhere from `since_s` on, which first showed at `seen_s`."""

    placement: Placement
    since_s: float
    seen_s: float
    lines: Lines
    verdict: Verdict

    def undo(self, time_s: Floats, points: Points) -> Points:
        return _undone(self.placement, self.since_s, time_s, points)


def find_move(tapped: Lines, score: Score, read: Callable[[Lines], Score]) -> Move | None:
    """A shift and turn that explains the lines, if the tapped position does not. `read` scores others."""
    if _explains(tapped, score):
        return None
    ink, best, best_worth = tapped.ink, None, -math.inf
    for (placement, move_mm), since_s in _fits(tapped, score):
        if move_mm < _LEAST_MOVE_MM:
            continue
        points, steady = (_undone(placement, since_s, ink.time_s, p) for p in (ink.points, ink.steady))
        lines = Lines(ink.moved_to(points, steady), tapped.halts, tapped.sheet)
        moved = read(lines)
        verdict = _explains_better(tapped, score, lines, moved, move_mm)
        # A slip midway is the less likely story, so it has to be clearly the better one.
        worth = _worth(lines, moved) - (2 if best else 0)
        if verdict > Verdict.NO and worth > best_worth:
            best = Move(placement, since_s, max(since_s, float(ink.time_s[0])), lines, verdict)
            best_worth = worth
    return best


def follows_sheet(lines: Lines, score: Score) -> bool:
    """Someone who tries the sheet, however badly, halts at its shapes or joins them with little ink."""
    ink = lines.ink
    places = distinct_places(lines.places)
    if score.partly_unseen or not len(ink) or (ink.along_mm[-1] < _LEAST_INK_MM and len(places) < 6):
        return True
    gaps_mm = lines.shapes.gaps_mm(places[:, None]).min(axis=1)
    for room_mm in (REACH_MM, 6):
        by_chance = _covered_share(lines, room_mm)
        if (gaps_mm <= room_mm).mean() >= (1 + by_chance) / 2:
            return True
    met = [place for place, reach in enumerate(score.reached) if not reach.missing_lines]
    joined_mm = np.abs(np.diff(lines.shapes.points[: score.route_length], prepend=lines.shapes.points[0]))[
        met
    ]
    is_direct = ink.along_mm[-1] < 2.5 * joined_mm.sum()
    is_deliberate = len(met) >= 4 and _halted_at(lines, score, 6) >= 0.7 * len(met) > 2 * len(score.mistakes)
    return bool(is_direct or is_deliberate)


def recognise(places: Points, sheets: Iterable[Sheet]) -> str | None:
    """The name of the sheet, if any, on whose route the pen halted."""
    places = distinct_places(places)
    for sheet in sheets:
        on_route = np.abs(places[:, None] - Shapes(sheet.route).points) <= _RECOGNISED_MM
        visited = on_route.any(axis=0).sum()
        if visited >= _LEAST_RECOGNISED and on_route.any(axis=1).mean() > 0.6:
            return sheet.name
    return None


def _explains(lines: Lines, score: Score) -> bool:
    """Whether the pen halted on nearly every target that it reached, and has not been all over the page."""
    reached = sum(reach.how not in ("unseen", "moved on") for reach in score.reached)
    if _halted_at(lines, score, REACH_MM) < 0.8 * reached - 1:
        return False
    if score.is_at_end:
        return True
    _, latest_s = _last_settled(lines, score)
    return len(_places_since(lines, latest_s)) <= 3 and len(distinct_places(lines.places)) <= 2 * reached + 2


def _fits(lines: Lines, score: Score) -> Iterator[tuple[Fit, float]]:
    """Where the sheet may have lain throughout, and where it may have slipped to midway, and since when."""
    route, centre = lines.shapes.points[: score.route_length], complex(*lines.sheet.page_mm) / 2
    if fit := fit_route(distinct_places(lines.places), route, centre):
        yield fit, -math.inf
    settled, since_s = _last_settled(lines, score)
    later = _places_since(lines, since_s)
    if 2 <= settled < len(route) and (fit := fit_route(later, route[settled:], centre)):
        yield fit, since_s


def _places_since(lines: Lines, since_s: float) -> Points:
    return distinct_places(lines.places[[halt.time_s > since_s for halt in lines.halts]])


def _last_settled(lines: Lines, score: Score) -> tuple[int, float]:
    """How many targets lay where they should, and when the pen last halted on one of them."""
    settled, since_s = 0, -math.inf
    for place, gap_mm, until_s in _own_stays(lines, score):
        if place > settled + 2:
            break
        if gap_mm <= 1:
            settled, since_s = place + 1, until_s
    return settled, since_s


def _own_stays(lines: Lines, score: Score) -> Iterator[tuple[int, float, float]]:
    """The stays at each target around the time when it was reached: its place, their gap and their end."""
    times_s = [-math.inf, *(reach.time_s for reach in score.reached), math.inf]
    for stay in lines.stays:
        if (
            stay.target < len(score.reached)
            and times_s[stay.target] <= stay.time_s <= times_s[stay.target + 2]
        ):
            yield stay.target, stay.gap_mm, stay.halts[-1].until_s


def _halted_at(lines: Lines, score: Score, room_mm: float) -> int:
    """How many targets were reached with a halt that near."""
    return len({place for place, gap_mm, _ in _own_stays(lines, score) if gap_mm <= room_mm})


def _worth(lines: Lines, score: Score) -> float:
    """How well the route explains the halts: a target counts most if the pen halted well inside it."""
    return (
        sum(_halted_at(lines, score, room_mm) for room_mm in (-2, REACH_MM, NEAR_MM)) / 3
        - len(score.mistakes) / 2
    )


def _explains_better(tapped: Lines, as_tapped: Score, lines: Lines, moved: Score, move_mm: float) -> Verdict:
    """Whether the fitted position finds much more of the route, or turns many of its misses into hits."""
    met, met_before = _halted_at(lines, moved, NEAR_MM), _halted_at(tapped, as_tapped, NEAR_MM)
    gain = met - met_before + (len(as_tapped.mistakes) - len(moved.mistakes)) / 2
    # Among many halts, a few fit the route somewhere by chance.
    least = max(4, 0.25 * len(distinct_places(lines.places)))
    if met - len(moved.mistakes) / 2 < least or gain < -1 or not follows_sheet(lines, moved):
        return Verdict.NO
    more_hits = _halted_at(lines, moved, REACH_MM) - _halted_at(tapped, as_tapped, REACH_MM)
    finds_route = Verdict.at_least(gain, max(4, 0.3 * met), max(3, 0.25 * met), max(2, 0.15 * met))
    # A hand may keep a few millimetres to one side of every number, so a small move has more to prove.
    share = 0.2 if move_mm >= 7.5 else 0.5
    return max(
        finds_route, Verdict.at_least(more_hits, max(4, share * met), max(2, share * met), 0.6 * share * met)
    )


def _covered_share(lines: Lines, room_mm: float) -> float:
    """The share of the targets' part of the page that lies that near to one of them."""
    shapes = lines.shapes
    width, height = np.ptp(shapes.centres_mm, axis=0) + 40
    return min(float((np.pi * (shapes.radii_mm + room_mm) ** 2).sum() / (width * height)), 0.95)


def _undone(placement: Placement, since_s: float, time_s: Floats, points: Points) -> Points:
    return np.where(time_s > since_s, placement.undo(points), points)
