"""A block's features: those of Zhang et al. 2023, and the measures that later studies found best."""

import math
from dataclasses import dataclass

import numpy as np

from trailpen.analysis.trail.contact import true_contact
from trailpen.analysis.trail.definitions import names_in
from trailpen.analysis.trail.gaps import with_lifts
from trailpen.analysis.trail.motion import PAUSE_MM_S, STEP_S, Motion, motion_of
from trailpen.analysis.trail.process import process_features
from trailpen.analysis.trail.score import LAST_LINE_S, Counts, Score
from trailpen.analysis.trail.sheet import Sheet
from trailpen.analysis.trail.smoothness import mean_jerk_mm_s3, tremor_power_mm2
from trailpen.analysis.trail.template import Figure, Recipe, figure_of
from trailpen.analysis.trail.trace import Trace


@dataclass(frozen=True)
class BlockFeatures:
    """All that can be known from one block alone. Template features also need a template."""

    #: What is undefined is NaN; what the block's kind cannot give is left out.
    measures: dict[str, float]
    figure: Figure | None = None


def counted_features(counts: Counts) -> BlockFeatures:
    """All that a stopwatch and a pencil give."""
    values = {name: getattr(counts, name) for name in names_in("time", "count")}
    return BlockFeatures({name: math.nan if value is None else value for name, value in values.items()})


def trace_features(trace: Trace, recipe: Recipe = "stable") -> BlockFeatures:
    """From first to last contact."""
    trace = true_contact(with_lifts(trace))
    start_s, end_s = trace.time_s[trace.down][[0, -1]].tolist() if trace.down.any() else (math.nan, math.nan)
    motion = motion_of(trace)
    return BlockFeatures(_pen_features(trace, motion, start_s, end_s), figure_of(motion, recipe))


def block_features(trace: Trace, score: Score, sheet: Sheet, recipe: Recipe = "stable") -> BlockFeatures:
    """Of a scored trace, over the time on the clock. One that is partly unseen gives only its counts."""
    if score.partly_unseen:
        return counted_features(score.counts)
    trace = true_contact(trace)
    motion = motion_of(trace.between(math.inf if score.start_s is None else score.start_s, score.end_s))
    measures = (
        counted_features(score.counts).measures
        | _pen_features(trace, motion, math.nan if score.start_s is None else score.start_s, score.end_s)
        | process_features(motion, score, sheet)
    )
    return BlockFeatures(measures, figure_of(motion, recipe))


def drawn_motion(trace: Trace, score: Score) -> Motion:
    """From the start of the clock to the end of the last line, which goes on after the clock has stopped."""
    trace = true_contact(trace)
    is_lifted = ~trace.down & (trace.time_s > score.end_s)
    end_s = trace.time_s[is_lifted].min(initial=score.end_s + LAST_LINE_S) if score.completed else score.end_s
    return motion_of(trace.between(math.inf if score.start_s is None else score.start_s, end_s))


def _pen_features(trace: Trace, motion: Motion, start_s: float, end_s: float) -> dict[str, float]:
    # The pen stays as a sample found it until the next sample.
    spans_s = np.diff(np.append(trace.time_s, end_s).clip(start_s, end_s))
    execution_s = math.nan if math.isnan(start_s) else float(spans_s[trace.down].sum())
    pressure = trace.pressure[trace.down & (trace.time_s >= start_s) & (trace.time_s <= end_s)]
    pressure = pressure if len(pressure) else np.array([math.nan])
    moving = motion.speed_mm_s[motion.speed_mm_s >= PAUSE_MM_S]
    return {
        "preparation_s": round(float(np.maximum(end_s - start_s - execution_s, 0)), 6),
        "execution_s": round(execution_s, 6),
        "pressure_mean": float(pressure.mean()),
        "pressure_min": float(pressure.min()),
        "pressure_max": float(pressure.max()),
        "jerk_mean_mm_s3": mean_jerk_mm_s3(motion.strokes),
        "tremor_power_mm2": tremor_power_mm2(motion.strokes),
        "speed_mean_mm_s": float(moving.mean()) if len(moving) else math.nan,
        "pauses": len(motion.pauses) if motion.strokes else math.nan,
        "pause_s": float(motion.paused.sum() * STEP_S) if motion.strokes else math.nan,
    }
