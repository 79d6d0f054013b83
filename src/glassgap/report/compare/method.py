"""What a run did, in words: its splits, its tuning and every approximation."""

from collections.abc import Iterator

from glassgap.analysis.verdict.comparison import Comparison
from glassgap.analysis.verdict.evidence import Evidence
from glassgap.catalog.blocks import BLOCKS
from glassgap.catalog.model import Model
from glassgap.catalog.preprocessing import FEWEST_FLAGGED, split_columns
from glassgap.catalog.teacher import TEACHER
from glassgap.core.wording import counted
from glassgap.formula.budgets import BUDGETS
from glassgap.protocol.candidates import Pair
from glassgap.protocol.competitors import Competitor
from glassgap.protocol.plan import Plan
from glassgap.results.standings import Protocol
from glassgap.tables.dataset import Dataset


def protocol_section(plan: Plan, comparison: Comparison) -> Protocol:
    sentences, evidence = [sentence for topic in account(plan) for sentence in topic], comparison.evidence
    if evidence.fold_weights.min() < evidence.fold_weights.max():
        sentences.append("In every mean, a fold counts by the rows, or the weight, that it tests.")
    if plan.options.margin is None and comparison.margin != (usual := plan.metric.margin):
        sentences.append(
            f"The margin is a tenth of the better side's lead over guessing, not the usual {usual:g}."
        )
    return Protocol(
        preset=plan.preset.name,
        nested=plan.preset.nested,
        optimistic=not plan.preset.nested,
        design=plan.outer.kind,
        folds=plan.outer.folds,
        repeats=plan.outer.repeats,
        statements=[*sentences, f"Intervals: {interval_method(evidence)}."],
    )


def interval_method(evidence: Evidence) -> str:
    roles = evidence.contest.dataset.roles
    kind = "groups" if roles.group else "consecutive rows" if roles.time else "rows"
    if evidence.single:
        return f"Jackknife over {evidence.blocks} blocks of the test {kind}, for the models as fitted"
    if evidence.blocks:
        return f"Corrected t over the outer folds, with a jackknife of their test {kind}"
    return "Nadeau–Bengio corrected t over the outer folds"


def account(plan: Plan) -> list[list[str]]:
    """The sentences on each topic. Every plan has the same topics, in the same order."""
    return [
        list(topic(plan))
        for topic in (
            _row_sentences,
            _split_sentences,
            _tuning_sentences,
            _preparation_sentences,
            _approximation_sentences,
        )
    ]


def _row_sentences(plan: Plan) -> Iterator[str]:
    dataset = plan.dataset
    if plan.rows_available > len(dataset):
        yield f"The run used a random sample of {len(dataset):,} of the table's {plan.rows_available:,} rows."
    if dataset.roles.weight:
        yield f"Rows count by their weight in {dataset.roles.weight!r}, in the fits and in every score."


def _split_sentences(plan: Plan) -> Iterator[str]:
    outer, roles, first = plan.outer, plan.dataset.roles, plan.outer.splits[0]
    if outer.kind == "test_column":
        yield (
            f"Models were trained on the {len(first.train):,} development rows of {roles.test_column!r} "
            f"and scored once, on its {len(first.test):,} test rows."
        )
    elif roles.time:
        tested = sum(len(split.test) for split in outer.splits)
        yield (
            f"Models were scored on {counted(outer.folds, 'consecutive period')} of {roles.time!r}, holding "
            f"{tested:,} rows. For each period they were trained only on earlier rows."
        )
    else:
        kind = "stratified " if plan.dataset.classes else ""
        again = f", repeated {outer.repeats} times" if outer.repeats > 1 else ""
        yield f"Every model was scored on the same {kind}{outer.folds}-fold cross-validation{again}."
    if outer.added:
        yield f"The run added {counted(outer.added, 'repeat')} while an outcome was still open."
    if roles.group:
        yield f"No group of {roles.group!r} is on both sides of any split, inner or outer."
    if plan.outer.kind == "grouped" and plan.outer.folds == plan.design.unit_count:
        yield "Each fold leaves out one group, and tests on it the models of the others."
    if roles.group and roles.time:
        yield "A group with rows before and after a cut in time gave up the rows on one side of that split."
    if "repeats" in plan.dataset.by_row and plan.design.ties_copies:
        how = (
            ", by joining their groups"
            if roles.group
            else ", leaving some out at a cut in time"
            if roles.time
            else ""
        )
        yield f"Rows that repeat in full were kept on one side of each split that the run made{how}."


