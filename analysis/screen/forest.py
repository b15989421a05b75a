"""A random forest as plain arrays. A pickle would run code when loaded, and goes stale without a sign."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from trailpen.analysis.trail.trace import Floats

Integers = NDArray[np.int64]
TREES = 100
_FEW_FEATURES = 12
#: They keep any trained model small enough to load again. Only tens of thousands of rows reach them.
MOST_LEAVES, MOST_DEPTH = 7_500, 1_000
#: The most nodes that a loaded tree may have: one leaf for each row of the largest table.
_MOST_NODES = 1_000_000


@dataclass(frozen=True)
class Forest:
    """All trees' nodes, one after another. A leaf's children are -1."""

    roots: Integers
    left: Integers
    right: Integers
    feature: Integers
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

    def contributions(self, table: Floats) -> tuple[Floats, Floats]:
        """The mean probabilities, and SHAP values by row, feature and class, which add up to the rest."""
        from shap import TreeExplainer

        trees = []
        for root, end in pairwise([*self.roots.tolist(), len(self.left)]):
            left, right = (np.maximum(side[root:end] - root, -1) for side in (self.left, self.right))
            trees.append(
                {
                    "children_left": left,
                    "children_right": right,
                    "children_default": np.where(self.missing_goes_left[root:end], left, right),
                    "features": self.feature[root:end],
                    "thresholds": self.threshold[root:end],
                    "values": self.shares[root:end] / len(self.roots),
                    "node_sample_weight": self.weight[root:end],
                }
            )
        explainer = TreeExplainer({"trees": trees, "input_dtype": np.float32, "internal_dtype": np.float64})
        return np.asarray(explainer.expected_value), explainer.shap_values(table, check_additivity=False)

    def is_sound(self, features: int, classes: int) -> bool:
        """Whether every walk from a root ends at a leaf of its own tree. A file may hold anything."""
        count = self.left.size
        kinds = [(array.dtype.kind, array.shape) for array in vars(self).values()][1:]
        if kinds != [(kind, (count,)) for kind in "iiifbf"] + [("f", (count, classes))]:
            return False
        if self.roots.dtype.kind != "i" or self.roots.ndim != 1 or not 0 < len(self.roots) <= TREES:
            return False
        return bool(
            self.roots[0] == 0
            and all(self._is_tree(root, end) for root, end in pairwise([*self.roots.tolist(), count]))
            and self._is_shallow()
            and ((self.feature >= 0) & (self.feature < features) & (self.weight > 0)).all()
        )

    def _is_tree(self, root: int, end: int) -> bool:
        """Whether each node after the root has one parent, which comes before it, and its shares add to 1."""
        if not (root < end <= len(self.left) and end - root <= _MOST_NODES):
            return False
        left, right = self.left[root:end], self.right[root:end]
        inner = left >= 0
        parents = np.tile(np.flatnonzero(inner) + root, 2)
        children = np.append(left[inner], right[inner])
        return bool(
            np.array_equal(np.sort(children), np.arange(root + 1, end))
            and (children > parents).all()
            and (right[~inner] == -1).all()
            and np.allclose(self.shares[root:end].sum(axis=1), 1)
        )

    def _is_shallow(self) -> bool:
        """Whether no leaf lies deeper than the limit. SHAP's memory grows with the square of the depth."""
        nodes = self.roots
        for _ in range(MOST_DEPTH + 1):
            inner = nodes[self.left[nodes] >= 0]
            if not len(inner):
                return True
            nodes = np.append(self.left[inner], self.right[inner])
        return False


def grow_forest(table: Floats, classes: Integers, count: int, seed: int, trees: int = TREES) -> Forest:
    """With scikit-learn's defaults, as in the paper. `classes` are below `count`; features may be NaN.

    With few features, full-grown trees all follow the same noise, so their leaves are kept larger.
    """
    from sklearn import config_context
    from sklearn.ensemble import RandomForestClassifier

    leaf = math.ceil(math.sqrt(len(table)) / 2) if table.shape[1] < _FEW_FEATURES else 1
    # Any limit changes the order in which nodes are split, so none is given where it cannot be reached.
    most_leaves = MOST_LEAVES if len(table) // leaf > MOST_LEAVES else None
    with config_context(skip_parameter_validation=True):
        fitted = RandomForestClassifier(
            trees, max_depth=MOST_DEPTH, min_samples_leaf=leaf, max_leaf_nodes=most_leaves, random_state=seed
        ).fit(table, classes)
    grown = [estimator.tree_ for estimator in fitted.estimators_]
    sizes = [tree.node_count for tree in grown]
    roots = np.cumsum([0, *sizes[:-1]])

    def joined(name: str) -> Integers:
        return np.concatenate([getattr(tree, name) for tree in grown])

    def children(name: str) -> Integers:
        return np.asarray(np.where(joined(name) < 0, -1, joined(name) + np.repeat(roots, sizes)))

    return Forest(
        roots=roots,
        left=children("children_left"),
        right=children("children_right"),
        feature=joined("feature").clip(0),
        threshold=joined("threshold").astype(float),
        missing_goes_left=joined("missing_go_to_left").astype(bool),
        weight=joined("weighted_n_node_samples").astype(float),
        shares=joined("value")[:, 0] @ np.eye(count)[np.unique(classes)],
    )
