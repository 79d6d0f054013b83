"""The formula that the user takes away: the one that the test rows scored, or else one fitted on all rows."""

from glassgap.analysis.formula.section import describe_formula
from glassgap.analysis.verdict.comparison import Comparison
from glassgap.catalog.shaped import READABLE
from glassgap.formula.formula import Formula
from glassgap.protocol.plan import Plan
from glassgap.protocol.work import Record
from glassgap.report.compare.readable import readable_in_words
from glassgap.results.readable import FittedOn, Readable


def take_away(
    plan: Plan, comparison: Comparison, refit: Record | None
) -> tuple[Formula | None, Readable | None]:
    scored = comparison.contenders.get(READABLE)
    values = refit.values if refit else scored[0].details if scored else {}
    formula = Formula.from_json(values["formula"]) if "formula" in values else None
    if not formula or not scored:
        return formula, None
    found, changes = describe_formula(comparison, formula, values.get("teacher"), fitted_on(plan))
    return formula, readable_in_words(found, changes, comparison.contenders)


def fitted_on(plan: Plan) -> FittedOn:
    if plan.outer.kind != "test_column":
        return "all_rows"
    return "development_rows" if plan.kept_split else "development_and_test_rows"
