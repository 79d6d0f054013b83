"""The model and extractor pairs of a run, and the settings that each one tries."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from glassgap.catalog.black import RANDOM_BOOSTING
from glassgap.catalog.custom import as_model
from glassgap.catalog.extractors import EXTRACTORS, NO_EXTRACTOR, Extractor
from glassgap.catalog.model import ROUNDS, Model, Side
from glassgap.catalog.registry import MODELS
from glassgap.catalog.shaped import FREE_FORM, READABLE
from glassgap.catalog.spaces import Params, draw
from glassgap.catalog.teacher import TEACHER
from glassgap.core.errors import InputError
from glassgap.core.types import Json
from glassgap.protocol.identity import content_key, rng_for
from glassgap.protocol.options import Options
from glassgap.protocol.presets import PRESETS

# Unless others are named, black boxes stand behind the two that help plain models most.
_FOR_BLACK = ("pca", "kpca_rbf")


@dataclass(frozen=True)
class Pair:
    """A model, and the feature extractor in front of it if there is one."""

    model: Model
    extractor: Extractor | None = None

    @property
    def extractor_name(self) -> str:
        return self.extractor.name if self.extractor else NO_EXTRACTOR

    @property
    def name(self) -> str:
        return f"{self.model.name} + {self.extractor.name}" if self.extractor else self.model.name

    @property
    def side(self) -> Side:
        return "extracted" if self.extractor and self.model.side == "plain" else self.model.side

    @property
    def budget_name(self) -> str:
        """The name under which a preset limits it. A black box keeps its own behind an extractor."""
        return self.model.name if self.side == self.model.side else self.name

    @property
    def holds_directions(self) -> bool:
        """Whether it keeps to monotone constraints, which no model behind an extractor can."""
        return self.model.holds_directions and not self.extractor

    @property
    def side_default(self) -> bool:
        return self.model.side_default and not self.extractor

    @property
    def anchors_side(self) -> bool:
        return self.model.anchors_side and not self.extractor


@dataclass(frozen=True)
class Candidate:
    """One setting of the hyperparameters of a pair's model and extractor."""

    model: Params
    extractor: Params

    def to_json(self) -> Json:
        return self.model | ({"extractor": self.extractor} if self.extractor else {})


def pairs_of(options: Options) -> list[Pair]:
    """The pairs that the options ask for. Each model also runs alone, which an extractor must beat."""
    preset = PRESETS[options.preset]
    names = preset.models if options.models is None else options.models
    if options.monotone and options.models is None and TEACHER.name in names:
        # The teacher holds no directions, so a second kind of boosting varies the blend in its place.
        names = tuple(RANDOM_BOOSTING if name == TEACHER.name else name for name in names)
    if options.form != "free" and READABLE in names:
        names = (*names, FREE_FORM)
    models = [model for model in MODELS.values() if model.name in names]
    pairs = [Pair(model) for model in (*models, *map(as_model, options.custom))]
    sides = ("plain", "black") if options.extract_for == "all" else (options.extract_for or "plain",)
    # Components are neither level codes nor missing, so every model takes them as a standard matrix.
    served = [
        model if model.inputs == "standard" else replace(model, inputs="standard")
        for model in models
        if model.side in sides and not (model.blends or model.fit_group)
    ]
    if not served and (set(options.extractors or ()) - {NO_EXTRACTOR} or options.extract_for):
        raise InputError(
            f"Extractors stand in front of {' or '.join(sides)} models, and --models names none that "
            f"takes one. Add {'ridge' if 'plain' in sides else 'xgboost'}, say, or change --extract-for."
        )
    for extractor in EXTRACTORS.values():
        pairs += [Pair(model, extractor) for model in served if extractor in _extractors_of(model, options)]
    if options.extract_from not in (None, "all") and not any(pair.extractor for pair in pairs):
        raise InputError("--extract-from needs an extractor, and this run has none. Add --extractors pca.")
    return pairs


def _extractors_of(model: Model, options: Options) -> list[Extractor]:
    usual = _FOR_BLACK if model.side == "black" else PRESETS[options.preset].behind.get(model.name, ())
    wanted = usual if options.extractors is None else options.extractors
    return [extractor for name, extractor in EXTRACTORS.items() if name in wanted]


def draws_of(pair: Pair, options: Options) -> int:
    """How many settings the pair tries."""
    draws = PRESETS[options.preset].draws
    if pair.model.custom:
        return options.draws or draws["plain"]
    return options.draws or draws.get(pair.budget_name, draws[pair.side])


def candidates_of(pair: Pair, options: Options, widths: Mapping[str, int]) -> tuple[Candidate, ...]:
    """The pair's distinct candidates: good starting settings if the preset allows, then random draws."""
    preset, count = PRESETS[options.preset], draws_of(pair, options)
    model, extractor = pair.model, pair.extractor
    drawn = []
    if preset.nested:
        starts = islice(preset.starts.get(model.name, model.starts), (count + 1) // 2 if extractor else count)
        drawn = [(params, _extraction(pair, options, widths, k, None)) for k, params in enumerate(starts)]
    rng = rng_for(options.seed, "draws", pair.name)
    while len(drawn) < count:
        params = draw(model.space, rng)
        if preset.nested and model.stops_early:
            del params[ROUNDS]
        drawn.append((params, _extraction(pair, options, widths, len(drawn), rng)))
    return tuple({content_key(both): Candidate(*both) for both in drawn}.values())


def _extraction(
    pair: Pair, options: Options, widths: Mapping[str, int], turn: int, rng: np.random.Generator | None
) -> Params:
    """One candidate's settings for its extractors: the starting ones, unless there is an `rng` to draw by."""

    def settings(extractor: Extractor, width: int) -> Params:
        own = extractor.start if rng is None else draw(extractor.space, rng)
        return own | {"n_components": min(own["n_components"], width)} if extractor.linear else own

    if not pair.extractor:
        return {}
    if options.extract_from in (None, "all") or not all(widths.values()):
        return settings(pair.extractor, sum(widths.values()))
    chosen = {str(options.extract_from): pair.extractor}
    if options.extract_from == "each":
        # The pair is named for its numeric columns' extractor. The other one is a setting, taken in turn.
        rivals = _extractors_of(pair.model, options)
        other = rivals[(rivals.index(pair.extractor) + turn) % len(rivals)]
        chosen = {"numeric": pair.extractor, "categorical": other}
    return {block: {"name": own.name} | settings(own, widths[block]) for block, own in chosen.items()}
