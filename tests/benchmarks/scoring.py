"""Scoring and measuring one trace from Python. Each figure is the slowest of five simulated people."""

from functools import partial

import numpy as np

from tests.benchmarks.timing import SHEET, seconds, simulated_trace
from trailpen.analysis.trail.features import trace_features
from trailpen.analysis.trail.scoring import score_trace


def run(rng, folder):
    for samples in (10_000, 60_000):
        traces = [simulated_trace(rng, samples) for _ in range(5)]
        moved = [trace.at(trace.points * np.exp(0.05j) + 14 - 9j) for trace in traces]
        assert all(score_trace(trace, SHEET).score.sheet_moved for trace in moved)
        for what, works in {
            "scoring": [partial(score_trace, trace, SHEET) for trace in traces],
            "scoring, sheet moved": [partial(score_trace, trace, SHEET) for trace in moved],
            "features": [partial(trace_features, trace) for trace in traces],
        }.items():
            yield f"{what}, {samples:,} samples", f"{1000 * max(map(seconds, works)):.0f} ms"
