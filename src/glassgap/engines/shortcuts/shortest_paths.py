"""All shortest paths in a neighbour graph, several times quicker than one full search from each row."""

import heapq
from typing import Any

import numba
import numpy as np

from glassgap.core.types import Floats, Ints


def shortest_paths(graph: Any) -> Floats:
    """Distances in a connected graph, given as sparse coordinates, whose edges run both ways."""
    starts, ends = np.concatenate([graph.row, graph.col]), np.concatenate([graph.col, graph.row])
    edges = np.unique(starts.astype(np.int64) * graph.shape[0] + ends, return_index=True)[1]
    offsets = np.searchsorted(starts[edges], np.arange(graph.shape[0] + 1))
    # Rows with many neighbours lie on many paths, so they are the most useful ones to finish first.
    order = np.argsort(-np.diff(offsets), kind="stable")
    return np.asarray(_search(offsets, ends[edges].astype(np.int64), np.tile(graph.data, 2)[edges], order))


@numba.njit(cache=True)
def _search(offsets: Ints, ends: Ints, lengths: Floats, order: Ints) -> Floats:
    """Dijkstra's search, which stops at any row whose own distances are known (Peng et al. 2012)."""
    count = len(order)
    paths, known = np.full((count, count), np.inf), np.zeros(count, dtype=np.bool_)
    for source in order:
        row = paths[source]
        row[source] = 0.0
        heap = [(0.0, source)]
        while heap:
            distance, node = heapq.heappop(heap)
            if distance > row[node]:
                continue
            if known[node]:
                onward = paths[node]
                for other in range(count):
                    row[other] = min(row[other], distance + onward[other])
                continue
            for edge in range(offsets[node], offsets[node + 1]):
                if distance + lengths[edge] < row[ends[edge]]:
                    row[ends[edge]] = distance + lengths[edge]
                    heapq.heappush(heap, (distance + lengths[edge], ends[edge]))
        known[source] = True
    return paths


@numba.njit(cache=True)
def paths_through(paths: Floats, nearest: Ints, lengths: Floats) -> Floats:
    """Distances from new rows, each of which enters the graph by one of its nearest rows."""
    distances = np.full((len(nearest), len(paths)), np.inf)
    for new in range(len(nearest)):
        row = distances[new]
        for k in range(nearest.shape[1]):
            onward, length = paths[nearest[new, k]], lengths[new, k]
            for other in range(len(paths)):
                row[other] = min(row[other], length + onward[other])
    return distances
