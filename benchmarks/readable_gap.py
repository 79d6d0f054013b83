"""How much of the gap from a linear model to a black box the formula closes. Name tables to run only those.

The rivals come straight from their libraries, so that none of glassgap's own tuning flatters the formula.
"""

import sys

import numpy as np
import pandas as pd
import suite
import xgboost
from interpret import glassbox
from joblib import Parallel, delayed
from sklearn import ensemble, linear_model, metrics, model_selection
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import glassgap


def table(name):
    frame, target = suite.sample(name)
    y, reading = frame.pop(target), suite.reading(name)
    frame = frame.astype(dict.fromkeys(reading["categorical"], str)).dropna(axis=1, how="all")
    if reading["task"] == "regression":
        return frame, np.asarray((y - y.mean()) / y.std()), False
    return frame, np.asarray(y == y.value_counts().index[-1], dtype=int), True


def as_matrix(frame, train):
    gappy = [name for name in frame.select_dtypes("number") if frame[name].hasnans]
    flags = frame[gappy].isna().add_suffix(" missing")
    return pd.get_dummies(frame.fillna(frame.iloc[train][gappy].median()).join(flags)).to_numpy(float)


def tuned_boosting(train, y, test, binary):
    rows, objective = xgboost.DMatrix(train, y), "binary:logistic" if binary else "reg:squarederror"
    fixed = {"objective": objective, "eta": 0.06, "subsample": 0.8, "colsample_bytree": 0.6, "nthread": 1}
    losses = {
        depth: xgboost.cv(fixed | {"max_depth": depth}, rows, 600, early_stopping_rounds=25).iloc[:, 2]
        for depth in (3, 6)
    }
    depth = min(losses, key=lambda depth: losses[depth].iloc[-1])
    booster = xgboost.train(fixed | {"max_depth": depth}, rows, int(1.1 * len(losses[depth])))
    return booster.predict(xgboost.DMatrix(test))


def estimators(binary):
    """Those that take a matrix, and those that take the frame."""
    if binary:
        logistic, grid = linear_model.LogisticRegression(max_iter=2000), {"C": np.logspace(-3, 2, 6)}
        linear = model_selection.GridSearchCV(logistic, grid, cv=3, scoring="roc_auc")
        trees = ensemble.ExtraTreesClassifier(150, random_state=0)
        readable, ebm = glassgap.ReadableClassifier, glassbox.ExplainableBoostingClassifier
    else:
        linear = linear_model.RidgeCV(np.logspace(-2, 3, 10))
        trees = ensemble.ExtraTreesRegressor(150, max_features=0.5, random_state=0)
        readable, ebm = glassgap.ReadableRegressor, glassbox.ExplainableBoostingRegressor
    return (
        {"linear": make_pipeline(StandardScaler(), linear), "extra_trees": trees},
        {"readable": readable(random_state=0), "ebm": ebm(outer_bags=2, interactions=10, n_jobs=1)},
    )


def fold_scores(frame, y, binary, train, test):
    matrix = as_matrix(frame, train)
    found = {"xgboost": tuned_boosting(matrix[train], y[train], matrix[test], binary)}
    for rows, models in zip((matrix, frame.iloc), estimators(binary), strict=True):
        for name, model in models.items():
            model.fit(rows[train], y[train])
            found[name] = model.predict_proba(rows[test])[:, 1] if binary else model.predict(rows[test])
    if binary:
        return {name: 2 * metrics.roc_auc_score(y[test], values) - 1 for name, values in found.items()}
    return {name: metrics.explained_variance_score(y[test], values) for name, values in found.items()}


def table_scores(name):
    frame, y, binary = table(name)
    folds = model_selection.StratifiedKFold if binary else model_selection.KFold
    splits = folds(3, shuffle=True, random_state=0).split(frame, y)
    return pd.DataFrame(fold_scores(frame, y, binary, *split) for split in splits).mean().rename(name)


if __name__ == "__main__":
    names = sys.argv[1:] or suite.index().query("task != 'multiclass'").index
    scores = pd.DataFrame(Parallel(n_jobs=-1)(map(delayed(table_scores), names)))
    print(scores.round(4).to_string())
    gains = scores.sub(scores["linear"], axis=0)
    whole = gains[["xgboost", "extra_trees"]].max(axis=1).mean()
    for name in ("readable", "ebm"):
        print(f"{name} closes {gains[name].mean() / whole:.1%}; its worst gain is {gains[name].min():+.3f}")
