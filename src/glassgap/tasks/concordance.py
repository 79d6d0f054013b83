"""Weighted pairs of rows, counted in n log n steps."""

import numpy as np

from glassgap.core.compiling import compiled
from glassgap.core.types import Floats, Ints


def concordance(y: np.ndarray, risks: Floats, weights: Floats, anchors: Floats) -> float:
    """Of the pairs of an event and a row that outlasts it, the share in which the event has the higher risk.

    A pair counts as the event's weight in `anchors` times the other's in `weights`. Equal risks count half.
    """
    order = np.lexsort((y[:, 1], -y[:, 0]))
    ranks = np.unique(risks, return_inverse=True)[1]
    agreeing, pairs = _count(y[order, 0], y[order, 1], ranks[order], weights[order], anchors[order])
    return agreeing / pairs if pairs else float("nan")


@compiled()
def _count(
    times: Floats, events: Floats, ranks: Ints, weights: Floats, anchors: Floats
) -> tuple[float, float]:
    """Rows come latest first. A Fenwick tree holds the weight, by rank, of those that outlast this one."""
    tree, by_rank = np.zeros(len(ranks) + 1), np.zeros(len(ranks))
    agreeing = pairs = outlasting = 0.0
    added = 0
    for row in range(len(ranks)):
        if anchors[row] == 0:
            continue
        while times[added] > times[row] or events[added] == 0:
            node = ranks[added] + 1
            while node < len(tree):
                tree[node] += weights[added]
                node += node & -node
            by_rank[ranks[added]] += weights[added]
            outlasting += weights[added]
            added += 1
        node, lower = ranks[row], 0.0
        while node > 0:
            lower += tree[node]
            node -= node & -node
        agreeing += anchors[row] * (lower + by_rank[ranks[row]] / 2)
        pairs += anchors[row] * outlasting
    return agreeing, pairs