def _tuning_sentences(plan: Plan) -> Iterator[str]:
    tuned = [pair for pair in plan.candidates if plan.needs_tuning(pair)]
    if not tuned:
        yield "No setting was tuned."
        return
    how = _inner_splits_in_words(plan)
    how += ", in time order," if plan.dataset.roles.time else ""
    most = max(len(plan.candidates[pair]) for pair in tuned)
    if plan.preset.nested:
        yield (
            f"Settings and each side's champion were chosen by {how} inside each training part. The test "
            f"rows only scored. Each model tried up to {counted(most, 'setting')}, known good ones first."
        )
    else:
        yield (
            f"Each model tried up to {counted(most, 'distinct random setting')}, judged by {how} of the "
            "table. Champions were chosen by their final scores. Both choices saw the scoring rows, so the "
            "scores are optimistic."
        )
    models = [pair.model for pair in plan.candidates]
    if any(model.stops_early for model in models) and plan.preset.nested:
        yield "Boosting rounds came from early stopping on the inner splits, and the model was then refitted."
    defaults = [pair.name for pair in plan.pairs if pair.side_default and pair not in plan.skipped]
    if defaults and plan.preset.nested:
        needs = [f"{margin / 2:g}"] if (margin := plan.metric.margin) else []
        needs += ["more than the inner rows' noise"] * plan.preset.measures_noise
        by = f" by {' and by '.join(needs)}" if needs else ""
        yield f"To be champion, a rival had to beat its side's default ({', '.join(defaults)}){by}."
    if (
        any(model.judged_alone and model.side == "shaped" for model in models)
        and plan.preset.tuning_effort != plan.preset.effort
    ):
        yield "The readable model competed for champion with a lighter search than the one that was scored."
    if TEACHER in models and plan.preset.tuning_effort != plan.preset.effort:
        yield "On the inner splits, the teacher had fewer members than the one that was scored."


def _inner_splits_in_words(plan: Plan) -> str:
    first = plan.rounds[0]
    used, made = len(first.tuning), plan.preset.inner_folds(len(first.scoring[0].train))
    if plan.preset.enough_validation and used < made:
        return f"{used} of {made} cross-validation folds"
    return f"{used}-fold cross-validation" if used > 1 else "one 80/20 split"


def _preparation_sentences(plan: Plan) -> Iterator[str]:
    recipe, features = plan.settings.recipe, plan.dataset.features
    flags = f", with a flag if {FEWEST_FLAGGED} or more" if recipe.flags_missing else ""
    yield (
        f"On training rows alone, missing numbers were filled with the median{flags}, levels were one-hot "
        "encoded, and columns were standardised."
        + (
            " Boosted trees and the shaped models saw the columns as they are."
            if recipe.allows_native
            else ""
        )
    )
    if categorical := split_columns(features)[1]:
        many = [name for name in categorical if len(features[name].cat.categories) > recipe.most_levels]
        if recipe.fewest_rows > 1:
            yield f"Levels with under {recipe.fewest_rows} training rows were pooled; unseen ones join them."
        if many:
            names = ", ".join(map(repr, many))
            kept = f"the {recipe.most_levels} commonest levels were kept apart in {names}."
            if any(map(plan.settings.gives_level_means, plan.candidates)):
                yield f"For the plain models, only {kept}"
                boxes = "The black boxes"
                if any(pair.model is TEACHER for pair in plan.candidates):
                    boxes = "The teacher pooled rare levels too. The other black boxes"
                yield (
                    f"{boxes} saw each level's count and shrunken mean outcome instead, and those "
                    "of up to two interacting pairs of columns. A training row's values came from other "
                    "training rows alone."
                )
            else:
                yield f"Only {kept}"
    if (source := plan.options.extract_from) in BLOCKS and all(plan.widths.values()):
        yield f"Extractors saw only the {source} columns. The others went to the model beside the components."
    if source == "each" and all(plan.widths.values()):
        yield (
            "Numeric and categorical columns were extracted apart. A pair is named for the numeric columns' "
            "extractor, and tuning chose the other."
        )
    if monotone := plan.options.monotone:
        held = ", ".join(f"{name!r} {'rising' if sign > 0 else 'falling'}" for name, sign in monotone.items())
        yield f"Only models that were held to these directions could be champions, or join the blend: {held}."
    if special := plan.options.special:
        codes = "; ".join(f"{', '.join(codes)} in {name!r}" for name, codes in special.items())
        yield f"Special codes lie outside their column's range and direction in the formula: {codes}."
    if require := plan.settings.require:
        yield f"The formula had to hold {', '.join(map(repr, require))}, whatever the data said of them."


