"""Small generated tables, and runs on them that need no worker process."""

import numpy as np
import pandas as pd
from scipy.special import expit

from glassgap.analysis.verdict.comparison import compare_models
from glassgap.engines.inline import run_inline
from glassgap.protocol.competitors import competitors_of
from glassgap.protocol.jobs import steps_of
from glassgap.protocol.options import Options
from glassgap.protocol.plan import plan_table
from glassgap.tables.dataset import Dataset
from glassgap.tables.options import Roles
from glassgap.tasks.registry import task_named
from glassgap.workflows.compare.standings import standings_of

CLASSES = {"binary": ("no", "yes"), "multiclass": ("a", "b", "c"), "regression": ()}


def awkward_frame(rows, seed=0):
    """Collinear and missing columns, and levels so rare that some training parts never see them."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 4)), columns=["a", "b", "c", "gappy"])
    frame["sum"] = frame["a"] + 2 * frame["b"]
    frame.loc[rng.random(rows) < 0.15, "gappy"] = np.nan
    colours = rng.choice(["red", "green", "blue", None], rows, p=[0.4, 0.3, 0.2, 0.1]).astype(object)
    colours[:6] = ["u", "v", "w", "x", "y", "z"]
    return frame.assign(colour=pd.Categorical(colours))


def target_for(frame, task, seed=0):
    rng = np.random.default_rng(seed + 1)
    signal = (frame["a"] + 1.5 * frame["b"] * frame["c"] + (frame["colour"] == "red")).to_numpy()
    if task == "binary":
        return (rng.random(len(frame)) < expit(1.5 * signal - 1)).astype(int)
    noisy = signal + rng.normal(size=len(frame))
    return 50 + 10 * noisy if task == "regression" else np.digitize(noisy, [-0.5, 1])


def dataset_of(frame, y, task, **by_row):
    roles = Roles(**{role: role for role in by_row if role != "repeats"})
    by_row = {role: np.asarray(values) for role, values in by_row.items()}
    return Dataset(
        "table",
        frame,
        np.asarray(y),
        "y",
        task_named(task),
        CLASSES[task],
        np.arange(len(y)) + 1,
        roles,
        by_row,
    )


def small_dataset(task="binary", rows=200, seed=0, **by_row):
    frame = awkward_frame(rows, seed)
    return dataset_of(frame, target_for(frame, task, seed), task, **by_row)


def small_table(task="binary", rows=200, seed=0):
    """The same as a user's frame, with the target in column y."""
    frame = awkward_frame(rows, seed)
    y = target_for(frame, task, seed)
    return frame.assign(y=np.array(CLASSES[task])[y] if CLASSES[task] else y)


def plan_of(dataset, **options):
    return plan_table(dataset, Options.from_keywords(**{"preset": "quick"} | options))


def run_plan(plan, engine="shared"):
    records = run_inline(plan.dataset, steps_of(plan), engine)
    return compare_models(plan.contest, competitors_of(plan, records))


def sections_of(plan, comparison=None):
    """The verdict, sides and models, as `result.json` has them."""
    return standings_of(plan, comparison or run_plan(plan)).to_json()
