"""Shaping results into tables."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from trailpen.analysis.findings import p_text
from trailpen.analysis.statistics.wording import with_limits
from trailpen.analysis.trail.trace import Floats


def stacked(tables: Mapping[Any, pd.DataFrame], *names: str) -> pd.DataFrame:
    """One under another, with their keys in the first columns."""
    joined: pd.DataFrame = pd.concat(tables, names=list(names))
    return joined.droplevel(-1).reset_index()


def gathered(sets: Mapping[str, Mapping[str, pd.DataFrame]], name: str) -> dict[str, pd.DataFrame]:
    """Stacks the tables that have the same stem in several sets of tables."""
    stems = dict.fromkeys(stem for tables in sets.values() for stem in tables)
    return {
        stem: stacked({key: each[stem] for key, each in sets.items() if stem in each}, name) for stem in stems
    }


def whole(values: Floats) -> Floats | NDArray[np.int64]:
    """As integers if they all are, so that month 3 is not written 3.0."""
    return values.astype(np.int64) if (values == values.round()).all() else values


def limits_text(table: pd.DataFrame) -> list[str]:
    """Each row's `estimate`, with its `lower` and `upper` limits."""
    return [with_limits(*row) for row in table[["estimate", "lower", "upper"]].to_numpy()]


def p_texts(p: pd.Series[float]) -> list[str]:
    return [p_text(each) for each in p]
