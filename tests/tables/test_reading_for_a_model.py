import pandas as pd
import pytest

from glassgap import InputError
from glassgap.tables.for_scoring import read_features
from glassgap.tables.loading import load_dataset
from glassgap.tables.options import ReadOptions
from glassgap.tables.typing.cleaning import Cleaning

TRAINING = "amount;zip;opened;y\n1.234,5;007;13/01/2024;a\n2,5;450;01/03/2024;b\nNA;007;;a\n"
HEADER = "amount,zip,opened\n"


@pytest.fixture
def dataset(saved):
    return load_dataset(saved(TRAINING, "training.csv"), "y")


def test_the_stored_rules_give_the_training_features_again(dataset, saved):
    pd.testing.assert_frame_equal(read_features(saved(TRAINING), dataset.cleaning), dataset.features)


@pytest.mark.parametrize(
    "text",
    [
        "amount;zip;opened\n1,25;007;01/02/2024\n",
        "OPENED,zip,amount\n2024-02-01,7,1.25\n",
        HEADER + "1.250,007,1 Feb 2024\n",
    ],
)
def test_one_row_is_read_in_its_own_form_or_else_in_the_models(text, dataset, saved):
    row = read_features(saved(text), dataset.cleaning).iloc[0]
    assert row[["amount", "zip", "opened (month)"]].tolist() == [1.25, "007", 2]


def test_options_settle_what_the_file_leaves_open(dataset, saved):
    options = ReadOptions(decimal=".", date_order="mdy", missing=("zip=0",))
    row = read_features(saved(HEADER + '"1,250",0,01/02/2024\n'), dataset.cleaning, options).iloc[0]
    assert (row["amount"], row["opened (month)"], pd.isna(row["zip"])) == (1250, 1, True)


def test_every_row_is_kept_and_a_new_level_stays_itself(dataset, saved):
    features = read_features(saved(HEADER + ",,\n1,new,\n,New York,\n,,\n"), dataset.cleaning)
    assert features["zip"].dropna().to_dict() == {1: "new", 2: "New York"}
    assert len(features) == 4


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("zip,x\n007,1\n", "lacks: 'amount' and 'opened'"),
        (HEADER + "1,007,\n5%,007,\n", "'5%' in data row 2"),
    ],
)
def test_absent_columns_and_unreadable_cells_are_refused(text, cause, dataset, saved):
    with pytest.raises(InputError, match=cause):
        read_features(saved(text), dataset.cleaning)


@pytest.mark.parametrize(
    ("text", "rule", "expected"),
    [
        ("my x\nNew York\n", {"column": "my x", "kind": "categorical"}, "New York"),
        ("x\n1,5\n", {"column": "x", "kind": "numeric"}, 1.5),
        ("2020,2021\n1,2\n", {"column": "2020", "kind": "numeric"}, 1),
        ("x\n10.10.10\n", {"column": "x", "kind": "date", "date_formats": ("%H.%M.%S",), "part": "hour"}, 10),
    ],
)
def test_what_the_model_knows_settles_a_tiny_file(text, rule, expected, saved):
    assert read_features(saved(text), {"feature": Cleaning(**rule)})["feature"].tolist() == [expected]
