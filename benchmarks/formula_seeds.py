"""How much the formula for all of hmeq changes with the seed alone. Name seeds to try others."""

import itertools
import sys

import numpy as np
import suite

from glassgap import ReadableClassifier

dataset = suite.dataset("hmeq")
seeds = list(map(int, sys.argv[1:])) or [0, 1, 2]
models = [ReadableClassifier(random_state=seed).fit(dataset.features, dataset.target) for seed in seeds]
terms = [{frozenset(term.factors) for term in model.terms_} for model in models]
print(f"Terms: {list(map(len, terms))}; the same in all, knots included: {len(set.intersection(*terms))}")
risks = [model.predict_proba(dataset.features)[:, 1] for model in models]
refused = [risk > np.quantile(risk, 0.8) for risk in risks]
flips = np.mean([first != second for first, second in itertools.combinations(refused, 2)])
print(f"Refusing the riskiest fifth, two seeds differ on {flips:.1%} of rows")
