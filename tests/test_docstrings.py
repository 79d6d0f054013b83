import doctest
from importlib import import_module
from pathlib import Path

import pytest

import glassgap

SOURCE = Path(glassgap.__file__).parent
WITH_EXAMPLES = sorted(
    ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts)
    for path in SOURCE.rglob("*.py")
    if ">>> " in path.read_text(encoding="utf-8")
)


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_the_examples_in_docstrings_give_what_they_show(module):
    failed, tried = doctest.testmod(import_module(module), optionflags=doctest.ELLIPSIS)
    assert (failed, tried > 0) == (0, True)


def test_every_released_name_is_still_public():
    released = (
        "CustomModel GlassgapError InputError MarsClassifier MarsRegressor ReadableClassifier "
        "ReadableRegressor __version__ compare dependence_gap load_model open_run read_table study"
    )
    assert set(released.split()) <= set(glassgap.__all__)
    assert all(getattr(glassgap, name) for name in glassgap.__all__)
