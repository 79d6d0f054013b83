"""The OpenML client, against a server on loopback that answers as OpenML's API is documented to."""

import hashlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from made_up_openml import ARFF, STALL, Broken, serving

from glassgap.core.errors import GlassgapError, InputError
from glassgap.tables.loading import load_dataset
from glassgap.tables.sources import openml


@pytest.fixture
def server(monkeypatch, tmp_path):
    with serving(monkeypatch, tmp_path) as running:
        yield running


def test_the_default_target_ignored_columns_and_row_id_are_honoured(server):
    server.add_dataset(7)
    dataset = load_dataset("openml:7")
    assert (dataset.name, dataset.target_name, len(dataset)) == ("loans", "class", 60)
    assert list(dataset.features) == ["age", "income"]


@pytest.mark.parametrize("ignored", [["branch", "age"], "branch,age", '"branch","age"'])
def test_ignored_columns_are_read_in_each_form_that_openml_uses(server, ignored):
    server.add_dataset(7, ignore_attribute=ignored)
    assert openml.fetch_dataset(7).ignored == ("branch", "age", "serial")


def test_of_several_targets_none_is_chosen_or_used_as_a_feature(server):
    server.add_dataset(7, default_target_attribute="class,income")
    fetched = openml.fetch_dataset(7)
    assert fetched.target is None
    assert {"class", "income"} <= set(fetched.ignored)


def test_a_cached_dataset_needs_no_request(server):
    server.add_dataset(7)
    first = openml.fetch_dataset(7)
    assert openml.fetch_dataset(7) == first
    assert server.asked == ["/api/data/7", "/files/7"]


def test_a_damaged_cache_is_fetched_again(server):
    server.add_dataset(7)
    openml.fetch_dataset(7).path.write_bytes(ARFF[:-9])
    assert openml.fetch_dataset(7).path.read_bytes() == ARFF


def test_runs_that_share_the_cache_do_not_spoil_each_others_download(server):
    server.add_dataset(7)
    with ThreadPoolExecutor(4) as pool:
        assert {fetched.path.read_bytes() for fetched in pool.map(openml.fetch_dataset, [7] * 4)} == {ARFF}


def test_a_file_that_fails_its_checksum_never_enters_the_cache(server, tmp_path):
    server.add_dataset(7, md5_checksum=hashlib.md5(b"another file").hexdigest())
    with pytest.raises(GlassgapError, match="in 4 tries: the file did not match its MD5 checksum"):
        openml.fetch_dataset(7)
    assert not list(tmp_path.rglob("*.arff"))


@pytest.mark.parametrize("mishap", [(503, b"down"), (429, b""), (200, b"<html>"), Broken(ARFF), STALL])
@pytest.mark.parametrize("address", ["/api/data/7", "/files/7"])
def test_a_passing_fault_is_retried(server, monkeypatch, address, mishap):
    if mishap is STALL:
        monkeypatch.setattr(openml, "_TIMEOUT_SECONDS", 0.5)
    server.add_dataset(7)
    server.answers[address].insert(0, mishap)
    assert openml.fetch_dataset(7).path.read_bytes() == ARFF
    assert server.asked.count(address) >= 2


def test_a_server_that_never_answers_times_out(server, monkeypatch):
    monkeypatch.setattr(openml, "_TIMEOUT_SECONDS", 0.05)
    server.answers["/api/data/7"] = [STALL]
    with pytest.raises(GlassgapError, match="in 4 tries: timed out"):
        openml.fetch_dataset(7)


def test_an_unknown_dataset_is_refused_at_once_in_openmls_words(server):
    with pytest.raises(InputError, match="OpenML dataset 8 was refused: Unknown dataset"):
        openml.fetch_dataset(8)
    assert server.asked == ["/api/data/8"]


def test_a_description_cannot_point_at_a_local_file(server, tmp_path):
    local = tmp_path / "local.arff"
    local.write_bytes(ARFF)
    server.add_dataset(7, url=local.as_uri())
    with pytest.raises(GlassgapError, match="not a web address"):
        openml.fetch_dataset(7)


@pytest.mark.parametrize(("listed", "ids"), [(["7", "8", "7"], [7, 8]), ("7", [7])])
def test_a_suite_gives_its_datasets_once_each_and_is_cached(server, listed, ids):
    server.add_suite("OpenML-CC18", listed)
    assert openml.fetch_suite("OpenML-CC18") == openml.fetch_suite("OpenML-CC18") == ids
    assert len(server.asked) == 1


def test_an_id_that_is_not_one_is_refused_before_any_request(server):
    with pytest.raises(InputError, match="not a suite"):
        openml.fetch_suite("../data/7")
    with pytest.raises(InputError, match="not a dataset id"):
        openml.fetch_dataset("credit-g")
    assert server.asked == []
