"""A run that the first release stored keeps that release's defaults, and is told where today's differ."""

from collections.abc import Callable
from dataclasses import replace

from glassgap.analysis.verdict.comparison import Comparison
from glassgap.core.errors import InputError
from glassgap.execution.store import Store
from glassgap.execution.versions import other_versions, versions
from glassgap.protocol.options import FirstReleaseOptions, Options
from glassgap.protocol.plan import Plan, plan_table
from glassgap.report import resumed as told
from glassgap.tables.dataset import Dataset
from glassgap.tables.options import ReadOptions
from glassgap.tables.typing.order import NO_ORDER


def plan_as_stored(
    dataset: Dataset,
    make_plan: Callable[[Dataset], Plan],
    stored: set[str] | None,
    reading: ReadOptions,
    load: Callable[[ReadOptions], Dataset],
) -> Plan:
    """Today's plan, unless `stored` holds the hashes of the tables in a run of the first release."""
    if stored is None:
        return make_plan(dataset)
    kept = []
    if any(getattr(dtype, "ordered", False) for dtype in dataset.features.dtypes) and not reading.order:
        reading = replace(reading, order=(NO_ORDER,))
        dataset = replace(load(reading), name=dataset.name)
        kept.append(told.KEPT_UNORDERED)
    plan = make_plan(replace(dataset, ties_copies=False))
    usual = dataset.task.positive(dataset.classes)
    if plan.dataset.fingerprint not in stored and usual and reading.positive is None:
        flipped = load(replace(reading, positive=dataset.classes[0]))
        other = make_plan(replace(flipped, name=dataset.name, ties_copies=False))
        if other.dataset.fingerprint in stored:
            plan = other
            kept.append(told.kept_positive(dataset.classes[0], usual))
    if _splits_differ(plan):
        kept.append(told.KEPT_SPLITS)
    options: Options = FirstReleaseOptions(**vars(plan.options))
    then = plan_table(plan.dataset, options, plan.keeps_predictions)
    if then.preset.models != plan.preset.models:
        kept.append(told.KEPT_PRESET)
    plan = replace(then, rows_available=plan.rows_available)
    if plan.kept_split:
        options = replace(options, refit=True)
        kept.append(told.KEPT_REFIT)
    options = replace(options, margin=plan.metric.margin if options.margin is None else options.margin)
    outer = replace(plan.outer, warnings=[*kept, *plan.outer.warnings])
    return replace(plan, options=options, outer=outer)


def _splits_differ(plan: Plan) -> bool:
    def hashes(plan: Plan) -> list[str]:
        return [split.hash for round_ in plan.rounds for split in (*round_.tuning, *round_.scoring)]

    try:
        return hashes(plan_table(replace(plan.dataset, ties_copies=True), plan.options)) != hashes(plan)
    except InputError:
        return True


def margin_notice(comparison: Comparison, asked: Options) -> list[str]:
    """Where a stored run keeps a margin that today's rule would lower."""
    if comparison.contest.given_margin == asked.margin:
        return []
    today = Comparison(replace(comparison.contest, given_margin=asked.margin), comparison.competitors).margin
    return [] if today == comparison.margin else [told.kept_margin(comparison.margin, today)]


def mixed_versions(store: Store) -> list[str]:
    others = other_versions(store)
    return [told.mixed_versions(others, versions())] if others else []
