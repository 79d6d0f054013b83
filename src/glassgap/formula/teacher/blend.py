"""The black box that the readable model learns from: a blend weighted on validation rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from glassgap.core.boosting import require_xgboost
from glassgap.core.types import Floats, Ints
from glassgap.formula.glm import mean_target
from glassgap.formula.sample import TrainingSample
from glassgap.formula.teacher import members
from glassgap.formula.teacher.encoding import Encoder
from glassgap.formula.teacher.members import Labelled, Scorer, TeacherFold
from glassgap.inference.sampling import Sampling
from glassgap.tasks.families import Family

Split = tuple[Ints, Ints]
MAX_COLUMNS = 150
_BLOCK = 8192
_SHRINKAGE = 10.0

# Later members need the importances and noise that boosting leaves in the fold, so boosting comes first.
_MEMBERS: dict[str, Callable[[TeacherFold], Scorer]] = {
    "shallow boosted trees": partial(members.boosted_trees, depth=2),
    "boosted trees": partial(members.boosted_trees, depth=5),
    "extra trees": members.extra_trees,
    "linear model": members.linear,
    "kernel ridge": members.kernel,
    "sparse formula": members.sparse_terms,
}
_QUICK = ("boosted trees", "linear model", "kernel ridge", "sparse formula")


class OutOfFold(NamedTuple):
    """Validation rows, and the scores (outputs, rows) that members fitted without them gave them.

    `design_effect` is how many rows it takes to count as one, where the rows of a unit err alike.
    """

    rows: Ints
    scores: Floats
    units: Ints | None = None
    design_effect: float = 1.0


@dataclass(frozen=True, eq=False)
class Blend:
    """A blend of black boxes, each the average of its fits to the training parts of the splits.

    Attributes
    ----------
    noise : float
        The blend's deviance on the validation rows.
    unexplained : float
        That deviance as a share of a constant prediction's.
    importance : ndarray
        Each column's share of the boosted trees' gain.
    trees : int
        How many trees its predictions go through.
    """

    family: Family
    fits: list[tuple[Encoder, dict[str, Scorer]]]
    blend: dict[str, float]
    offset: Floats
    noise: float
    unexplained: float
    importance: Floats
    held_out: OutOfFold
    understatement: float
    trees: int

    def dispersion(self, deviance: float, outputs: int) -> float:
        return self.family.dispersion(deviance * self.understatement, outputs)

    def predict(self, matrix: Floats) -> Floats:
        """Expected targets (outputs, rows)."""
        scores = np.tile(self.offset[:, None], matrix.shape[1])
        for start in range(0, matrix.shape[1], _BLOCK):
            block = slice(start, start + _BLOCK)
            for encoder, scorers in self.fits:
                inputs = encoder(matrix[:, block])
                for name, weight in self.blend.items():
                    scores[:, block] += weight / len(self.fits) * scorers[name](inputs)
        return self.family.expected(scores)

    def __str__(self) -> str:
        total = sum(self.blend.values())
        ranked = sorted(self.blend, key=lambda name: -self.blend[name])
        parts = [f"{name} {self.blend[name] / total:.0%}" for name in ranked]
        return f"a blend of {', '.join(parts)}" if parts else "a constant, since no model did better"


def fit_blend(sample: TrainingSample, splits: list[Split], seed: int, quick: bool) -> Blend:
    """Fit every member on each split, and weight the members by their out-of-fold scores."""
    require_xgboost()
    names = _QUICK if quick else tuple(_MEMBERS)
    monotone = sample.constraints.monotone
    fits, held_out, importance = [], [], np.zeros(len(sample.columns))
    trees: dict[Scorer, int] = {}
    for number, (train, valid) in enumerate(splits):
        weights = sample.weights[train] / sample.weights[train].sum()
        encoder = Encoder(
            sample.columns, sample.matrix[:, train], sample.targets[:, train], weights, MAX_COLUMNS, monotone
        )
        parts = (_labelled(sample, encoder, train), _labelled(sample, encoder, valid))
        columns = [sample.columns[position] for position in encoder.kept]
        fold = TeacherFold(columns, *parts, sample.family, seed + number, quick, monotone)
        scorers = {name: _MEMBERS[name](fold) for name in names}
        fits.append((encoder, scorers))
        held_out.append([scorer(fold.valid.inputs) for scorer in scorers.values()])
        trees |= fold.trees
        importance[encoder.kept] += fold.importance / len(splits)
    rows = np.concatenate([valid for _, valid in splits])
    targets, weights = sample.targets[:, rows], sample.weights[rows] / sample.weights[rows].sum()
    scores = np.concatenate(held_out, axis=2)
    shares, offset = _stack(scores, targets, weights, sample.family)
    blended = np.tensordot(shares, scores, 1) + offset[:, None]
    half_deviance, slope, _ = sample.family.loss(blended, targets, weights)
    noise = 2 * half_deviance
    blend = {name: float(share) for name, share in zip(names, shares, strict=True) if share > 0}
    constant = sample.family.scores(mean_target(targets, weights, sample.family))[:, None]
    unexplained = noise / max(sample.family.deviance(constant, targets, weights), noise, 1e-12)
    # A fold's level reflects its training rows, and so runs against its own.
    centred = np.concatenate([fold - np.mean(fold, axis=2, keepdims=True) for fold in held_out], axis=2)
    units = None if sample.units is None else sample.units[rows]
    errors = slope * weights
    by_unit = Sampling(weights, units).sum_by_unit(errors.T)
    design_effect = max(1.0, float((by_unit**2).sum() / ((errors**2).sum() or 1.0)))
    out_of_fold = OutOfFold(rows, np.tensordot(shares, centred, 1), units, design_effect)
    understated = sample.family.understatement(blended, targets, weights)
    used = sum(trees.get(scorers[name], 0) for _, scorers in fits for name in blend)
    return Blend(
        sample.family, fits, blend, offset, noise, unexplained, importance, out_of_fold, understated, used
    )


def _labelled(sample: TrainingSample, encoder: Encoder, rows: Ints) -> Labelled:
    weights = sample.weights[rows]
    return Labelled(encoder(sample.matrix[:, rows]), sample.targets[:, rows], weights / weights.sum())


def _stack(scores: Floats, targets: Floats, weights: Floats, family: Family) -> tuple[Floats, Floats]:
    """Non-negative weights for the members' scores (members, outputs, rows), and an offset by output.

    Weights are drawn towards each other, the more so the fewer the rows. Their sum is free, which
    calibrates the blend.
    """
    count, means = len(scores), scores @ weights
    centred = scores - means[:, :, None]
    unit = min(family.deviance(member, targets, weights) for member in scores) + 1e-12
    shrinkage = _SHRINKAGE * (unit if family.quadratic else 1.0) / len(weights)

    def objective(flat: Floats) -> tuple[float, Floats]:
        shares, offset = flat[:count], flat[count:]
        blended = np.tensordot(shares, centred, 1) + offset[:, None]
        half_deviance, derivative, _ = family.loss(blended, targets, weights)
        slope = 2 * derivative * weights
        apart, excess = shares - shares.mean(), max(shares.sum() - 1, 0)
        loss = 2 * half_deviance + shrinkage * (apart @ apart + excess**2 / 4)
        gradient = np.tensordot(centred, slope, 2) + shrinkage * (2 * apart + excess / 2)
        return loss / unit, np.concatenate([gradient, slope.sum(axis=1)]) / unit

    start = np.concatenate([np.full(count, 1 / count), family.scores(mean_target(targets, weights, family))])
    bounds = [(0, None)] * count + [(None, None)] * len(targets)
    found = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 60}).x
    shares = found[:count]
    # A member with next to no weight is not worth the time that its predictions take.
    kept = np.where(shares > 0.03 * shares.sum(), shares, 0.0)
    shares = kept * shares.sum() / (kept.sum() or 1.0)
    return shares, found[count:] - shares @ means
