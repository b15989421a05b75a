"""Clusters for a reader: the dendrogram, the heat map, the centroids and the choice of columns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from trailpen.analysis.findings import GREY, Finding, Plot, Series
from trailpen.analysis.statistics.arrays import Indices
from trailpen.analysis.statistics.clustering.clusters import Clusters
from trailpen.analysis.statistics.plots import thinned
from trailpen.analysis.statistics.wording import listed, share_of, spoken
from trailpen.analysis.trail.trace import Floats

_MOST_BRANCHES, _MOST_STRIPES = 120, 240


def cluster_findings(found: Clusters, title: str, unit: str, likenesses: Sequence[str] = ()) -> list[Finding]:
    """`likenesses` name the published group that is nearest to each cluster."""
    columns, numbers = (
        [spoken(name) for name in found.columns],
        [str(at + 1) for at in range(len(found.sizes))],
    )
    centroids = pd.DataFrame({"Cluster": numbers, "Profiles": found.sizes})
    if likenesses:
        centroids["Nearest published group"] = likenesses
    centroids = pd.concat([centroids, pd.DataFrame(found.centroids, columns=columns)], axis=1)
    order = np.argsort(found.tree.leaf, kind="stable")
    shades = (found.points - found.points.min(axis=0)) / np.maximum(np.ptp(found.points, axis=0), 1e-300)
    lines = [
        Series("joined points", range(len(columns)), centroid, f"cluster {at + 1}", at)
        for at, centroid in enumerate(found.centroids)
    ]
    plots = [
        _dendrogram(found),
        heat_map(
            "Profiles by cluster (darker is higher)", columns, shades[order], found.cluster[order], numbers
        ),
        Plot("Cluster centroids", "", unit, lines, columns),
    ]
    sentence = (
        f"Ward's method sorts the {len(found.points):,} profiles into {len(numbers)} clusters, of "
        f"{found.sizes.min():,} to {found.sizes.max():,}. The table gives each cluster's means. The number "
        "of clusters was chosen in the plan: long stems in the dendrogram show where the data would divide."
    )
    return [Finding(title, sentence, centroids, plots), _choice(found, columns)]


def heat_map(
    title: str, columns: Sequence[str], shades: Floats, group: Indices, names: Sequence[str]
) -> Plot:
    """A stripe for each row, or for a sample of many. A group's rows must lie together."""
    shown = thinned(np.arange(len(group)), _MOST_STRIPES)
    edges = np.array([0, *np.flatnonzero(np.diff(group[shown])) + 1, len(shown)])
    middles = (edges[:-1] + edges[1:] - 1) / 2
    notes = [(float(x), 0.0, names[group[shown[int(x)]]]) for x in middles]
    x, y = (edges - 0.5).repeat(3), np.tile([-0.5, len(columns) + 0.5, np.nan], len(edges))
    stripes = np.vstack([np.zeros(len(shown)), shades[shown].T])
    return Plot(
        title, series=[Series("line", x, y, colour=1)], y_names=["", *columns], shades=stripes, notes=notes
    )


def _dendrogram(found: Clusters) -> Plot:
    """The last merges. A branch stands over the middle of its people, as in the heat map."""
    tree, clusters = found.tree, len(found.sizes)
    ends = np.cumsum([0, *np.bincount(tree.leaf)])
    cluster_at = np.zeros(len(ends) - 1, np.intp)
    cluster_at[tree.leaf] = found.cluster
    splits = tree.splits[:_MOST_BRANCHES].tolist()
    lines: dict[int, list[tuple[float, float]]] = {}

    def branch(first: int, last: int) -> tuple[float, float]:
        split = next((gap for gap in splits if first <= gap < last), None)
        if split is None:
            return (ends[first] + ends[last + 1]) / 2, 0.0
        left, right, top = branch(first, split), branch(split + 1, last), tree.heights[split]
        colour = GREY if split in splits[: clusters - 1] else int(cluster_at[split])
        lines.setdefault(colour, []).extend([left, (left[0], top), (right[0], top), right, (np.nan, np.nan)])
        return (left[0] + right[0]) / 2, top

    branch(0, len(cluster_at) - 1)
    series = []
    for colour, points in sorted(lines.items()):
        x, y = np.array(points).T
        series.append(
            Series("line", x, y, "" if colour == GREY else f"cluster {colour + 1}", colour, width=1)
        )
    return Plot("Dendrogram", "", "Ward distance", series)


def _choice(found: Clusters, columns: list[str]) -> Finding:
    ranks, few, every = found.kruskal_wallis, found.agreement(found.chosen), found.agreement(found.columns)
    table = {"Column": columns, "Kruskal-Wallis H": ranks["H"], "log10 p": ranks["log10_p"]}
    sentence = (
        f"The clusters differ most in {listed(map(spoken, found.chosen))}. On these alone, the nearest "
        f"centroid gives the same cluster for {share_of(few.same, few.n)}, with Fleiss' kappa "
        f"{few.fleiss_kappa:.2f}; on all columns, for {share_of(every.same, every.n)}, with kappa "
        f"{every.fleiss_kappa:.2f}. The p-values only rank the columns, since the clusters were made from "
        "them."
    )
    bars = Series("bars", ranks["H"].to_numpy(), range(len(columns)))
    return Finding(
        "What tells the clusters apart",
        sentence,
        pd.DataFrame(table).assign(Chosen=["yes" if name in found.chosen else "" for name in found.columns]),
        [Plot("Separation of the clusters", "Kruskal-Wallis H", series=[bars], y_names=columns)],
    )
