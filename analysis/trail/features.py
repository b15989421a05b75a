"""A block's features, as in Zhang et al. 2023."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trailpen.analysis.trail.gaps import with_lifts
from trailpen.analysis.trail.jerk import mean_jerk_mm_s3
from trailpen.analysis.trail.score import Score
from trailpen.analysis.trail.template import TEMPLATE_FEATURES, Figure, figure_of
from trailpen.analysis.trail.trace import Trace

#: Stamps stored features and models. Raise it with any change to scoring or to a feature.
FEATURE_VERSION = 1


class Feature(NamedTuple):
    label: str
    unit: str
    decimals: int
    meaning: str


FEATURES = {
    "completion_s": Feature("Completion time", "s", 1, "From the start until the last target is reached"),
    "preparation_s": Feature("Preparation time", "s", 1, "Time with the pen off the paper"),
    "execution_s": Feature("Execution time", "s", 1, "Time with the pen on the paper"),
    "pressure_mean": Feature("Mean pressure", "0-1", 2, "Mean on the paper, as a share of the pen's range"),
    "pressure_min": Feature("Least pressure", "0-1", 2, "The lightest sample on the paper"),
    "pressure_max": Feature("Greatest pressure", "0-1", 2, "The heaviest sample on the paper"),
    "jerk_mean_mm_s3": Feature("Mean jerk", "mm/s³", 0, "How abruptly acceleration changes within strokes"),
    "vq_dtw": Feature("VQ-DTW", "mm", 0, "Summed distance to the template's key points, paired by DTW"),
    "vq_dtw_weighted": Feature("VQ-DTW, weighted", "mm", 1, "VQ-DTW, each key point weighted by its time"),
    "vq_euclidean": Feature(
        "VQ-Euclidean", "mm", 0, "Summed distance to the template's key points, in order"
    ),
    "vq_euclidean_weighted": Feature(
        "VQ-Euclidean, weighted", "mm", 1, "VQ-Euclidean, each key point weighted by its time"
    ),
}


@dataclass(frozen=True)
class BlockFeatures:
    """All that can be known from one block alone. Template features also need a template."""

    measures: dict[str, float]
    figure: Figure | None


def stopwatch_features(completion_s: float | None) -> BlockFeatures:
    unknown = {name: math.nan for name in FEATURES if name not in TEMPLATE_FEATURES}
    return BlockFeatures(unknown | {"completion_s": math.nan if completion_s is None else completion_s}, None)


def block_features(trace: Trace, score: Score | None = None) -> BlockFeatures:
    """Over the time on the score's clock, or with no score from first to last contact. Undefined is NaN."""
    trace = with_lifts(trace)
    if score is not None:
        start_s, end_s = math.nan if score.start_s is None else score.start_s, score.end_s
    elif trace.down.any():
        start_s, end_s = trace.time_s[trace.down][[0, -1]].tolist()
    else:
        start_s = end_s = math.nan
    # The pen stays as a sample found it until the next sample.
    spans_s = np.diff(np.append(trace.time_s, end_s).clip(start_s, end_s))
    execution_s = math.nan if math.isnan(start_s) else float(spans_s[trace.down].sum())
    timed = trace.between(start_s, end_s)
    pressure = timed.pressure[timed.down] if timed.down.any() else np.array([math.nan])
    measures = {
        "completion_s": round(score.elapsed_s, 6) if score and score.completed else math.nan,
        "preparation_s": round(float(np.maximum(end_s - start_s - execution_s, 0)), 6),
        "execution_s": round(execution_s, 6),
        "pressure_mean": float(pressure.mean()),
        "pressure_min": float(pressure.min()),
        "pressure_max": float(pressure.max()),
        "jerk_mean_mm_s3": mean_jerk_mm_s3(timed),
    }
    return BlockFeatures(measures, figure_of(timed))
