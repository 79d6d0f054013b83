"""Does the verdict's 95% interval hold the true gap? A simulation through the product's own protocol.

The true gap is the procedure's mean gap on fresh rows, when it is trained on as many rows as an outer fold
has. With --test-column the interval is for the models as fitted, so each replicate has a truth of its own.
Each replicate is judged twice, stopping rule included: at the usual margin, and with the margin put at the
true gap, where any firm outcome is wrong.
"""

import argparse
from dataclasses import replace
from itertools import tee

import numpy as np
import pandas as pd
from calibration_models import stand_ins
from calibration_scenarios import SCENARIOS, simulate
from joblib import Parallel, delayed

from glassgap.analysis.verdict.comparison import compare_models
from glassgap.analysis.verdict.evidence import Evidence, ScoreSeries
from glassgap.analysis.verdict.outcomes import outcome_of
from glassgap.analysis.verdict.stopping import repeats_could_settle
from glassgap.engines.inline import run_inline
from glassgap.protocol.competitors import competitors_of
from glassgap.protocol.jobs import steps_of
from glassgap.protocol.options import Options
from glassgap.protocol.plan import plan_table
from glassgap.protocol.presets import PRESETS
from glassgap.tasks.metrics import USUAL_MARGIN

TRUTH_SEED, FRESH_ROWS = 1_000_000, 4000
REAL_MODELS = ("ridge", "readable", "xgboost", "kernel_svm", "teacher", "blend")


def planned(scenario, dataset, seed):
    shifted = scenario.design in ("group", "uneven groups", "time")
    metric = dataset.task.default_metric(shifted).name
    return plan_table(dataset, Options(models=REAL_MODELS, extractors=(), metric=metric, seed=seed))


def compared(scenario, plan):
    if scenario.real:
        return compare_models(plan.contest, competitors_of(plan, run_inline(plan.dataset, steps_of(plan))))
    return compare_models(plan.contest, stand_ins(scenario, plan.contest))


def plans(scenario, seed):
    """The replicate's plan with each number of repeats at which the default may stop."""
    rng = np.random.default_rng([SCENARIOS.index(scenario), seed])
    given = round(0.7 * scenario.rows) if scenario.design == "test_column" else None
    found = [planned(scenario, simulate(scenario, scenario.rows, rng, given), seed)]
    while longer := found[-1].repeated():
        found.append(longer)
    return found


def stages(scenario, plans):
    """The evidence and the black box's lead under each plan. Real models are fitted only when asked for."""
    if scenario.real:
        records, done = {}, 0
        for plan in plans:
            records, done = records | run_inline(plan.dataset, steps_of(plan, done)), len(plan.rounds)
            comparison = compare_models(plan.contest, competitors_of(plan, records))
            yield comparison.evidence, comparison.lead("black", "glass")
        return
    lead = compared(scenario, plans[-1]).lead("black", "glass")
    for plan in plans:
        evidence, gaps = Evidence(plan.contest), lead.folds[: len(plan.rounds)]
        yield evidence, ScoreSeries(evidence.mean(gaps), gaps, lead.deviations[: plan.outer.repeats])


def replicate(scenario, seed, truth):
    possible = plans(scenario, seed)
    most = possible[-1].outer.repeats
    for_usual, for_truth = tee(stages(scenario, possible))
    if scenario.design == "test_column":
        truth = gap_of_fitted_models(scenario, seed)

    def stopped(found, margin):
        for evidence, lead in found:
            low, high = evidence.gap_interval(lead)
            is_open = outcome_of(low, high, margin) == "inconclusive"
            if not (is_open and repeats_could_settle(evidence, lead, margin, most)):
                break
        return len(lead.deviations), low, high

    (repeats, low, high), (_, at_low, at_high) = stopped(for_usual, USUAL_MARGIN), stopped(for_truth, truth)
    return {
        "true gap": truth,
        "coverage": low <= truth <= high,
        "width": high - low,
        "repeats": repeats,
        "decided": outcome_of(low, high, USUAL_MARGIN) != "inconclusive",
        "wrongly better": at_low > truth,
        "wrongly enough": at_high < truth,
    }


def gap_on_test_rows(scenario, plan):
    comparison = compared(scenario, plan)
    return comparison.mean(comparison.contenders["black"]) - comparison.mean(comparison.contenders["glass"])


def true_gap(scenario, seed):
    # Folds in time train on 50% to 90% of the rows, and score the next 10%.
    timed, rng = scenario.design == "time", np.random.default_rng([SCENARIOS.index(scenario), seed])
    folds = PRESETS["standard"].random_folds(scenario.rows)
    trained = round(scenario.rows * (0.5 + seed % 5 / 10 if timed else 1 - 1 / folds))
    fresh = scenario.rows // 10 if timed else max(FRESH_ROWS, scenario.rows)
    dataset = simulate(scenario, trained + fresh, rng, trained)
    if "group" in dataset.by_row:
        dataset.by_row["group"][trained:] += 1
    return gap_on_test_rows(scenario, planned(scenario, dataset, seed))


def gap_of_fitted_models(scenario, seed):
    """The replicate's development rows again, with many fresh rows to test on."""
    rng, given = np.random.default_rng([SCENARIOS.index(scenario), seed]), round(0.7 * scenario.rows)
    own, fresh = simulate(scenario, scenario.rows, rng), simulate(scenario, 5 * FRESH_ROWS, rng, given)
    features = pd.concat([own.features[:given], fresh.features[given:]])
    dataset = replace(fresh, features=features, target=np.append(own.target[:given], fresh.target[given:]))
    return gap_on_test_rows(scenario, planned(scenario, dataset, seed))


def summary(scenario, seeds, parallel):
    gaps = [np.nan]
    if scenario.design != "test_column":
        runs = len(seeds) * (3 if scenario.design == "time" else 1)
        gaps = parallel(delayed(true_gap)(scenario, TRUTH_SEED + k) for k in range(runs))
    found = pd.DataFrame(parallel(delayed(replicate)(scenario, seed, np.mean(gaps)) for seed in seeds))
    return dict(found.mean()) | {"error of the true gap": np.std(gaps) / np.sqrt(len(gaps))}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=1000)
    parser.add_argument("--real-replicates", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=10_000)
    parser.add_argument("--only", type=int, nargs="+", help="positions in the list of scenarios")
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    with Parallel(n_jobs=arguments.jobs) as parallel:
        for scenario in [SCENARIOS[k] for k in arguments.only] if arguments.only else SCENARIOS:
            if count := arguments.real_replicates if scenario.real else arguments.replicates:
                figures = summary(
                    scenario, range(arguments.first_seed, arguments.first_seed + count), parallel
                )
                print(f"{scenario}: " + ", ".join(f"{k} {x:.4f}" for k, x in figures.items()), flush=True)


if __name__ == "__main__":
    main()