def _approximation_sentences(plan: Plan) -> Iterator[str]:
    rows = _most_training_rows(plan)
    limit, landmarks = plan.preset.tuning_rows(len(plan.dataset)), plan.settings.landmarks
    if limit and any(limit in (len(split.train), len(split.test)) for split in plan.rounds[-1].tuning):
        yield f"Tuning used samples of at most {limit:,} rows for fitting, and as many for validating."
    by_landmarks = any(pair.extractor and pair.extractor.pairwise for pair in plan.candidates)
    if landmarks and rows > landmarks and by_landmarks:
        yield (
            f"Kernel and manifold extractors were fitted on {landmarks:,} landmark rows and extended to the "
            "rest (the Nyström method)."
        )
    sampled: dict[int, list[str]] = {}
    for pair in plan.candidates:
        if (most := _row_limit(plan, pair)) and most < rows:
            own = pair.budget_name in plan.settings.fit_rows or pair.model is TEACHER
            sampled.setdefault(most, []).append(pair.name if own else f"the {pair.side} side")
    for most, names in sorted(sampled.items()):
        yield f"Fitted on a sample of {most:,} training rows: {', '.join(dict.fromkeys(names))}."
    halved = [
        plan.tuning_settings.row_limit(pair) != plan.settings.row_limit(pair) for pair in plan.candidates
    ]
    if any(halved):
        yield "Where such a sample is under half of the table, tuning used half of the sample."
    if by_landmarks and (fewer := plan.preset.tuning_landmarks) and rows > fewer:
        yield f"Kernel and manifold extractors were tuned on at most {fewer:,} landmark rows."


def _row_limit(plan: Plan, pair: Pair) -> int | None:
    """The most rows in one of the pair's fits. The teacher takes its own sample."""
    return (
        BUDGETS[plan.settings.effort].sample_rows if pair.model is TEACHER else plan.settings.row_limit(pair)
    )


def _most_training_rows(plan: Plan) -> int:
    return max(len(split.train) for split in plan.outer.splits)


def weight_notes(dataset: Dataset, model: Model) -> Iterator[str]:
    if dataset.roles.weight and not model.takes_weights:
        yield "It cannot take weights, so it was fitted without them. Its scores are weighted."
    if dataset.roles.exposure and not model.takes_weights:
        yield "It cannot take weights, so its fit to the rates counted short exposures as much as long."


def model_notes(plan: Plan, competitor: Competitor) -> list[str]:
    pair = competitor.pair
    notes: list[str] = []
    if not pair or not competitor.folds or competitor.blends:
        return notes
    if not competitor.may_lead:
        notes.append(
            "It cannot be held to the stated directions, so it is neither a champion nor in the blend."
        )
    if competitor.side == "shaped" and not competitor.has_form:
        notes.append(f"It does not keep to --form {plan.options.form}, so it cannot be a champion.")
    notes += weight_notes(plan.dataset, pair.model)
    if plan.dataset.roles.weight and pair.extractor:
        notes.append("Extractors are fitted without weights.")
    if (most := _row_limit(plan, pair)) and most < _most_training_rows(plan):
        notes.append(f"Fitted on a sample of {most:,} training rows.")
    if unfitted := [
        record.values["unfitted"] for record in competitor.records if "unfitted" in record.values
    ]:
        count = sum(item["count"] for item in unfitted)
        notes.append(
            f"{counted(count, 'tuning fit')} failed, so those settings were left out: {unfitted[0]['reason']}"
        )
    return notes
