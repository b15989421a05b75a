"""Ward's minimum-variance clustering, in memory that grows only with the number of points.

SciPy's needs every pairwise distance: 5.5 GB, twice over, for 37,000 people. Here equal points are merged
first, and a chain of nearest neighbours is followed over the clusters' centroids. Points are taken in sorted
order, so ties fall the same way whatever the order of the rows.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from trailpen.analysis.statistics.arrays import Indices
from trailpen.analysis.trail.trace import Floats


@dataclass(frozen=True)
class Tree:
    """Its leaves are the distinct points, laid in a row so that each merge joins two neighbouring runs."""

    #: Each point's leaf.
    leaf: Indices
    #: For the gap between each leaf and the next: the height of the merge that closes it (R's ward.D2).
    heights: Floats
    #: The gaps, from the last merge to the first.
    splits: Indices

    def cut(self, clusters: int) -> Indices:
        """Each point's cluster, numbered from 0 in order of first appearance."""
        runs = np.searchsorted(np.sort(self.splits[: clusters - 1]), self.leaf)
        return np.argsort(np.argsort(np.unique(runs, return_index=True)[1]))[runs]


def ward(points: Floats, progress: Callable[[float], None]) -> Tree:
    distinct, leaf, counts = np.unique(points, axis=0, return_inverse=True, return_counts=True)
    total = len(distinct)
    centroids, inverse_sizes = np.ascontiguousarray(distinct.T), 1 / counts
    # A cluster is a linked list of leaves: its first, its last, and the height at which it formed.
    runs = [(at, at, 0.0) for at in range(total)]
    following, heights, merged_at = np.zeros(total, np.intp), np.zeros(total), np.zeros(total)
    chain: list[int] = []
    for left in range(total, 1, -1):
        if left % 64 == 0:
            progress(1 - (left / total) ** 2)
        chain = chain or [0]
        while True:
            tip = chain[-1]
            gaps = centroids[:, :left] - centroids[:, tip, None]
            costs = np.einsum("ij,ij->j", gaps, gaps) / (inverse_sizes[:left] + inverse_sizes[tip])
            # Only rounding could lead further back into the chain, and then it would never end.
            costs[[tip, *chain[:-2]]] = np.inf
            near = int(costs.argmin())
            if len(chain) > 1 and costs[chain[-2]] <= costs[near]:
                break
            chain.append(near)
        height = (2 * costs[chain[-2]]) ** 0.5
        kept, gone = sorted([chain.pop(), chain.pop()])
        (first, joint, below), (onward, last, beside) = runs[kept], runs[gone]
        runs[kept] = (first, last, max(height, below, beside))
        following[joint], heights[joint], merged_at[joint] = onward, runs[kept][2], total - left
        share = inverse_sizes[kept] / (inverse_sizes[kept] + inverse_sizes[gone])
        centroids[:, kept] += share * (centroids[:, gone] - centroids[:, kept])
        inverse_sizes[kept] = share * inverse_sizes[gone]
        # The last cluster moves into the freed place, which keeps the living ones together.
        end = left - 1
        centroids[:, gone], inverse_sizes[gone], runs[gone] = centroids[:, end], inverse_sizes[end], runs[end]
        chain = [gone if link == end else link for link in chain]
    row = [runs[0][0]]
    for _ in range(total - 1):
        row.append(int(following[row[-1]]))
    splits = np.lexsort((merged_at[row[:-1]], heights[row[:-1]]))[::-1]
    return Tree(np.argsort(row)[leaf], heights[row[:-1]], splits)
