from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from small_runs import plan_of, run_plan, sections_of, small_dataset

from glassgap.analysis.verdict.comparison import Comparison, compare_models
from glassgap.analysis.verdict.evidence import Evidence, ScoreSeries
from glassgap.analysis.verdict.outcomes import outcome_of, rows_needed
from glassgap.protocol.competitors import Competitor, Fold, competitors_of
from glassgap.report.compare.sentences import sentence
from glassgap.results.standings import Gap


@pytest.mark.parametrize(
    ("interval", "outcome"),
    [
        ((0.05, 0.021, 0.079), "black_box_better"),
        ((0.05, 0.02, 0.08), "inconclusive"),
        ((0.0, -0.02, 0.02), "inconclusive"),
        ((0.01, 0.001, 0.019), "glass_box_enough"),
        ((-0.05, -0.09, -0.01), "glass_box_enough"),
    ],
)
def test_the_outcome_follows_the_interval_and_the_margin(interval, outcome):
    assert outcome_of(*interval[1:], 0.02) == outcome


def test_an_inconclusive_verdict_says_how_many_rows_would_settle_it():
    def said(gap):
        needed = rows_needed(gap, 0.06, 0.02, 1000)
        judged = Gap(
            gap=gap, low=gap - 0.06, high=gap + 0.06, outcome="inconclusive", margin=0.02, rows_needed=needed
        )
        return needed, sentence(judged, "glass", "R²")

    needed, text = said(0.05)
    assert needed == pytest.approx(1000 * (0.06 / 0.03) ** 2, abs=100)
    assert f"About {needed:,} rows" in text
    assert "would take more than" in said(0.02)[1]


def test_fiellers_interval_holds_the_ratios_that_the_t_test_accepts():
    evidence, rng = Evidence(plan_of(small_dataset(rows=5000)).contest), np.random.default_rng(0)
    folds = (rng.normal(0.06, 0.01, 5), rng.normal(0.1, 0.01, 5))
    top, bottom = (ScoreSeries(scores.mean(), scores, rng.normal(0, 0.001, 100)) for scores in folds)
    low, high = evidence.ratio_interval(top, bottom)
    assert evidence.interval(top - bottom.times(low))[0] == pytest.approx(0, abs=1e-9)
    assert evidence.interval(top - bottom.times(high))[1] == pytest.approx(0, abs=1e-9)


def test_on_one_split_the_interval_matches_the_standard_error_of_a_mean():
    plan = plan_of(
        small_dataset("regression", 4000, test_column=np.arange(4000) >= 1000), metric="mae", margin=1
    )
    y = plan.dataset.target[1000:]
    errors = np.random.default_rng(0).exponential(size=3000)
    low, high = Evidence(plan.contest).interval(Evidence(plan.contest).series([errors.mean()], [y + errors]))
    assert (high - low) / 2 == pytest.approx(1.96 * stats.sem(errors), rel=0.25)


