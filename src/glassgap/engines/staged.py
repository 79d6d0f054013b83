"""Shortcuts for trees, forests and boosting: a smaller model is the start of a larger one."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from glassgap.arrays import Floats
from glassgap.catalog.calibration import two_columns
from glassgap.catalog.model import Estimator
from glassgap.catalog.spaces import Params
from glassgap.engines.matrices import Fits
from glassgap.engines.reference import Outcome


class _Staged(Fits):
    """Fits the largest of the candidates that differ only in `size`, and reads the others off it."""

    size: ClassVar[str]

    @cached_property
    def _outputs(self) -> dict[str, dict[int, Floats]]:
        return {}

    def __call__(self, width: int, params: Params) -> Outcome:
        if self.size not in params:
            return super().__call__(width, params)
        family = self._family(width, params)
        if family not in self._outputs:
            sizes = sorted(
                {other[self.size] for at, other in self.wanted if self._family(at, other) == family}
            )
            train, test = self.columns(width)
            largest = self.data.part.fit(self.model, params | {self.size: sizes[-1]}, train)
            self._outputs[family] = self.stages(largest, test, sizes)
        return self.outcome(self._outputs[family][params[self.size]])

    def _family(self, width: int, params: Params) -> str:
        return repr((width, self.size in params, sorted((params | {self.size: 0}).items())))

    def stages(self, estimator: Estimator, test: Any, sizes: list[int]) -> dict[int, Floats]:
        raise NotImplementedError


class StagedTree(_Staged):
    size = "max_leaf_nodes"

    def stages(self, estimator: Estimator, test: Any, sizes: list[int]) -> dict[int, Floats]:
        # Grown best first, the tree with k leaves is the first 2k − 1 nodes of any larger one.
        tree, outputs = estimator.tree_, {}
        parents, splits = np.zeros(tree.node_count, dtype=int), np.flatnonzero(tree.children_left >= 0)
        parents[tree.children_left[splits]] = parents[tree.children_right[splits]] = splits
        nodes = tree.apply(np.ascontiguousarray(test, dtype=np.float32))
        for leaves in reversed(sizes):
            while (beyond := nodes >= 2 * leaves - 1).any():
                nodes = np.where(beyond, parents[nodes], nodes)
            outputs[leaves] = tree.value[nodes, 0, 0] if self.regression else tree.value[nodes, 0]
        return outputs


class StagedForest(_Staged):
    size = "n_estimators"

    def stages(self, estimator: Estimator, test: Any, sizes: list[int]) -> dict[int, Floats]:
        rows, total, outputs = np.ascontiguousarray(test, dtype=np.float32), np.zeros(1), {}
        for count, member in enumerate(estimator.estimators_, 1):
            total = total + member.tree_.predict(rows).reshape(len(rows), -1)
            if count in sizes:
                outputs[count] = (total[:, 0] if self.regression else total) / count
        return outputs


class StagedBoosting(_Staged):
    size = "n_estimators"

    def stages(self, estimator: Estimator, test: Any, sizes: list[int]) -> dict[int, Floats]:
        booster = estimator.get_booster()
        outputs = {rounds: booster.inplace_predict(test, iteration_range=(0, rounds)) for rounds in sizes}
        binary = not self.regression and self.y.max() == 1
        return {rounds: two_columns(output) if binary else output for rounds, output in outputs.items()}
