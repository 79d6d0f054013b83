"""Does the verdict's 95% interval hold the true gap? A simulation through the product's own protocol.

The true gap is the procedure's mean gap on fresh rows, when it is trained on as many rows as an outer fold
has. With --test-column the interval is for the models as fitted, so each replicate has a truth of its own.
"""

import argparse

import numpy as np
import pandas as pd
from calibration_scenarios import SCENARIOS, gap_on_fresh_rows, run_procedure, simulate
from joblib import Parallel, delayed

from glassgap.analysis.verdict.outcomes import judge
from glassgap.tasks.metrics import USUAL_MARGIN

TRUTH_SEED, TRUTH_RUNS = 1_000_000, 300


def replicate(scenario, seed):
    rng = np.random.default_rng([SCENARIOS.index(scenario), seed])
    rows = simulate(scenario, scenario.rows, rng)
    verdict = dict(judge(run_procedure(scenario, rows, seed), "glass")[0])
    if scenario.design == "test_column":
        verdict["truth"] = gap_on_fresh_rows(scenario, rng, seed, rows)
    return verdict


def true_gap(scenario, seed):
    return gap_on_fresh_rows(scenario, np.random.default_rng([SCENARIOS.index(scenario), seed]), seed)


def summary(scenario, seeds, parallel):
    found = pd.DataFrame(parallel(delayed(replicate)(scenario, seed) for seed in seeds))
    error = np.nan
    if "truth" not in found:
        gaps = parallel(delayed(true_gap)(scenario, TRUTH_SEED + seed) for seed in seeds[:TRUTH_RUNS])
        found["truth"], error = np.mean(gaps), np.std(gaps) / np.sqrt(len(gaps))
    truth, outcome = found["truth"], found["outcome"]
    return {
        "true gap": truth.mean(),
        "its error": error,
        "coverage": ((found["low"] <= truth) & (truth <= found["high"])).mean(),
        "width": (found["high"] - found["low"]).mean(),
        "better": (outcome == "black_box_better").mean(),
        "enough": (outcome == "glass_box_enough").mean(),
        "wrongly better": ((outcome == "black_box_better") & (truth <= margin(scenario)[1])).mean(),
        "wrongly enough": ((outcome == "glass_box_enough") & (truth >= margin(scenario)[0])).mean(),
    }


def margin(scenario):
    """Where the gap is meant to be at the margin, either decisive verdict counts as wrong."""
    return (-np.inf, np.inf) if scenario.at_margin else (USUAL_MARGIN, USUAL_MARGIN)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=500)
    parser.add_argument("--first-seed", type=int, default=10_000)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.replicates)
    with Parallel(n_jobs=-1) as parallel:
        for scenario in SCENARIOS:
            figures = summary(scenario, seeds, parallel)
            print(f"{scenario}: " + ", ".join(f"{name} {x:.4f}" for name, x in figures.items()), flush=True)


if __name__ == "__main__":
    main()
