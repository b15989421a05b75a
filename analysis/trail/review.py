"""A person's corrections to a score. Each gives a new score, or refuses what cannot have happened."""

from dataclasses import replace

import numpy as np

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.trail.lines import NEAR_MM
from trailpen.analysis.trail.score import MOST_MISSING_LINES, Kind, Mistake, Reach, Score
from trailpen.analysis.trail.sheet import Shapes, Sheet, Target
from trailpen.analysis.trail.trace import Trace


def target_at(trace: Trace, sheet: Sheet, time_s: float) -> Target | None:
    """The one that the pen was on or near."""
    seen = trace[(trace.time_s <= time_s) & ~np.isnan(trace.xy_mm[:, 0])]
    if not len(seen):
        return None
    gaps_mm = Shapes(sheet.targets).gaps_mm(seen.points[-1:])
    return sheet.targets[gaps_mm.argmin()] if gaps_mm.min() <= NEAR_MM else None


def reject_error(score: Score, mistake: Mistake) -> Score:
    kept = (
        other for other in score.mistakes if (other.time_s, other.target) != (mistake.time_s, mistake.target)
    )
    return replace(score, mistakes=tuple(kept))


def add_error(score: Score, time_s: float, kind: Kind, target: Target | None = None) -> Score:
    if score.start_s is None or not score.start_s <= time_s <= score.end_s:
        raise AnalysisError("An error must lie between the start and the end. Move one of those first.")
    mistakes = sorted([*score.mistakes, Mistake(time_s, kind, target)], key=_when)
    return replace(score, mistakes=tuple(mistakes))


def add_reach(score: Score, sheet: Sheet, time_s: float) -> Score:
    """The target that was due at that time was reached then. One that was left out no longer is."""
    if score.start_s is None or time_s < score.start_s:
        raise AnalysisError("A target cannot be reached before the start. Move the start first.")
    at = sum(reach.time_s < time_s for reach in score.reached)
    if at == score.route_length:
        raise AnalysisError("The last target was reached before then. Move the end instead.")
    reached = (*score.reached[:at], Reach(time_s, "added"), *score.reached[at + 1 :])
    mistakes = tuple(m for m in score.mistakes if (m.kind, m.target) != ("skip", sheet.route[at]))
    lacks_lines = score.lacks_lines and _lacks_lines(reached)
    score = replace(score, reached=reached, mistakes=mistakes, follows_sheet=True, lacks_lines=lacks_lines)
    return _ending(score, reached[-1].time_s if score.completed else max(score.end_s, time_s))


def reject_reach(score: Score, sheet: Sheet, index: int, trace_end_s: float) -> Score:
    """Rejecting the furthest target leaves it due. Any other was then left out, which is an error."""
    if index >= len(score.reached) or score.reached[index].how == "skipped":
        raise AnalysisError("That target does not count as reached. Choose one that does.")
    if index == len(score.reached) - 1:
        end_s = trace_end_s if score.completed else score.end_s
        return replace(score, reached=score.reached[:-1], end_s=end_s)
    skipped = replace(score.reached[index], how="skipped")
    reached = (*score.reached[:index], skipped, *score.reached[index + 1 :])
    mistakes = sorted([*score.mistakes, Mistake(skipped.time_s, "skip", sheet.route[index])], key=_when)
    return replace(score, reached=reached, mistakes=tuple(mistakes), lacks_lines=_lacks_lines(reached))


def move_start(score: Score, time_s: float) -> Score:
    if time_s >= score.end_s:
        raise AnalysisError("The start must come before the end. Choose an earlier moment.")
    mistakes = tuple(mistake for mistake in score.mistakes if mistake.time_s >= time_s)
    return replace(score, start_s=time_s, mistakes=mistakes, early_start=False, timed_out=False)


def move_end(score: Score, time_s: float) -> Score:
    """Move the finish, if the clock was stopped by hand or this is in the last stroke.

    Otherwise the block becomes unfinished.
    """
    if score.start_s is None or time_s <= score.start_s:
        raise AnalysisError("The end must come after the start. Choose a later moment.")
    reached = tuple(reach for reach in score.reached if reach.time_s <= time_s)
    if score.completed and (score.hand_timed or len(reached) >= score.route_length - 1):
        earlier = (replace(reach, time_s=min(reach.time_s, time_s)) for reach in score.reached[:-1])
        reached = (*earlier, replace(score.reached[-1], time_s=time_s))
    return _ending(replace(score, reached=reached), time_s)


def _lacks_lines(reached: tuple[Reach, ...]) -> bool:
    return sum(reach.missing_lines for reach in reached) > MOST_MISSING_LINES


def _when(mistake: Mistake) -> float:
    return mistake.time_s


def _ending(score: Score, end_s: float) -> Score:
    mistakes = tuple(mistake for mistake in score.mistakes if mistake.time_s <= end_s)
    return replace(score, end_s=end_s, mistakes=mistakes, timed_out=score.timed_out and end_s == score.end_s)
