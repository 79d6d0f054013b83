"""Is the black side a strong challenger?

samples: on 4,000 rows of each table, against the better of the yardstick's XGBoost and extra trees.
large:   on all rows of two large tables, against an XGBoost tuned at length on the same splits.
"""

import argparse

import numpy as np
import pandas as pd
import suite
import xgboost
from joblib import Parallel, delayed
from sklearn.model_selection import ParameterSampler, train_test_split

import glassgap
from glassgap.catalog.black import BLACK
from glassgap.protocol.options import Options
from glassgap.protocol.plan import plan_table
from glassgap.protocol.presets import PRESETS

BASELINES = suite.DATA.parent / "yardsticks" / "baselines.csv"
# Their repeated rows flatter the stored figures, whose splits do not keep repeats together.
LEFT_OUT = ("wine_quality_white", "spambase")
BLACK_BOXES = [model.name for model in BLACK if model.name in PRESETS["standard"].models]
DRAWS = 10
SPACE = {
    "max_depth": [4, 6, 8, 10],
    "min_child_weight": [1, 3, 10],
    "colsample_bytree": [0.5, 0.7, 1.0],
    "subsample": [0.7, 0.9],
    "reg_lambda": [1, 10],
}


def black_side(table, target, name, **options):
    result = glassgap.compare(table, target, models=BLACK_BOXES, quiet=True, **suite.reading(name), **options)
    return result.data["sides"]["black"]["score"]


def samples():
    suite.need(BASELINES.exists(), "yardsticks/baselines.csv beside the data")
    stored = pd.read_csv(BASELINES, index_col="name").drop(list(LEFT_OUT))
    table = pd.DataFrame({"stored": stored[["xgboost", "extra_trees"]].max(axis=1)})
    ours = Parallel(n_jobs=-1)(
        delayed(black_side)(*suite.sample(name), name, folds=3, jobs=1) for name in table.index
    )
    table["black side"] = ours
    table.loc["mean"] = table.mean()
    print(table.assign(difference=table["black side"] - table["stored"]).round(4).to_string(), flush=True)


def tuned_xgboost(plan, split):
    """Random search at a rate of 0.1, the best setting again at 0.02, and a refit on all training rows."""
    X, y = plan.dataset.features, plan.dataset.target
    objective = "binary:logistic" if plan.dataset.classes else "reg:squarederror"
    inner, valid = train_test_split(split.train, test_size=0.2, random_state=0)
    inner, valid, train, test = (
        xgboost.DMatrix(X.iloc[rows], y[rows], enable_categorical=True, nthread=1)
        for rows in (inner, valid, split.train, split.test)
    )

    def stopped(params):
        patience = round(2 / params["eta"])
        stopping = {"evals": [(valid, "valid")], "early_stopping_rounds": patience, "verbose_eval": False}
        return xgboost.train(params, inner, 5000, **stopping)

    fixed = {"objective": objective, "nthread": 1, "eta": 0.1}
    drawn = [params | fixed for params in ParameterSampler(SPACE, DRAWS, random_state=0)]
    best = min(drawn, key=lambda params: stopped(params).best_score) | {"eta": 0.02}
    model = xgboost.train(best, train, round(1.1 * stopped(best).best_iteration))
    return plan.metric.score(y[split.test], model.predict(test).astype(float))


def large():
    for name in ("adult", "bike_sharing"):
        entry, plan = suite.index().loc[name], plan_table(suite.dataset(name), Options())
        ours = black_side(suite.STUDY / entry["file"], entry["target"], name)
        theirs = np.mean(Parallel(n_jobs=-1)(delayed(tuned_xgboost)(plan, s) for s in plan.outer.splits))
        print(f"{name}: black side {ours:.4f}, tuned XGBoost {theirs:.4f}, {ours - theirs:+.4f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("only", nargs="?", choices=["samples", "large"])
    only = parser.parse_args().only
    suite.index()
    for part in (samples, large):
        if only in (None, part.__name__):
            part()


if __name__ == "__main__":
    main()
