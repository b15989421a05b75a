"""Pooling the tests' effects, with the bootstrap to say how they vary together."""

from dataclasses import dataclass

import numpy as np

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.statistics.change.models import Effect
from trailpen.analysis.statistics.plan import Rule
from trailpen.analysis.statistics.wording import listed
from trailpen.analysis.trail.trace import Floats


@dataclass(frozen=True)
class Pooled:
    effect: Effect
    #: For each test, its weight in practice and in trend. Each sums to 1, and may be negative.
    weights: dict[str, Floats]
    #: The pooled samples' 2.5% and 97.5% points (rows), for practice and trend (columns).
    percentiles: Floats


def pool(effects: dict[str, Effect], replicates: Floats, rule: Rule) -> Pooled:
    """`replicates[sample, test]` holds practice and trend. One test alone keeps its model's result."""
    weights = np.column_stack([_weights(list(effects), replicates[:, :, at], rule) for at in range(2)])
    pooled = (replicates * weights).sum(axis=1)
    effect, *others = effects.values()
    if others:
        estimates = np.array([each.estimate for each in effects.values()])
        effect = Effect((estimates * weights).sum(axis=0), np.cov(pooled.T))
    return Pooled(
        effect, dict(zip(effects, weights, strict=True)), np.quantile(pooled, [0.025, 0.975], axis=0)
    )


def _weights(names: list[str], replicates: Floats, rule: Rule) -> Floats:
    spread = replicates.std(axis=0)
    if (spread < 1e-9).any():
        raise AnalysisError("The bootstrap samples are all alike. Use draws that differ from row to row.")
    weights = np.ones(len(names))
    if rule != "equal" and len(names) > 1:
        correlation = np.corrcoef(replicates.T)
        values, vectors = np.linalg.eigh(correlation)
        if values[0] < 1e-7:
            alike = listed(name for name, part in zip(names, vectors[:, 0], strict=True) if abs(part) > 0.05)
            raise AnalysisError(f"Columns {alike} repeat each other, so cannot be weighed. Leave one out.")
        scale = 1 / spread if rule == "gls" else weights
        weights = scale * np.linalg.solve(correlation, scale)
    return np.asarray(weights / weights.sum())
