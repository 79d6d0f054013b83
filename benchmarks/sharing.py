"""The shared engine against the reference: CPU time on Dittgen's search, and agreement of the scores."""

import argparse
import time
from dataclasses import replace

import numpy as np
import suite
from joblib import Parallel, delayed

from glassgap.analysis.verdict.comparison import compare_models
from glassgap.catalog.extractors import EXTRACTORS
from glassgap.catalog.plain import PLAIN
from glassgap.engines.evaluate import evaluate
from glassgap.engines.inline import run_inline
from glassgap.protocol.competitors import competitors_of
from glassgap.protocol.jobs import steps_of
from glassgap.protocol.options import Options
from glassgap.protocol.plan import plan_table
from glassgap.protocol.presets import PRESETS

SEARCH = Options("dittgen", tuple(model.name for model in PLAIN), ("pca", "kpca_rbf"), folds=2, repeats=1)
# Of each extractor's fits under the reference engine, how many are timed. None is all of them.
TIMED_FITS = {"german_credit": {"pca": None, "kpca_rbf": None}, "phoneme": {"pca": None, "kpca_rbf": 6}}
AGREEMENT = ("heart_cleveland", "auto_mpg", "vehicle", "insurance_charges")


def extracted_jobs(plan):
    """Every job behind an extractor, with the CPU seconds that the shared engine took over them all."""
    steps = [step for step in steps_of(plan) if step.works and step.works[0].entries[0].pair.extractor]
    start = time.process_time()
    records = run_inline(plan.dataset, steps)
    seconds = time.process_time() - start
    assert {record.status for record in records.values()} == {"done"}
    scoring = [following for step in steps for following in step.then(records)]
    return [job for step in steps + scoring for job in step.works], seconds


def reference_seconds(job, dataset):
    start = time.process_time()
    statuses = {record.status for record in evaluate(job, dataset, "reference")}
    assert statuses == {"done"}
    return time.process_time() - start


def speed(name, parallel):
    plan, rng = plan_table(suite.dataset(name), SEARCH), np.random.default_rng(0)
    # Once on a small table, so that loading compiled loops is not charged to either engine.
    small = plan_table(plan.dataset, replace(SEARCH, max_rows=100, draws=2))
    parallel(delayed(extracted_jobs)(small) for _ in range(4))
    [(jobs, shared)] = parallel([delayed(extracted_jobs)(plan)])
    reference, fitted, timed = 0.0, 0, 0
    for extractor, sample_size in TIMED_FITS[name].items():
        fits = [
            replace(job, entries=(replace(entry, candidates=(candidate,)),))
            for job in jobs
            for entry in job.entries
            if entry.pair.extractor_name == extractor
            for candidate in entry.candidates
        ]
        chosen = rng.permutation(len(fits))[:sample_size]
        seconds = parallel(delayed(reference_seconds)(fits[k], plan.dataset) for k in chosen)
        reference, fitted, timed = (
            reference + len(fits) * np.mean(seconds),
            fitted + len(fits),
            timed + len(chosen),
        )
    print(
        f"{name}: shared {shared:.1f} s, reference {reference:,.0f} s of CPU ({timed:,} of {fitted:,} fits "
        f"timed): {reference / shared:.0f} times less",
        flush=True,
    )


def mean_scores(name, engine):
    everything = Options("quick", PRESETS["thorough"].models, tuple(EXTRACTORS), draws=2, folds=2)
    plan = plan_table(suite.dataset(name), everything)
    comparison = compare_models(
        plan.contest, competitors_of(plan, run_inline(plan.dataset, steps_of(plan), engine))
    )
    return {other.name: comparison.mean(other.folds) for other in comparison.competitors if other.folds}


def agreement(parallel):
    runs = [(name, engine) for name in AGREEMENT for engine in ("reference", "shared")]
    scores = dict(zip(runs, parallel(delayed(mean_scores)(*run) for run in runs), strict=True))
    for name in AGREEMENT:
        reference, shared = scores[name, "reference"], scores[name, "shared"]
        assert reference.keys() == shared.keys()
        differences = {pair: abs(reference[pair] - shared[pair]) for pair in shared}
        worst = max(differences, key=differences.get)
        print(f"{name}: {len(shared)} mean scores differ by at most {differences[worst]:.1e} ({worst})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", choices=["speed", "agreement"])
    only = parser.parse_args().only
    suite.index()
    with Parallel(n_jobs=2) as parallel:
        for name in TIMED_FITS if only != "agreement" else ():
            speed(name, parallel)
        if only != "speed":
            agreement(parallel)


if __name__ == "__main__":
    main()
