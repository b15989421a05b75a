"""Moves between groups, and whether a medication or a genotype goes with one of them."""

from itertools import product

import numpy as np
import pandas as pd

from trailpen.analysis.statistics.arrays import Indices
from trailpen.analysis.statistics.inference import benjamini_hochberg, binomial_p, equal_proportions, fisher_p
from trailpen.analysis.statistics.mmse.person import published
from trailpen.analysis.trail.trace import Floats

_COLUMNS = (
    *("from", "to", "takers", "n", "other_takers", "other_n"),
    *("binomial_p", "binomial_greater_p", "fisher_p"),
)


def count_moves(start: Indices, end: Indices) -> Indices:
    """By first group (rows) and last (columns). An `end` of -1 is someone who was not followed."""
    size = len(published().groups)
    return np.bincount((start * size + end)[end >= 0], minlength=size * size).reshape(size, size)


def trait_tests(start: Indices, end: Indices, trait: Floats) -> pd.DataFrame:
    """Those with the trait (1, 0 or NaN) in each transition, against all other transitions from its group."""
    having, known = _tallies(start, end, trait)
    names, rows = published().groups, []
    for origin, goal in product(range(len(names)), repeat=2):
        hits, n = int(having[origin, goal]), int(known[origin, goal])
        other_hits, other_n = int(having[origin].sum()) - hits, int(known[origin].sum()) - n
        counts = (hits, n, other_hits, other_n)
        binomial = binomial_p(hits, n, other_hits / max(other_n, 1))
        rows.append((names[origin], names[goal], *counts, *binomial, fisher_p(*counts)))
    return pd.DataFrame(rows, columns=_COLUMNS)


def with_adjusted_p(tests: pd.DataFrame) -> pd.DataFrame:
    """Benjamini-Hochberg, with all these tests as one family."""
    adjusted = {f"{name}_bh": benjamini_hochberg(tests[name]) for name in ("binomial_p", "fisher_p")}
    return tests.assign(**adjusted)


def trait_by_origin(start: Indices, end: Indices, trait: Floats) -> pd.DataFrame:
    """For each first group: whether the trait is as common in all the transitions from it."""
    rows = [
        (name, int(having.sum()), int(known.sum()), *equal_proportions(having, known))
        for name, having, known in zip(published().groups, *_tallies(start, end, trait), strict=True)
    ]
    table = pd.DataFrame(rows, columns=["from", "carriers", "typed", "chisq", "df", "p", "min_expected"])
    return table.assign(p_bh=benjamini_hochberg(table["p"]))


def _tallies(start: Indices, end: Indices, trait: Floats) -> tuple[Indices, Indices]:
    having, known = trait == 1, np.isfinite(trait)
    return count_moves(start[having], end[having]), count_moves(start[known], end[known])
