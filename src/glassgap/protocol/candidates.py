"""The model and extractor pairs of a run, and the settings that each one tries."""

from dataclasses import dataclass
from itertools import islice

from glassgap.catalog.custom import as_model
from glassgap.catalog.extractors import EXTRACTORS, NO_EXTRACTOR, Extractor
from glassgap.catalog.model import ROUNDS, Model, Side
from glassgap.catalog.registry import MODELS
from glassgap.catalog.spaces import Params, draw
from glassgap.core.errors import InputError
from glassgap.core.types import Json
from glassgap.protocol.identity import content_key, rng_for
from glassgap.protocol.options import Options
from glassgap.protocol.presets import PRESETS


@dataclass(frozen=True)
class Pair:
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
        return "extracted" if self.extractor else self.model.side

    @property
    def holds_directions(self) -> bool:
        """Components mix the columns, so no model behind an extractor can keep to a column's direction."""
        return self.model.holds_directions and not self.extractor

    @property
    def anchors_side(self) -> bool:
        return self.model.anchors_side and not self.extractor


@dataclass(frozen=True)
class Candidate:
    model: Params
    extractor: Params

    def to_json(self) -> Json:
        return self.model | ({"extractor": self.extractor} if self.extractor else {})


def pairs_of(options: Options) -> list[Pair]:
    """A plain model always runs without an extractor too, since that is what an extractor must beat."""
    preset = PRESETS[options.preset]
    names = preset.models if options.models is None else options.models
    models = [model for model in MODELS.values() if model.name in names]
    pairs = [Pair(model) for model in (*models, *map(as_model, options.custom))]
    plain = [model for model in models if model.side == "plain"]
    if not plain and set(options.extractors or ()) - {NO_EXTRACTOR}:
        raise InputError(
            "Extractors stand in front of plain models, and --models names none. Add one, such as ridge."
        )
    for extractor in EXTRACTORS.values():
        for model in plain:
            wanted = preset.behind.get(model.name, ()) if options.extractors is None else options.extractors
            if extractor.name in wanted:
                pairs.append(Pair(model, extractor))
    return pairs


def draws_of(pair: Pair, options: Options) -> int:
    draws = PRESETS[options.preset].draws
    if pair.model.custom:
        return options.draws or draws["plain"]
    return options.draws or draws.get(pair.name, draws[pair.side])


def candidates_of(pair: Pair, options: Options, width: int) -> tuple[Candidate, ...]:
    """Good starting settings where the preset allows them, then random draws, each distinct one once."""
    preset, count = PRESETS[options.preset], draws_of(pair, options)
    model, extractor = pair.model, pair.extractor
    drawn = []
    if preset.nested:
        starts = islice(preset.starts.get(model.name, model.starts), (count + 1) // 2 if extractor else count)
        drawn = [(params, extractor.start if extractor else {}) for params in starts]
    rng = rng_for(options.seed, "draws", pair.name)
    while len(drawn) < count:
        params = draw(model.space, rng)
        if preset.nested and model.stops_early:
            del params[ROUNDS]
        drawn.append((params, draw(extractor.space, rng) if extractor else {}))
    if extractor and extractor.linear:
        drawn = [(own, its | {"n_components": min(its["n_components"], width)}) for own, its in drawn]
    return tuple({content_key(both): Candidate(*both) for both in drawn}.values())
