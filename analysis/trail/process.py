"""How the route was drawn, from target to target (Fellows et al. 2017; Uittenhove et al. 2025)."""

import math
from itertools import pairwise

import numpy as np

from trailpen.analysis.trail.definitions import names_in
from trailpen.analysis.trail.lines import NEAR_MM, REACH_MM
from trailpen.analysis.trail.motion import STEP_S, Motion
from trailpen.analysis.trail.score import Score
from trailpen.analysis.trail.sheet import Shapes, Sheet
from trailpen.analysis.trail.trace import Floats

_PEAK_MM_S = 15.0


def process_features(motion: Motion, score: Score, sheet: Sheet) -> dict[str, float]:
    """NaN unless the pen drew from one target to another."""
    reached_at = np.searchsorted(motion.time_s, [r.time_s for r in score.reached]).clip(
        max=len(motion.time_s) - 1
    )
    corners = motion.path[reached_at] if len(motion.path) else motion.path
    if not (straight_mm := np.abs(np.diff(corners)).sum()):
        return dict.fromkeys(names_in("process"), math.nan)
    samples = np.arange(reached_at[0], len(motion.time_s))
    latest = np.searchsorted(reached_at, samples, "right") - 1
    # A lifted pen counts as staying where it left the paper.
    held = motion.points[np.maximum.accumulate(np.where(motion.down[samples], samples, samples[0]))]
    gaps_mm = Shapes(sheet.route).gaps_mm(held, latest)
    room_mm = np.array([NEAR_MM if reach.how == "near miss" else REACH_MM for reach in score.reached])
    away = gaps_mm > room_mm[latest]
    speed = np.nan_to_num(motion.speed_mm_s)
    legs = [speed[start:stop] for start, stop in pairwise(reached_at.tolist()) if stop > start]
    steps_mm = np.abs(np.diff(motion.path)) * ~motion.paused[1:]  # tremor at rest is no detour
    return {
        "dwell_s": float((~away).sum() * STEP_S),
        "travel_s": float(away.sum() * STEP_S),
        "hesitation_s": float((away & motion.paused[samples]).sum() * STEP_S),
        "lift_s": round(sum((back_s - lost_s for lost_s, back_s in score.timed_lifts_s), 0.0), 6),
        "path_ratio": float(steps_mm[reached_at[0] : reached_at[-1]].sum() / straight_mm),
        "speed_peak_mm_s": float(np.mean([leg.max() for leg in legs])),
        "speed_peaks": _count_peaks(speed[reached_at[0] :]) / len(legs),
    }


def _count_peaks(speed: Floats) -> int:
    """A peak begins when the speed has risen far enough from a trough, and ends when it has fallen as far."""
    speed = np.concatenate([[0], speed, [0]])
    turns = speed[1:-1][np.diff(np.sign(np.diff(speed))) != 0]
    count, rising, extreme = 0, False, 0.0
    for value in turns.tolist():
        if (value > extreme) == rising:
            extreme = value
        elif abs(value - extreme) >= _PEAK_MM_S:
            rising, extreme = not rising, value
            count += rising
    return count
