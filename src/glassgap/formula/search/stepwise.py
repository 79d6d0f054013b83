"""Choose terms: grow past the budget, prune back, and let each term be replaced by a better one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from glassgap.core.types import Floats
from glassgap.formula.search.basis import Basis, Problem, Product
from glassgap.formula.search.scanner import Found, Scanner
from glassgap.formula.terms import Factor, FactorKind

_MIRRORS: dict[FactorKind, FactorKind] = {
    "above": "below",
    "below": "above",
    "greater": "at_most",
    "at_most": "greater",
}
_STEPS = {"greater", "at_most"}
_PAIR_PRICE = 2.0
# A product is credited with this share of its gain, so one factor wins wherever it does nearly as well.
_PAIR_CREDIT = 0.92
# A second step must differ from the first on this share of the rows that it marks.
_STEP_SPACING = 0.25


@dataclass(frozen=True)
class Breadth:
    """How hard to search.

    Attributes
    ----------
    rounds : int
        Rounds of growing, pruning and replacing. One is enough if it leaves terms to spare.
    partners : int
        How many columns, the most important first, may be multiplied with a factor.
    rescans : int
        How many pairs of parent and column are scored again at each step, the best last time first.
    """

    rounds: int
    partners: int
    rescans: int


class Search:
    """Minimises loss plus the terms' prices, so a term that does not earn its place is left out."""

    def __init__(
        self,
        problem: Problem,
        max_terms: int,
        price: float,
        importance: Mapping[str, float],
        breadth: Breadth,
    ) -> None:
        self.problem, self.max_terms, self.unit, self.breadth = problem, max_terms, price, breadth
        self.spare = max(2, max_terms // 4)
        self.basis = Basis(problem, max_terms + self.spare)
        self.scanner = Scanner(problem, price)
        views = self.scanner.views
        self.ranked = sorted(range(len(views)), key=lambda position: -importance[views[position].column])
        self.last_gains: dict[Product, Floats] = {}

    def run(self) -> list[Product]:
        best: list[Product] = []
        lowest = self._objective()
        for number in range(self.breadth.rounds):
            # Growing again from part of the best terms escapes choices that no single change improves.
            self._restore(best)
            self.prune(int(len(best) * (0.75 if number % 2 == 0 else 0.5)))
            self.last_gains.clear()
            self._grow()
            self._replace_each(widely=False)
            self.prune(self.max_terms)
            self._replace_each(widely=True)
            self.prune(self.max_terms)
            if (objective := self._objective()) < lowest:
                best, lowest = list(self.basis.terms), objective
            if len(best) < self.max_terms:
                break
        self._restore(best)
        return best

    def shrink(self, size: int) -> list[Product]:
        """Cut the current terms down to `size`, and adjust those that are left."""
        self.prune(size)
        self._replace_each(widely=False)
        return list(self.basis.terms)

    def price(self, term: Product) -> float:
        """One unit for the coefficient, more for each knot and level, and more for a second factor."""
        knots = sum(factor.kind in _MIRRORS for factor in term)
        levels = sum(max(0, len(factor.levels) - 1) for factor in term)
        return self.unit * (1 + knots + levels / 2 + _PAIR_PRICE * (len(term) - 1))

    def _worth(self, term: Product) -> float:
        return self.basis.gain(term) * _PAIR_CREDIT ** (len(term) - 1) - self.price(term)

    def _objective(self) -> float:
        self.basis.refit(steps=3)
        return self.basis.loss() + sum(map(self.price, self.basis.terms))

    def _restore(self, terms: list[Product]) -> None:
        for term in [term for term in self.basis.terms if term not in terms]:
            self.basis.remove(term)
        for term in [term for term in terms if term not in self.basis.terms]:
            self.basis.add(term)
        self.basis.refit(steps=3)

    def _grow(self) -> None:
        for _ in range(2 * (self.max_terms + self.spare)):
            if len(self.basis.terms) >= self.max_terms + self.spare:
                return
            found = self.scanner.scan(self.basis, self._promising())
            for item in found:
                self.last_gains[item.parent][item.view] = item.gain
            term, worth = self._confirm(found)
            if worth <= 0:
                return
            self._add(term)

    def _add(self, term: Product) -> None:
        self.basis.add(term)
        self.basis.refit()
        while wrong := self.basis.wrong_signed():
            self.basis.remove(wrong[0])

    def prune(self, size: int) -> None:
        while self.basis.terms:
            worth = self.basis.removal_costs() - [self.price(term) for term in self.basis.terms]
            if len(worth) <= size and worth.min() > 0:
                return
            self.basis.remove(self.basis.terms[int(worth.argmin())])
            self.basis.refit()

    def _replace_each(self, widely: bool) -> None:
        """Take each term out, and put back the best term that keeps one of its factors or columns."""
        for term in list(self.basis.terms):
            if term not in self.basis.terms:
                continue
            self.basis.remove(term)
            own = self._views_of(factor.column for factor in term)
            views = (
                list(dict.fromkeys(own + self._partners()[: self.breadth.partners // 2])) if widely else own
            )
            parents: list[Product] = [(), *((factor,) for factor in term)]
            wanted = dict.fromkeys(parents, views)
            rival, worth = self._confirm(self.scanner.scan(self.basis, wanted))
            if rival != term and worth > max(0, self._worth(term)) + 0.05 * self.unit:
                self._add(rival)
            else:
                self.basis.add(term)

    def _confirm(self, found: list[Found]) -> tuple[Product, float]:
        """Of the best few by the scan, the term whose exact gain most exceeds its price."""

        def promise(item: Found) -> float:
            if not item.parent:
                return item.gain
            return _PAIR_CREDIT * item.gain - self.price(item.parent) - (_PAIR_PRICE - 1) * self.unit

        best: tuple[Product, float] = ((), -np.inf)
        left = 6 if self.problem.family.per_class else 2
        for item in sorted(found, key=promise, reverse=True)[:20]:
            if item.gain <= 0 or not left:
                break
            term = self._tidy((*item.parent, *self.scanner.factors(item)))
            stepped = any(factor.kind in _STEPS for factor in term)
            if stepped and any(self._twin_steps(term, other) for other in self.basis.terms):
                continue
            worth = self._worth(term)
            # A scan that rounding error has misled does not use up a turn.
            left -= worth + self.price(term) > item.gain / 3
            best = max(best, (term, worth), key=lambda pair: pair[1])
        return best

    def _twin_steps(self, term: Product, other: Product) -> bool:
        """Whether two terms differ only in a step, and few training rows lie between the two thresholds."""
        differing = set(term) ^ set(other)
        if len(differing) != 2 or len(term) != len(other):
            return False
        first, second = differing
        if first.column != second.column or not {first.kind, second.kind} <= _STEPS:
            return False
        ordered = self.problem.rows.columns[first.column].ordered
        lower, upper = np.searchsorted(ordered, sorted([first.knot, second.knot]), side="right")
        return bool(0 < upper - lower < _STEP_SPACING * min(upper, len(ordered) - lower))

    @staticmethod
    def _tidy(term: Product) -> Product:
        """One spelling for each term."""
        if len(term) == 2 and term[0].column == term[1].column and term[0].kind == term[1].kind == "in":
            return (
                replace(term[0], levels=tuple(level for level in term[0].levels if level in term[1].levels)),
            )
        return tuple(sorted(term, key=lambda factor: (factor.column, factor.kind, factor.knot)))

    def _views_of(self, columns: Iterable[str]) -> list[int]:
        names = set(columns)
        return [position for position in self.ranked if self.scanner.views[position].column in names]

    def _partners(self) -> list[int]:
        return self.ranked[: self.breadth.partners]

    def _parents(self) -> list[Product]:
        """The factors in use and their mirror images, and plain factors of the leading columns."""
        factors = [factor for term in self.basis.terms for factor in term]
        factors += [mirror for factor in factors if (mirror := self._mirror(factor))]
        # These find an interaction between columns that have no effect alone.
        for view in (self.scanner.views[position] for position in self.ranked[: self.breadth.partners // 3]):
            column = self.problem.rows.columns[view.column]
            if view.kind == "linear":
                factors += [Factor(view.column, "linear"), Factor(view.column, "above", column.rule.fill)]
                factors += [Factor(view.column, "below", column.rule.fill)]
            elif view.kind == "in":
                factors += [Factor(view.column, "in", levels=(level,)) for level in (column.levels or ())[:3]]
        return [(factor,) for factor in dict.fromkeys(factors)]

    def _mirror(self, factor: Factor) -> Factor | None:
        if factor.kind == "in":
            levels = self.problem.rows.columns[factor.column].levels or ()
            return replace(factor, levels=tuple(level for level in levels if level not in factor.levels))
        return replace(factor, kind=_MIRRORS[factor.kind]) if factor.kind in _MIRRORS else None

    def _promising(self) -> dict[Product, list[int]]:
        """Pairs of parent and view that are new, or scored best when last tried, as in Fast MARS."""
        parents, count = [(), *self._parents()], len(self.scanner.views)
        for parent in parents:
            if parent not in self.last_gains:
                self.last_gains[parent] = np.full(count, -np.inf)
                self.last_gains[parent][self._partners() if parent else self.ranked] = np.inf
        gains = np.array([self.last_gains[parent] for parent in parents])
        # A term without a partner is the most readable, so the leading columns are always tried alone.
        gains[0, self._partners()] = np.inf
        chosen = np.argsort(-gains, axis=None, kind="stable")[
            : np.isposinf(gains).sum() + self.breadth.rescans
        ]
        wanted: dict[Product, list[int]] = {}
        for flat in chosen[gains.flat[chosen] > -np.inf].tolist():
            wanted.setdefault(parents[flat // count], []).append(flat % count)
        return wanted
