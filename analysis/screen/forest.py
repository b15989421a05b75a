"""A random forest as plain arrays. A pickle would run code when loaded, and goes stale without a sign."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trailpen.analysis.trail.trace import Floats


@dataclass(frozen=True)
class Forest:
    """All trees' nodes, one after another. A leaf's children are -1."""

    roots: NDArray[np.int64]
    left: NDArray[np.int64]
    right: NDArray[np.int64]
    feature: NDArray[np.int64]
    threshold: Floats
    missing_goes_left: NDArray[np.bool_]
    weight: Floats  # of the training rows at each node
    shares: Floats  # of each class at each node

    def probabilities(self, table: Floats) -> Floats:
        """A row of class probabilities for each row of features."""
        values = table.astype(np.float32)  # the thresholds were chosen between float32 values
        rows = np.arange(len(values))[:, None]
        nodes = np.tile(self.roots, (len(values), 1))
        while (inner := self.left[nodes] >= 0).any():
            value = values[rows, self.feature[nodes]]
            goes_left = np.where(
                np.isnan(value), self.missing_goes_left[nodes], value <= self.threshold[nodes]
            )
            nodes = np.where(inner, np.where(goes_left, self.left[nodes], self.right[nodes]), nodes)
        return np.asarray(self.shares[nodes].mean(axis=1))


def grow_forest(table: Floats, classes: NDArray[np.int64], seed: int) -> Forest:
    """With scikit-learn's defaults, as in the paper. `classes` counts from 0; features may be NaN."""
    from sklearn.ensemble import RandomForestClassifier

    trees = [tree.tree_ for tree in RandomForestClassifier(random_state=seed).fit(table, classes).estimators_]
    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])

    def joined(name: str) -> NDArray[np.int64]:
        return np.concatenate([getattr(tree, name) for tree in trees])

    def children(name: str) -> NDArray[np.int64]:
        return np.asarray(np.where(joined(name) < 0, -1, joined(name) + np.repeat(roots, sizes)))

    return Forest(
        roots=roots,
        left=children("children_left"),
        right=children("children_right"),
        feature=joined("feature").clip(0),
        threshold=joined("threshold").astype(float),
        missing_goes_left=joined("missing_go_to_left").astype(bool),
        weight=joined("weighted_n_node_samples").astype(float),
        shares=joined("value")[:, 0].astype(float),
    )
