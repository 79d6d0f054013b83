"""Every model by name. Within a side, ties go to the model that comes first."""

from glassgap.catalog.black import BLACK
from glassgap.catalog.model import Model
from glassgap.catalog.plain import PLAIN
from glassgap.catalog.shaped import SHAPED
from glassgap.core.errors import InputError, did_you_mean

MODELS = {model.name: model for model in (*PLAIN, *SHAPED, *BLACK)}


def model_named(name: str) -> Model:
    if name not in MODELS:
        raise InputError(f"There is no model {name!r}. {did_you_mean(name, MODELS)}")
    return MODELS[name]
