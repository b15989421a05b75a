"""Clusters, the columns that separate them best, and how well centroids on those columns recover them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.statistics.arrays import Indices
from trailpen.analysis.statistics.clustering.nearest import nearest
from trailpen.analysis.statistics.clustering.ward import Tree, ward
from trailpen.analysis.statistics.cohort import Cohort, Progress, refuse_repeats
from trailpen.analysis.statistics.inference import kruskal_wallis
from trailpen.analysis.statistics.plan import Plan
from trailpen.analysis.statistics.wording import counted
from trailpen.analysis.trail.trace import Floats


class Agreement(NamedTuple):
    n: int
    same: int
    #: With the two labellings as raters, and chance taken from their pooled shares.
    fleiss_kappa: float


@dataclass(frozen=True)
class Clusters:
    """Clusters count from 0 here, and from 1 in tables."""

    columns: tuple[str, ...]
    points: Floats
    tree: Tree
    cluster: Indices
    keep: int

    @cached_property
    def sizes(self) -> Indices:
        return np.bincount(self.cluster)

    @cached_property
    def centroids(self) -> Floats:
        return np.column_stack([np.bincount(self.cluster, column) / self.sizes for column in self.points.T])

    @cached_property
    def kruskal_wallis(self) -> pd.DataFrame:
        """These only rank the columns: the clusters were made from them, so the p-values test nothing."""
        rows = [
            (name, *kruskal_wallis(x, self.cluster))
            for name, x in zip(self.columns, self.points.T, strict=True)
        ]
        return pd.DataFrame(rows, columns=["column", "H", "df", "log10_p"])

    @cached_property
    def chosen(self) -> list[str]:
        best = np.argsort(-self.kruskal_wallis["H"].to_numpy(), kind="stable")[: self.keep]
        return [self.columns[at] for at in sorted(best)]

    def assign(self, points: Floats, columns: Sequence[str]) -> Indices:
        """The nearest centroid on some of the columns; -1 for a point that lacks one of those."""
        places = [self.columns.index(name) for name in columns]
        return nearest(points[:, places], self.centroids[:, places])

    def agreement(self, columns: Sequence[str]) -> Agreement:
        """Between the clusters and the nearest centroids on these columns."""
        again, n = self.assign(self.points, columns), len(self.points)
        same = int((again == self.cluster).sum())
        chance = float(((np.bincount(np.concatenate([again, self.cluster])) / (2 * n)) ** 2).sum())
        return Agreement(n, same, (same / n - chance) / (1 - chance))

    def tables(self, prefix: str = "") -> dict[str, pd.DataFrame]:
        sizes = pd.DataFrame({"cluster": range(1, len(self.sizes) + 1), "size": self.sizes})
        ranks = self.kruskal_wallis.assign(chosen=np.isin(self.columns, self.chosen))
        agreements = [("chosen", *self.agreement(self.chosen)), ("all", *self.agreement(self.columns))]
        return {
            f"{prefix}centroids": pd.concat(
                [sizes, pd.DataFrame(self.centroids, columns=self.columns)], axis=1
            ),
            f"{prefix}kruskal_wallis": ranks,
            f"{prefix}agreement": pd.DataFrame(agreements, columns=["columns", *Agreement._fields]),
        }


@dataclass(frozen=True)
class Clustering:
    clusters: Clusters
    #: A row for each row of the table.
    rows: pd.DataFrame

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {"clusters": self.rows, **self.clusters.tables()}


def find_clusters(columns: Sequence[str], points: Floats, plan: Plan, progress: Progress) -> Clusters | None:
    """None if there are no more distinct points than clusters."""
    if len(np.unique(points, axis=0)) <= plan.clusters:
        return None
    tree = ward(points, partial(progress, "Clustering the profiles"))
    return Clusters(tuple(columns), points, tree, tree.cut(plan.clusters), plan.keep)


def numbered(clusters: Indices) -> pd.api.extensions.ExtensionArray:
    """From 1, and missing for -1."""
    return pd.arrays.IntegerArray(clusters + 1, clusters < 0)


def analyse_clusters(cohort: Cohort, progress: Progress) -> Clustering:
    """Every complete row is a point, on the columns' own scales."""
    if not (columns := cohort.plan.columns):
        raise AnalysisError("The plan names nothing to cluster. List columns under `columns`.")
    refuse_repeats(cohort.table, columns)
    points = np.column_stack([cohort.scores(name) for name in columns])
    rows = np.flatnonzero(np.isfinite(points).all(axis=1))
    rows = rows[np.argsort(cohort.place[rows])]
    if len(rows) < len(points):
        cohort.note(f"Not clustered, for lack of a value: {counted(len(points) - len(rows), 'row')}.")
    if len(cohort.first) < len(points):
        cohort.note(
            "Each visit was clustered as a profile of its own. To use one for each person, choose a visit."
        )
    if (found := find_clusters(columns, points[rows], cohort.plan, progress)) is None:
        raise AnalysisError(
            f"The {counted(len(rows), 'row')} with every column hold too few different profiles for "
            f"{cohort.plan.clusters} clusters. Add rows, or ask for fewer clusters or columns."
        )
    cluster = np.full(len(points), -1)
    cluster[rows] = found.cluster
    labels = {"cluster": cluster, "by_chosen": found.assign(points, found.chosen)}
    labels["by_all"] = found.assign(points, columns)
    table = cohort.frame({name: numbered(values) for name, values in labels.items()})
    return Clustering(found, table if cohort.month.any() else table.drop(columns="month"))
