"""TabICL runs only when named, and says why where it cannot. A stand-in takes the place of its package."""

import sys
from types import SimpleNamespace

import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from small_runs import plan_of, run_plan, small_dataset

from glassgap.catalog import pretrained
from glassgap.protocol.presets import PRESETS

FILE = "tabicl-classifier-v2-20260212.ckpt"


@pytest.fixture
def installed(monkeypatch):
    """The settings of each TabICL that is built."""
    built = []

    def classifier(**settings):
        built.append(settings)
        return HistGradientBoostingClassifier(max_iter=5)

    monkeypatch.setitem(
        sys.modules, "tabicl", SimpleNamespace(TabICLClassifier=classifier, TabICLRegressor=None)
    )
    monkeypatch.setattr(pretrained, "find_spec", lambda name: True)
    monkeypatch.delenv(pretrained.FOLDER_VARIABLE, raising=False)
    return built


def reason(rows=200):
    (found,) = plan_of(small_dataset(rows=rows), models=["ridge", "tabicl"]).skipped.values()
    return found


def test_no_preset_runs_it():
    assert not any("tabicl" in preset.models for preset in PRESETS.values())


def test_without_its_package_it_says_what_to_install(monkeypatch):
    monkeypatch.setattr(pretrained, "find_spec", lambda name: None)
    assert "pip install tabicl" in reason()


def test_it_declines_a_long_table(installed):
    assert "--max-rows" in reason(33_000)


def test_where_the_hub_refuses_it_says_which_file_to_put_in_a_folder(installed, monkeypatch):
    def refuse(repository, name):
        raise OSError("403")

    hub = SimpleNamespace(hf_hub_download=refuse, try_to_load_from_cache=lambda repository, name: None)
    monkeypatch.setitem(sys.modules, "huggingface_hub", hub)
    assert f"put {FILE} in a folder, and name that in GLASSGAP_TABICL_WEIGHTS" in reason()


def test_it_takes_its_weights_from_the_users_folder(installed, monkeypatch, tmp_path):
    monkeypatch.setenv(pretrained.FOLDER_VARIABLE, str(tmp_path))
    assert f"holds no {FILE}" in reason()
    (tmp_path / FILE).touch()
    found = run_plan(plan_of(small_dataset(), models=["tabicl"], folds=2))
    assert found.usual("black").name == "tabicl"
    assert {(own["model_path"], own["allow_auto_download"]) for own in installed} == {
        (tmp_path / FILE, False)
    }