def test_on_one_split_rows_of_a_group_do_not_count_as_independent():
    by_row = {"test_column": np.arange(4000) >= 1000, "group": np.arange(4000) // 100}
    plan = plan_of(small_dataset("regression", 4000, **by_row), metric="mae", margin=1)
    of_groups = np.random.default_rng(0).exponential(size=30)
    series = Evidence(plan.contest).series(
        [of_groups.mean()], [plan.dataset.target[1000:] + of_groups.repeat(100)]
    )
    assert Evidence(plan.contest).interval(series) == pytest.approx(
        stats.t.interval(0.95, 29, of_groups.mean(), stats.sem(of_groups))
    )


def test_many_tiny_groups_lend_no_degrees_of_freedom_to_three_large_ones():
    groups = np.r_[np.arange(1000) // 100, 10 + np.arange(3000) // 1000, 13 + np.arange(97)]
    dataset = small_dataset("regression", 4097, test_column=groups >= 10, group=groups)
    evidence = Evidence(plan_of(dataset, metric="mae", margin=1).contest)
    errors = np.random.default_rng(0).exponential(size=110)[groups[1000:]]
    series = evidence.series([errors.mean()], [dataset.target[1000:] + errors])
    assert 3 < (evidence.interval(series)[1] - series.value) / np.sqrt(series.row_variances[0]) < 4.3


def mean_error_interval(plan, errors):
    """The interval of a model whose absolute error on each row is known."""
    splits, evidence = plan.outer.splits, Evidence(plan.contest)
    predictions = [plan.dataset.target[split.test] + errors[split.test] for split in splits]
    return evidence.interval(evidence.series([errors[split.test].mean() for split in splits], predictions))


def test_folds_that_agree_by_luck_do_not_narrow_the_interval():
    plan = plan_of(small_dataset("regression", 4000), metric="mae", margin=1)
    errors = np.random.default_rng(0).uniform(1, 2, 4000)
    for split in plan.outer.splits:
        errors[split.test] += 1.5 - errors[split.test].mean()
    low, high = mean_error_interval(plan, errors)
    assert (high - low) / 2 == pytest.approx(1.98 * np.sqrt(1 + 0.35 * 5 / 4) * stats.sem(errors), rel=0.2)


def test_a_gaps_interval_leans_away_from_zero_whichever_model_is_named_first():
    evidence = Evidence(plan_of(small_dataset(rows=5000)).contest)
    lead = ScoreSeries(0.02, np.full(5, 0.02), np.random.default_rng(0).normal(0, 0.002, 100))
    (low, high), (even_low, even_high) = evidence.gap_interval(lead), evidence.interval(lead)
    assert even_low < low < lead.value < even_high < high
    assert high - low == pytest.approx(even_high - even_low)
    assert evidence.gap_interval(lead.times(-1)) == pytest.approx((-high, -low))


def test_uneven_groups_have_the_degrees_of_freedom_of_their_squared_sizes():
    sizes = np.repeat([200, 20], [10, 50])
    groups = np.r_[np.arange(1000) // 100, 10 + np.repeat(np.arange(60), sizes)]
    dataset = small_dataset("regression", 4000, test_column=groups >= 10, group=groups)
    evidence = Evidence(plan_of(dataset, metric="mae", margin=1).contest)
    errors = np.random.default_rng(0).exponential(size=70)[groups[1000:]]
    series = evidence.series([errors.mean()], [dataset.target[1000:] + errors])
    critical = (evidence.interval(series)[1] - series.value) / np.sqrt(series.row_variances[0])
    assert critical == pytest.approx(stats.t.ppf(0.975, 10), abs=0.01)


def test_folds_that_differ_more_than_their_rows_explain_widen_it():
    plan = plan_of(small_dataset("regression", 4000), metric="mae", margin=1)
    errors = np.zeros(4000)
    for number, split in enumerate(plan.outer.splits):
        errors[split.test] = number
    low, high = mean_error_interval(plan, errors)
    assert (high - low) / 2 == pytest.approx(stats.t.ppf(0.975, 4) * np.sqrt(2.5 / 5))


@pytest.mark.parametrize(
    "by_row", [{"time": np.arange(400.0)}, {"group": np.arange(400) // 40}], ids=["periods", "few groups"]
)
def test_where_a_jackknife_would_mislead_only_the_folds_are_used(by_row):
    assert not Evidence(plan_of(small_dataset(rows=400, **by_row)).contest).blocks


def made_up(plan, scores, *others):
    """Competitors from {name: [(inner score, outer score) for each fold]}; None is a failure."""
    competitors = []
    for entry in competitors_of(plan, {}):
        found = scores[entry.name]
        folds = [Fold(entry.name, {plan.metric.name: outer}, None, inner) for inner, outer in found or ()]
        ended = {"status": "done", "reason": None} if found else {"reason": "it broke"}
        competitors.append(replace(entry, folds=folds, **ended))
    contest = replace(plan.contest, keeps_predictions=False)
    return sections_of(plan, Comparison(contest, [*competitors, *others]))


def test_a_side_scores_its_inner_champions_and_the_gap_has_the_corrected_t_interval():
    plan = plan_of(small_dataset(rows=300), models="ridge,tree,xgboost", extractors="none", folds=3)
    sections = made_up(
        plan,
        {
            "ridge": [(0.9, 0.50), (0.1, 0.99), (0.9, 0.52)],
            "tree": [(0.1, 0.99), (0.9, 0.54), (0.1, 0.99)],
            "xgboost": [(0.5, 0.60), (0.5, 0.66), (0.5, 0.60)],
        },
    )
    assert sections["sides"]["glass"]["champions"] == {"ridge": 2, "tree": 1}
    assert sections["sides"]["glass"]["score"] == pytest.approx(0.52)
    reach = stats.t.ppf(0.975, 2) * np.sqrt((1 / 3 + 1 / 2) * 0.02**2)
    verdict = sections["verdict"]
    assert (verdict["gap"], verdict["low"], verdict["high"]) == pytest.approx((0.1, 0.1 - reach, 0.1 + reach))


def test_only_a_clearly_better_rival_displaces_the_readable_formula():
    plan = plan_of(small_dataset(), models="ridge,readable", extractors="none", folds=2)
    scores = {"ridge": [(0.505, 0.5), (0.515, 0.5)], "readable": [(0.5, 0.5)] * 2}
    assert made_up(plan, scores)["sides"]["glass"]["fold_champions"] == ["readable", "ridge"]


def test_a_lower_loss_is_a_positive_gap():
    plan = plan_of(small_dataset(), models="ridge,xgboost", extractors="none", folds=2, metric="brier")
    sections = made_up(plan, {"ridge": [(0.2, 0.2)] * 2, "xgboost": [(0.1, 0.1)] * 2})
    assert (sections["verdict"]["gap"], sections["verdict"]["outcome"]) == (0.1, "black_box_better")
    assert sections["models"][0]["model"] == "xgboost"


@pytest.mark.parametrize("forest", [[(0.5, 0.5)] * 2, None], ids=["another finished", "none finished"])
def test_failed_boosting_never_gives_glass_box_enough(forest):
    plan = plan_of(small_dataset(), models="ridge,xgboost,extra_trees", extractors="none", folds=2)
    verdict = made_up(plan, {"ridge": [(0.7, 0.7)] * 2, "xgboost": None, "extra_trees": forest})["verdict"]
    assert verdict["outcome"] == "inconclusive"
    assert verdict["withheld"] in verdict["sentence"]


LOW, HIGH = [(0.5, 0.5)] * 2, [(0.7, 0.7)] * 2


def contest(**scores):
    return made_up(plan_of(small_dataset(), models=list(scores), extractors="none", folds=2), scores)


def test_a_side_that_lost_its_strong_member_cannot_lose():
    sections = contest(ridge=LOW, readable=None, xgboost=HIGH)
    verdict, gaps = sections["verdict"], sections["gaps"]
    assert verdict["outcome"] == "inconclusive"
    assert verdict["sentence"].startswith("No verdict. The glass side may be too weak")
    assert "readable did not finish (it broke)" in sections["warnings"][0]
    assert gaps["plain"]["outcome"] == "black_box_better"
    assert contest(ridge=None, tree=LOW, xgboost=HIGH)["gaps"]["plain"]["withheld"]
    assert contest(tree=HIGH, kernel_svm=None, extra_trees=LOW)["verdict"]["withheld"]


def test_a_side_that_lost_its_strong_member_can_still_win_and_a_minor_loss_changes_nothing():
    sections = contest(ridge=HIGH, readable=None, xgboost=LOW)
    assert sections["verdict"]["outcome"] == "glass_box_enough"
    assert "readable did not finish" in sections["warnings"][0]
    assert contest(ridge=LOW, qda=None, xgboost=HIGH)["verdict"]["outcome"] == "black_box_better"


def test_the_default_margin_is_at_most_a_tenth_of_the_skill_on_the_inner_rows():
    assert contest(ridge=LOW, xgboost=HIGH)["verdict"]["margin"] == 0.02
    scores = {"ridge": [(0.01, 0.14)] * 2, "tree": [(0.0, 0.0)] * 2, "xgboost": [(0.05, 0.15)] * 2}
    plan = plan_of(small_dataset("regression", 4000), models=list(scores), extractors="none", folds=2)
    verdict = made_up(plan, scores)["verdict"]
    assert (verdict["margin"], verdict["outcome"]) == (0.005, "black_box_better")
    plan = plan_of(plan.dataset, models=list(scores), extractors="none", folds=2, margin=0.02)
    assert made_up(plan, scores)["verdict"]["outcome"] == "glass_box_enough"


def test_a_large_fold_counts_for_more_than_a_small_one():
    groups = np.maximum(np.arange(300) - 99, 0)
    plan = plan_of(small_dataset(rows=300, group=groups), models="ridge", extractors="none", folds=2)
    sizes = [len(split.test) for split in plan.outer.splits]
    score = made_up(plan, {"ridge": [(0.5, 0.2), (0.5, 0.8)]})["sides"]["glass"]["score"]
    assert score == pytest.approx(np.average([0.2, 0.8], weights=sizes))
    assert abs(score - 0.5) > 0.05


def test_only_quick_gives_a_provisional_outcome():
    for preset in ("quick", "standard"):
        plan = plan_of(
            small_dataset(), models="ridge,xgboost", extractors="none", folds=2, repeats=1, preset=preset
        )
        sections = made_up(plan, {"ridge": LOW, "xgboost": HIGH})
        for gap in (sections["verdict"], sections["gaps"]["plain"]):
            assert gap["provisional"] == ("provisional" in gap["sentence"]) == (preset == "quick")


def test_an_outsider_that_is_judged_alone_gets_its_own_gap_and_stays_off_the_leaderboard():
    plan = plan_of(small_dataset(), models="ridge,xgboost", extractors="none", folds=2)
    own = Competitor("own", None, [Fold("own", {"somers_d": 0.6}, None) for _ in range(2)], judged_alone=True)
    sections = made_up(plan, {"ridge": LOW, "xgboost": HIGH}, own)
    assert sections["gaps"]["own"]["gap"] == pytest.approx(0.1)
    assert sections["verdict"]["gap"] == pytest.approx(0.2)
    assert [row["model"] for row in sections["models"]] == ["xgboost", "ridge"]


def test_there_is_no_verdict_where_only_one_side_was_asked_for():
    plan = plan_of(small_dataset(), models="ridge", extractors="none", folds=2)
    sections = made_up(plan, {"ridge": [(0.7, 0.7)] * 2})
    assert (sections["verdict"], list(sections["sides"])) == (None, ["plain", "glass"])


def test_the_blend_leans_on_the_better_member_and_is_their_weighted_average():
    comparison = run_plan(
        plan_of(small_dataset("regression", 400), models="xgboost,kernel_svm,blend", folds=2)
    )
    boosted, svm, blend = (other.folds[0] for other in comparison.competitors)
    weights = blend.params
    assert sum(weights.values()) == pytest.approx(1, abs=0.002)
    assert (weights["xgboost"] > weights["kernel_svm"]) == (boosted.inner_score > svm.inner_score)
    mixed = weights["xgboost"] * boosted.prediction + weights["kernel_svm"] * svm.prediction
    np.testing.assert_allclose(blend.prediction, mixed, atol=0.05)
    # Without these, any member that led it by luck would displace it.
    assert list(map(len, blend.inner_predictions)) == list(map(len, svm.inner_predictions))


def test_of_two_members_that_err_alike_the_blend_leans_on_the_one_with_more_votes():
    plan = plan_of(small_dataset("regression", 400), models="kernel_svm,teacher,blend", folds=2)
    svm, teacher, entry = run_plan(plan).competitors
    blended = compare_models(plan.contest, [svm, replace(teacher, folds=svm.folds), entry]).competitors[-1]
    assert blended.folds[0].params == pytest.approx({"kernel_svm": 1 / 13, "teacher": 12 / 13}, abs=0.001)


def test_a_weight_counts_as_that_many_copies_of_a_row():
    dataset, copies = small_dataset(rows=300), np.arange(300) % 3 + 1
    by_row = {"test_column": np.arange(300) >= 200}
    weighted = replace(
        small_dataset(rows=300, weight=copies.astype(float), **by_row), features=dataset.features[["a", "b"]]
    )
    copied = replace(small_dataset(rows=300, **by_row), features=dataset.features[["a", "b"]]).take(
        np.arange(300).repeat(copies)
    )
    first, second = (
        run_plan(plan_of(table, models="linear")).competitors[0].folds[0] for table in (weighted, copied)
    )
    assert first.metrics == pytest.approx(second.metrics, abs=1e-5)
