"""Quicker routes to the components of kernel PCA and Isomap."""

from itertools import combinations
from typing import Any, Self

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.decomposition import KernelPCA
from sklearn.manifold import Isomap
from sklearn.metrics.pairwise import euclidean_distances, pairwise_kernels
from sklearn.neighbors import NearestNeighbors

from glassgap.catalog.model import Estimator
from glassgap.core.types import Floats
from glassgap.engines.shortcuts.eigen import leading_eigenpairs
from glassgap.engines.shortcuts.shortest_paths import paths_through, shortest_paths


def quicker(transformer: Estimator) -> Estimator:
    """A transformer that gives the same components as this unfitted one."""
    if isinstance(transformer, KernelPCA):
        return _KernelComponents(transformer)
    return _GeodesicComponents(transformer) if isinstance(transformer, Isomap) else transformer


class _KernelComponents:
    def __init__(self, definition: Estimator) -> None:
        self.definition = definition

    def fit(self, X: Floats) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Floats) -> Floats:
        self.rows = X
        return self._decompose(self._kernel(X))

    def _decompose(self, kernel: Floats) -> Floats:
        self.means = kernel.mean(axis=0)
        # A sigmoid kernel's negative eigenvalues outweigh most positive ones, which stalls an iteration.
        dense = getattr(self.definition, "kernel", None) == "sigmoid"
        values, vectors = leading_eigenpairs(self._centred(kernel), self.definition.n_components, dense)
        kept = max(1, int((values > 1e-12 * values[0]).sum()))
        roots, vectors = np.sqrt(np.maximum(values[:kept], 1e-300)), vectors[:, :kept]
        # scikit-learn's sign: the largest entry of each vector is positive.
        vectors = vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(kept)])
        self.projection = vectors / roots
        return np.asarray(vectors * roots)

    def transform(self, X: Floats) -> Floats:
        return np.asarray(self._centred(self._kernel(X)) @ self.projection)

    def _centred(self, kernel: Floats) -> Floats:
        kernel -= kernel.mean(axis=1, keepdims=True)
        kernel -= self.means - self.means.mean()
        return kernel

    def _kernel(self, X: Floats) -> Floats:
        own = self.definition
        settings = {"gamma": own.gamma, "degree": own.degree, "coef0": own.coef0}
        return np.asarray(pairwise_kernels(X, self.rows, own.kernel, filter_params=True, **settings))


class _GeodesicComponents(_KernelComponents):
    def fit_transform(self, X: Floats) -> Floats:
        self.neighbours = NearestNeighbors(n_neighbors=self.definition.n_neighbors).fit(X)
        graph = _joined(X, self.neighbours.kneighbors_graph(mode="distance"))
        self.paths = shortest_paths(graph)
        return self._decompose(-0.5 * self.paths**2)

    def _kernel(self, X: Floats) -> Floats:
        lengths, nearest = self.neighbours.kneighbors(X)
        return -0.5 * paths_through(self.paths, nearest, lengths) ** 2


def _joined(X: Floats, graph: Any) -> Any:
    """The graph with its pieces linked, each to each, at their closest rows."""
    count, labels = connected_components(graph)
    pieces, graph = [np.flatnonzero(labels == label) for label in range(count)], graph.tocoo()
    links = [(graph.data, graph.row, graph.col)]
    for first, second in combinations(pieces, 2):
        distances = euclidean_distances(X[second], X[first])
        row, column = np.unravel_index(distances.argmin(), distances.shape)
        links.append(([distances[row, column]], [second[row]], [first[column]]))
    lengths, starts, ends = map(np.concatenate, zip(*links, strict=True))
    return coo_array((lengths, (starts, ends)), shape=graph.shape)
