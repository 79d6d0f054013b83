"""A blend: the predictions of its side's other members, averaged with weights from the inner folds alone."""

from dataclasses import replace

import numpy as np
from scipy.optimize import nnls

from glassgap.catalog.model import Size
from glassgap.core.files import jsonable
from glassgap.core.types import Floats, Ints
from glassgap.protocol.competitors import Competitor, Fold
from glassgap.protocol.contest import Contest, Round
from glassgap.protocol.jobs import SCORE_DIGITS

# Added to each member's own error. It pulls the weights towards the members' votes, as few rows warrant.
_RIDGE_ROWS = 100


def blend(contest: Contest, entry: Competitor, others: list[Competitor]) -> Competitor:
    """The blend `entry` with its folds filled in from `others`, or with the reason why it has none."""
    members = [other for other in others if other.side == entry.side and other.folds and other.may_lead]
    if len(members) < 2:
        held = " and hold the stated directions" if contest.directed else ""
        return replace(entry, reason=f"it needs at least two other {entry.side} boxes that finished{held}")
    if not all(member.folds[0].inner_predictions for member in members):
        return replace(
            entry, reason="its members were not tuned, so there are no inner scores to weigh them by"
        )
    folds: list[Fold] = []
    votes = np.array([member.pair.model.votes if member.pair else 1 for member in members])
    for round_ in contest.rounds:
        first = [member.folds[len(folds)] for member in members]
        weights = _weights(contest, round_, first, votes)
        inner = [
            _mix(weights, [fold.inner_predictions[k] for fold in first]) for k in range(len(round_.tuning))
        ]
        inner_scores = list(map(contest.score, round_.tuning, inner))
        inner_score = jsonable(round(float(np.mean(inner_scores)), SCORE_DIGITS))
        params = {member.name: round(float(w), 3) for member, w in zip(members, weights, strict=True)}
        for split in round_.scoring:
            prediction = _mix(weights, [member.folds[len(folds)].prediction for member in members])
            metrics = jsonable(contest.all_scores(split, prediction))
            folds.append(Fold(entry.name, metrics, prediction, inner_score, params, inner))
    return replace(entry, folds=folds, status="done", reason=None, size=_size(members, folds))


def _size(members: list[Competitor], folds: list[Fold]) -> Size:
    """The blend's size: the trees, or else the number, of the members with weight in the last fold."""
    used = [member for member in members if folds[-1].params[member.name]]
    trees = sum(member.size.count for member in used if member.size and member.size.unit == "tree")
    return Size(trees, "tree") if trees else Size(len(used), "model")


def _mix(weights: Floats, predictions: list[Floats] | list[Floats | None]) -> Floats:
    return np.tensordot(weights, np.array(predictions), 1)


def _weights(contest: Contest, round_: Round, members: list[Fold], votes: Ints) -> Floats:
    """The weights, none negative and summing to 1, with the least squared error on the inner rows."""
    dataset, rows = contest.dataset, np.concatenate([split.test for split in round_.tuning])
    y, weights = dataset.target[rows], dataset.weights(rows)
    errors = np.array([dataset.task.errors(y, np.concatenate(fold.inner_predictions)) for fold in members])
    errors = errors.reshape(len(members), len(rows), -1)
    if weights is not None:
        errors = errors * np.sqrt(weights)[:, None]
    errors = errors.reshape(len(members), -1)
    products = errors @ errors.T
    products /= np.diag(products).min() or 1.0
    products += np.diag(np.diag(products) * _RIDGE_ROWS / len(rows) / votes + 1e-9)
    # The least w'Pw with a fixed sum is a multiple of the least w'Pw − 2·sum(w).
    root = np.linalg.cholesky(products)
    solution = nnls(root.T, np.linalg.solve(root, np.ones(len(members))))[0]
    return np.asarray(solution / solution.sum())
