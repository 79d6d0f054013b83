"""The blend: the black boxes' predictions, averaged with weights learnt on the inner folds alone."""

import numpy as np
from scipy.optimize import nnls

from glassgap.analysis.entrants import Entrant, Fold
from glassgap.arrays import Floats
from glassgap.catalog.metrics import all_scores
from glassgap.files import jsonable
from glassgap.protocol.candidates import Pair
from glassgap.protocol.jobs import SCORE_DIGITS
from glassgap.protocol.plan import Plan, Round

# Added to each member's own error. It pulls towards equal weights, as a few rows' noise warrants.
_DOUBT_ROWS = 3


def blend(plan: Plan, pair: Pair, entrants: list[Entrant]) -> Entrant:
    members = [e for e in entrants if e.pair.side == "black" and e.folds and plan.may_lead(e.pair)]
    if len(members) < 2:
        held = " and hold the stated directions" if plan.options.monotone else ""
        return Entrant(pair, "skipped", f"it needs at least two other black boxes that finished{held}")
    if not all(member.folds[0].inner_predictions for member in members):
        return Entrant(
            pair, "skipped", "its members were not tuned, so there are no inner scores to weigh them by"
        )
    dataset = plan.dataset
    folds: list[Fold] = []
    for round_ in plan.rounds:
        first = [member.folds[len(folds)] for member in members]
        weights = _weights(plan, round_, first)
        inner_scores = [
            plan.metric.score(
                dataset.target[split.test],
                _mix(weights, [fold.inner_predictions[k] for fold in first]),
                dataset.weights(split.test),
            )
            for k, split in enumerate(round_.tuning)
        ]
        inner_score = round(float(np.mean(inner_scores)), SCORE_DIGITS)
        params = {member.pair.name: round(float(w), 3) for member, w in zip(members, weights, strict=True)}
        for split in round_.scoring:
            prediction = _mix(weights, [member.folds[len(folds)].prediction for member in members])
            metrics = all_scores(
                dataset.task, dataset.target[split.test], prediction, dataset.weights(split.test)
            )
            folds.append(Fold(pair, params, jsonable(inner_score), jsonable(metrics), prediction))
    return Entrant(pair, "done", None, folds)


def _mix(weights: Floats, predictions: list[Floats] | list[Floats | None]) -> Floats:
    return np.tensordot(weights, np.array(predictions), 1)


def _weights(plan: Plan, round_: Round, members: list[Fold]) -> Floats:
    """The weights, none negative and summing to 1, with the least squared error on the inner rows."""
    rows = np.concatenate([split.test for split in round_.tuning])
    predictions = np.array([np.concatenate(member.inner_predictions) for member in members])
    y, weights = plan.dataset.target[rows], plan.dataset.weights(rows)
    truth = np.eye(predictions.shape[2])[y.astype(int)] if predictions.ndim == 3 else y
    errors = (predictions - truth).reshape(len(members), len(rows), -1)
    if weights is not None:
        errors = errors * np.sqrt(weights)[:, None]
    errors = errors.reshape(len(members), -1)
    products = errors @ errors.T
    products /= np.diag(products).min() or 1.0
    products += np.diag(np.diag(products) * _DOUBT_ROWS / len(rows) + 1e-9)
    # The least w'Pw with a fixed sum is a multiple of the least w'Pw − 2·sum(w).
    root = np.linalg.cholesky(products)
    solution = nnls(root.T, np.linalg.solve(root, np.ones(len(members))))[0]
    return np.asarray(solution / solution.sum())
