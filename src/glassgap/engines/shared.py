"""The shared engine: each encoding and decomposition once, and a shortcut for each model that has one."""

from collections.abc import Callable
from functools import partial

from sklearn import config_context

from glassgap.catalog.model import Shortcut
from glassgap.catalog.spaces import Params
from glassgap.engines.matrices import Fits, Matrices
from glassgap.engines.reference import Beat, Predicted, ReferenceEngine
from glassgap.engines.shortcuts.gaussian import LinearDiscriminant, NaiveBayes, QuadraticDiscriminant
from glassgap.engines.shortcuts.kernels import quicker
from glassgap.engines.shortcuts.linear import PenaltyPath
from glassgap.engines.shortcuts.staged import StagedBoosting, StagedForest, StagedMars, StagedTree
from glassgap.protocol.candidates import Candidate, Pair
from glassgap.protocol.work import Entry, Job
from glassgap.tables.dataset import Dataset

SHORTCUTS: dict[Shortcut | None, type[Fits]] = {
    None: Fits,
    "penalty path": PenaltyPath,
    "pooled moments": LinearDiscriminant,
    "class moments": QuadraticDiscriminant,
    "variances": NaiveBayes,
    "leaves": StagedTree,
    "trees": StagedForest,
    "rounds": StagedBoosting,
    "terms": StagedMars,
}


class SharedEngine(ReferenceEngine):
    def __init__(self, job: Job, dataset: Dataset, beat: Beat) -> None:
        super().__init__(job, dataset, beat)
        self._matrices: dict[object, Matrices] = {}

    def fits(self, entry: Entry) -> list[tuple[int, Callable[[], Predicted]]]:
        pair, candidates, shortcut = entry.pair, entry.candidates, SHORTCUTS[entry.pair.model.shortcut]
        settings = [repr(_decomposition(pair, candidate)) for candidate in candidates]
        fitters: dict[str, Fits] = {}

        def fit(position: int) -> Predicted:
            setting, candidate = settings[position], candidates[position]
            data = self._extracted(pair, candidate) if pair.extractor else self._encoded(pair)
            if setting not in fitters:
                alike = [other for other, same in zip(candidates, settings, strict=True) if same == setting]
                wanted = [(_width(data, other), other.model) for other in alike]
                fitters[setting] = shortcut(data, pair.model, wanted)
            # The catalogue's settings are valid and its matrices finite. A user's estimator keeps its checks.
            trusted = not pair.model.custom
            with config_context(assume_finite=trusted, skip_parameter_validation=trusted):
                return fitters[setting](_width(data, candidate), candidate.model)

        def along_path(position: int) -> tuple[str, int, float]:
            candidate = candidates[position]
            return (
                settings[position],
                candidate.extractor.get("n_components", 0),
                shortcut.order(candidate.model),
            )

        return [
            (position, partial(fit, position)) for position in sorted(range(len(candidates)), key=along_path)
        ]

    def _encoded(self, pair: Pair) -> Matrices:
        part = self.part(pair)
        key = (part, part.inputs(pair.model))
        if key not in self._matrices:
            train, test, encoder = part.frame, self.test_frame, part.encoder(pair.model)
            if encoder is not None:
                train, test = encoder.fit_transform(train), encoder.transform(test)
            self._matrices[key] = Matrices(part, train, test, self.job.split.test)
        return self._matrices[key]

    def _extracted(self, pair: Pair, candidate: Candidate) -> Matrices:
        data, params = self._encoded(pair), _decomposition(pair, candidate)
        key = (data.part, pair.extractor, repr(params))
        if key not in self._matrices:
            self.beat(True)
            extraction = data.part.extraction(pair, params)
            make = extraction.make
            extraction.make = lambda *arguments: quicker(make(*arguments))
            train = extraction.fit_transform(data.train)
            self._matrices[key] = Matrices(data.part, train, extraction.transform(data.test), data.test_rows)
            self.beat(False)
        return self._matrices[key]


def _decomposition(pair: Pair, candidate: Candidate) -> Params:
    """Always the most components, so that a result does not depend on which candidates share a job."""
    params = dict(sorted(candidate.extractor.items()))
    if pair.extractor and pair.extractor.nested:
        params["n_components"] = pair.extractor.most_components
    return params


def _width(data: Matrices, candidate: Candidate) -> int:
    return int(min(data.train.shape[1], candidate.extractor.get("n_components", data.train.shape[1])))
