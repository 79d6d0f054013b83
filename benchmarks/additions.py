"""How often a baseline is told of the one product that it lacks, and how often of one that it does not.

python benchmarks/additions.py [REPLICATES [SCORED]]

Every replicate is searched on all its rows. The first SCORED are also cross-validated against XGBoost and
the true formula.
"""

import sys
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit

from glassgap.analysis.verdict.comparison import compare_models
from glassgap.catalog.baseline import baseline_models
from glassgap.engines.baseline import baseline_calls
from glassgap.engines.inline import run_inline
from glassgap.protocol.competitors import competitors_of
from glassgap.protocol.jobs import steps_of
from glassgap.protocol.options import Options
from glassgap.protocol.plan import plan_table
from glassgap.protocol.work import Step
from glassgap.tables.loading import load_dataset
from glassgap.tables.options import Roles

BASELINE = "age + bmi + log(crp) + sex + smoker"


@dataclass(frozen=True)
class Scenario:
    rows: int
    # The columns of the product, and its coefficient on standardised columns.
    product: tuple[str, str]
    size: float
    intercept: float = -1.0
    regression: bool = False
    groups: int = 0


SCENARIOS = {
    "binary, 2,000 rows": Scenario(2000, ("age", "smoker"), 1.2),
    "binary, 1,000 rows": Scenario(1000, ("age", "bmi"), 0.7),
    "binary, rare events, 3,000 rows": Scenario(3000, ("age", "smoker"), 1.2, intercept=-3.3),
    "regression, uneven noise, 500 rows": Scenario(500, ("age", "bmi"), 0.6, regression=True),
    "regression, 50 groups, 1,000 rows": Scenario(1000, ("age", "smoker"), 1.2, regression=True, groups=50),
}


def simulated(scenario, seed, lacks):
    """Five columns that matter and five that do not. The numeric ones are correlated at 0.3."""
    rng, rows = np.random.default_rng([seed, lacks, scenario.rows]), scenario.rows
    age, bmi, crp, *idle = 0.3**0.5 * rng.normal(size=rows) + 0.7**0.5 * rng.normal(size=(7, rows))
    male, smoker = rng.random(rows) < 0.5, rng.random(rows) < 0.35
    table = pd.DataFrame({"age": 60 + 10 * age, "bmi": 27 + 4 * bmi, "crp": np.exp(1 + crp)})
    table = table.assign(sex=np.where(male, "m", "f"), smoker=np.where(smoker, "yes", "no"))
    table = table.assign(**{f"x{k}": own for k, own in enumerate(idle)}, area=rng.choice(list("abcd"), rows))
    parts = {"age": age, "bmi": bmi, "smoker": smoker - 0.35}
    score = scenario.intercept + 0.5 * age + 0.3 * bmi + 0.4 * crp + 0.4 * male + 0.6 * smoker
    score += lacks * scenario.size * parts[scenario.product[0]] * parts[scenario.product[1]]
    if scenario.groups:
        site = rng.integers(scenario.groups, size=rows)
        table = table.assign(site=site, x0=rng.normal(size=scenario.groups)[site])
        score += 0.7 * rng.normal(size=scenario.groups)[site]
    noise = rng.normal(size=rows) * np.exp(0.4 * age)
    table["y"] = score + noise if scenario.regression else (rng.random(rows) < expit(score)).astype(int)
    dataset = load_dataset(table, "y", roles=Roles(group="site" if scenario.groups else None))
    return plan_table(dataset, Options.from_keywords(preset="quick", models="xgboost", baseline=BASELINE))


def additions(plan):
    search = baseline_calls(plan)["extended"]
    return [
        set(own["columns"])
        for own in run_inline(plan.dataset, [Step([search])])[search.key].values["additions"]
    ]


def mean_scores(plan):
    comparison = compare_models(plan.contest, competitors_of(plan, run_inline(plan.dataset, steps_of(plan))))
    return {name: comparison.mean(folds) for name, folds in comparison.contenders.items()}


def scores(plan, product):
    """The true formula, on the same folds, is a harder rival than XGBoost is on tables so small."""
    true = baseline_models(f"{BASELINE} + {':'.join(product)}", plan.dataset)[:1]
    alone = replace(plan, baselines=true, options=replace(plan.options, models=("linear",)))
    return mean_scores(plan) | {"true": mean_scores(alone)["baseline"]}


def main(replicates=60, scored=5):
    print(f"{replicates} replicates, of which {scored} are scored")
    for name, scenario in SCENARIOS.items():
        lacking, right = ([simulated(scenario, k, lacks) for k in range(replicates)] for lacks in (1, 0))
        found = [additions(plan) for plan in lacking]
        told = np.mean([set(scenario.product) in own for own in found])
        alone = np.mean([own == [set(scenario.product)] for own in found])
        misled = np.mean([bool(additions(plan)) for plan in right])
        mean = pd.DataFrame([scores(plan, scenario.product) for plan in lacking[:scored]]).mean()
        closed = (mean["extended"] - mean["baseline"]) / (mean["true"] - mean["baseline"])
        print(f"{name}: told {told:.0%}, and of nothing else {alone:.0%}; if correct, misled {misled:.0%}")
        print(f"  {mean.round(3).to_dict()}; closed {closed:.0%} of the gap to the true formula", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
