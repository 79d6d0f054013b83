"""Stand-ins that take a fraction of a millisecond to fit, tuned on the product's own inner splits."""

import numpy as np

from glassgap.protocol.competitors import Competitor, Fold

UNITS = 30


def products(X):
    first, second = np.triu_indices(X.shape[1])
    return np.hstack([X, X[:, first] * X[:, second]])


def ridge(basis, targets, weights, train, test, penalties):
    rows, mean = basis[train], np.average(basis[train], axis=0, weights=weights[train])
    weighted = (rows - mean).T * weights[train]
    gram, level = weighted @ (rows - mean), np.average(targets[train], axis=0, weights=weights[train])
    moment, held = weighted @ targets[train], basis[test] - mean
    return [level + held @ np.linalg.solve(gram + alpha * np.eye(len(gram)), moment) for alpha in penalties]


def searched(basis, targets, weights, train, test, thresholds):
    """The terms that pass a t test, which flip from fold to fold as a formula's do."""
    rows, own = basis[train] - basis[train].mean(axis=0), targets[train] - targets[train].mean(axis=0)
    t = np.abs(rows.T @ own).max(axis=1) / np.linalg.norm(rows, axis=0) / own.std()
    kept = [t >= min(threshold, t.max()) for threshold in thresholds]
    return [ridge(basis[:, terms], targets, weights, train, test, [1])[0] for terms in kept]


def stand_ins(scenario, contest):
    """Two black boxes and their blend, one of them on random rectified units and as unstable as a network."""
    dataset, X = contest.dataset, contest.dataset.features.to_numpy()
    y, classes, quadratic = dataset.target, len(dataset.classes), products(X)
    targets = np.eye(classes)[y] if classes > 2 else y[:, None].astype(float)
    weights, rng = dataset.by_row.get("weight", np.ones(len(y))), np.random.default_rng(contest.seed)

    def random_units():
        directions = rng.normal(0, 0.5, (X.shape[1], UNITS))
        return np.hstack([X, np.maximum(X @ directions + rng.normal(0, 0.5, UNITS), 0)])

    def prediction(raw):
        if not classes:
            return raw[:, 0]
        raw = np.clip(raw, 1e-3, 0.999) + 1e-6 * np.tanh(raw)
        return raw / raw.sum(axis=1, keepdims=True) if classes > 2 else raw[:, 0]

    def competitor(name, side, make_basis, fit, settings, **flags):
        folds, basis = [], None

        def predict(split, tried):
            return list(map(prediction, fit(basis, targets, weights, split.train, split.test, tried)))

        for round_ in contest.rounds:
            basis, [outer] = make_basis(), round_.scoring
            inner = [predict(split, settings) for split in round_.tuning]
            scores = [[contest.score(s, p) for p in own] for s, own in zip(round_.tuning, inner, strict=True)]
            best = int(np.argmax(means := np.mean(scores, axis=0)))
            [tested] = predict(outer, [settings[best]])
            metrics = {contest.metric.name: contest.score(outer, tested)}
            folds.append(Fold(name, metrics, tested, means[best], {}, [own[best] for own in inner]))
        return Competitor(name, side, folds, **flags)

    leads = scenario.glass == "formula"
    glass = [competitor("linear", "plain", lambda: X, ridge, [1], side_default=not leads)]
    if scenario.glass != "linear":
        glass.append(competitor("formula", "shaped", lambda: quadratic, searched, [2, 3], side_default=leads))
    return [
        *glass,
        competitor("quadratic", "black", lambda: quadratic, ridge, [3, 100]),
        competitor("random units", "black", random_units, ridge, [1, 30]),
        Competitor("blend", "black", blends=True, side_default=True),
    ]
