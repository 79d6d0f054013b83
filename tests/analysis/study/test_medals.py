import pandas as pd
from made_up_scores import scores, summary_of

# Table by table, with the places worked out by hand.
#   a: xgboost 1st; ridge+pca and mars tie 2nd; so no bronze.
#   b: xgboost and ridge tie 1st (means of 0.7 from different folds); ridge+pca 3rd. mars did not run.
#   c: mars 1st, tree+lle 2nd, xgboost 3rd.
FIELD = {
    "a": {"xgboost": 0.9, "ridge+pca": 0.8, "mars": 0.8, "ridge": 0.7, "tree": 0.6, "tree+lle": 0.1},
    "b": {
        "xgboost": [0.6, 0.7, 0.8],
        "ridge": [0.7, 0.7, 0.7],
        "ridge+pca": [0.6, 0.6, 0.6],
        "tree": [0.5, 0.5, 0.5],
        "tree+lle": [0.4, 0.4, 0.4],
    },
    "c": {"mars": 0.9, "tree+lle": 0.8, "xgboost": 0.7, "ridge+pca": 0.3, "ridge": 0.2, "tree": 0.1},
}


def table(frame, ranking, task="binary", **choices):
    medals = summary_of(frame, **choices)["medals"]
    return [
        (row["model"], row["extractor"], row["gold"], row["silver"], row["bronze"])
        for row in medals
        if (row["ranking"], row["task"]) == (ranking, task)
    ]


def test_ties_share_a_medal_and_only_winners_are_listed_in_olympic_order():
    assert table(scores(FIELD), "overall") == [
        ("xgboost", "none", 2, 0, 1),
        ("mars", "none", 1, 1, 0),
        ("ridge", "none", 1, 0, 0),
        ("ridge", "pca", 0, 1, 1),
        ("tree", "lle", 0, 1, 0),
    ]


def test_an_extractor_competes_with_its_best_white_box():
    assert table(scores(FIELD), "extractors") == [
        (None, "none", 3, 0, 0),
        (None, "pca", 1, 1, 1),
        (None, "lle", 0, 1, 2),
    ]


def test_white_boxes_without_extractors_include_mars():
    assert table(scores(FIELD), "white_raw") == [
        ("mars", "none", 2, 0, 0),
        ("ridge", "none", 1, 2, 0),
        ("tree", "none", 0, 1, 2),
    ]


def test_white_boxes_with_extractors_leave_out_only_black_boxes():
    assert table(scores(FIELD), "white_all") == [
        ("mars", "none", 2, 0, 0),
        ("ridge", "pca", 1, 1, 1),
        ("ridge", "none", 1, 0, 1),
        ("tree", "lle", 0, 1, 0),
        ("tree", "none", 0, 0, 1),
    ]


def test_the_white_share_counts_every_side_but_black():
    share = summary_of(scores(FIELD))["tasks"][0]["medal_share"]
    assert (share["white"], share["black"], share["white_share"]) == (6, 3, 6 / 9)


def test_the_lowest_score_wins_on_a_loss():
    frame = scores({"a": {"xgboost": 0.3, "ridge": 0.1}}, metric="brier")
    assert table(frame, "overall") == [("ridge", "none", 1, 0, 0), ("xgboost", "none", 0, 1, 0)]


def test_medals_follow_the_metric_asked_for_and_tasks_stay_apart():
    frame = pd.concat(
        [
            scores({"a": {"xgboost": 0.9, "ridge": 0.8}}),
            scores({"a": {"xgboost": 0.6, "ridge": 0.7}}, metric="accuracy"),
            scores({"b": {"tree": 0.5}}, "regression", "explained_variance"),
        ]
    )
    assert table(frame, "overall")[0][0] == "xgboost"
    assert table(frame, "overall", metrics=("accuracy",))[0][0] == "ridge"
    assert table(frame, "overall", "regression", metrics=("accuracy",)) == [("tree", "none", 1, 0, 0)]
