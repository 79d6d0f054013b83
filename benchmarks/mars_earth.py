"""Compare MarsRegressor with R's earth (degree 2) on the regression tables of a suite.

Needs Rscript and the earth package (Debian: r-cran-earth). Each table is cut to 4,000 rows and scored by
explained variance over the same three folds. earth takes no missing values, so it gets training medians,
flags for what was missing, and one column for each level.
"""

import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import suite
from sklearn.metrics import explained_variance_score
from sklearn.model_selection import KFold

from glassgap import MarsRegressor

EARTH = """
suppressMessages(library(earth))
for (path in commandArgs(trailingOnly = TRUE)) {
  rows <- as.matrix(read.csv(path, header = FALSE))
  train <- !is.na(rows[, 1])
  seconds <- system.time(model <- earth(rows[train, -1], rows[train, 1], degree = 2))[["user.self"]]
  cat(seconds, predict(model, rows[!train, -1]), "\\n")
}
"""


def load(name: str) -> tuple[pd.DataFrame, np.ndarray]:
    frame, target = suite.sample(name)
    y = frame.pop(target).to_numpy(dtype=float)
    return frame.astype(dict.fromkeys(suite.reading(name)["categorical"], str)), y


def as_numbers(frame: pd.DataFrame, train: np.ndarray) -> np.ndarray:
    numbers = frame.select_dtypes("number")
    flags = numbers.loc[:, numbers.isna().any()].isna()
    filled = frame.fillna(numbers.iloc[train].median())
    return np.hstack([pd.get_dummies(filled).to_numpy(dtype=float), flags.to_numpy(dtype=float)])


def earth(frame: pd.DataFrame, y: np.ndarray, splits: list) -> list[np.ndarray]:
    """For each split, the seconds of the fit and then the predictions."""
    with tempfile.TemporaryDirectory() as folder:
        script, paths = Path(folder, "earth.R"), [Path(folder, f"{n}.csv") for n in range(len(splits))]
        script.write_text(EARTH)
        for path, (train, test) in zip(paths, splits, strict=True):
            hidden = y.copy()
            hidden[test] = np.nan
            rows = pd.DataFrame(np.column_stack([hidden, as_numbers(frame, train)]))
            rows.to_csv(path, header=False, index=False)
        done = subprocess.run(["Rscript", script, *paths], check=True, stdout=subprocess.PIPE, text=True)
    return [np.array(line.split(), dtype=float) for line in done.stdout.splitlines()]


def compare(frame: pd.DataFrame, y: np.ndarray) -> pd.Series:
    splits = list(KFold(3, shuffle=True, random_state=0).split(frame))
    folds = []
    for (train, test), theirs in zip(splits, earth(frame, y, splits), strict=True):
        start = time.process_time()
        model = MarsRegressor().fit(frame.iloc[train], y[train])
        seconds = time.process_time() - start
        folds.append(
            {
                "mars": explained_variance_score(y[test], model.predict(frame.iloc[test])),
                "earth": explained_variance_score(y[test], theirs[1:]),
                "mars_seconds": seconds,
                "earth_seconds": theirs[0],
            }
        )
    return pd.DataFrame(folds).mean()


def main() -> None:
    names = suite.index().query("task == 'regression'")["name"]
    suite.need(shutil.which("Rscript"), "R and its package earth")
    # The first fit loads the compiled loops.
    MarsRegressor().fit(pd.DataFrame({"x": range(40), "z": ["a", "b"] * 20}), np.arange(40.0))
    table = pd.DataFrame({name: compare(*load(name)) for name in names}).T
    print(table.round(3).to_string())
    mean, differences = table.mean(), table["mars"] - table["earth"]
    print(
        f"mars={mean['mars']:.4f} earth={mean['earth']:.4f} mean_difference={differences.mean():+.4f} "
        f"median_difference={differences.median():+.4f} "
        f"time_ratio={mean['mars_seconds'] / mean['earth_seconds']:.2f}"
    )


if __name__ == "__main__":
    main()
