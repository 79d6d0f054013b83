"""A formula's text to its terms. formulaic expands the operators, and sees only stand-ins for the factors."""

from collections.abc import Sequence
from dataclasses import dataclass

from glassgap.core.errors import InputError
from glassgap.core.wording import shortened
from glassgap.formula.baseline.expressions import Factor, Token, factor_of, spelled, tokens_of

# A product of factors. The intercept has none.
Term = tuple[Factor, ...]

_OPERATORS = ("+", "-", "*", ":", "/", "(", ")", "**", "^", "%in%")
_EXAMPLE = "Write it as in 'age + log(crp) + sex:smoker', with `backticks` round an awkward name."


@dataclass(frozen=True)
class Written:
    """`text` is the right-hand side as the user wrote it, and `target` the left, if there was one."""

    target: str | None
    text: str
    terms: tuple[Term, ...]

    @property
    def factors(self) -> list[Factor]:
        return list(dict.fromkeys(factor for term in self.terms for factor in term))

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for factor in self.factors for name in factor.columns))

    def extended(self, additions: Sequence[Term]) -> "Written":
        text = " + ".join([self.text, *map(term_text, additions)])
        # In the order of formulaic, so that the text read again gives the same coefficients.
        return Written(self.target, text, tuple(sorted([*self.terms, *additions], key=len)))


def term_text(term: Term) -> str:
    return ":".join(factor.text for factor in term)


def read_formula(formula: str, features: Sequence[str]) -> Written:
    """Checks the syntax and the functions, and evaluates nothing. A full stop stands for all `features`."""
    from formulaic import Formula
    from formulaic.errors import FormulaicError

    target, text = _sides(formula)
    names: dict[Factor, str] = {}

    def stand_in(source: str) -> str:
        return names.setdefault(factor_of(source), f"f{len(names)}")

    pieces: list[str] = []
    for token in _outer_tokens(text):
        if token.kind in ("name", "quoted", "call"):
            pieces.append(stand_in(text[token.start : token.end]))
        elif token.value == ".":
            pieces += ["(", " + ".join(stand_in(spelled(name)) for name in features), ")"]
        else:
            _check_operator(token, pieces, text)
            pieces.append(token.value)
    try:
        expanded = list(Formula(" ".join(pieces)))
    except (FormulaicError, RecursionError) as error:
        raise InputError(f"--baseline cannot read {shortened(text)!r}. {_EXAMPLE}") from error
    factors = {name: factor for factor, name in names.items()}
    terms = tuple(
        tuple(factors[own.expr] for own in term.factors if own.expr in factors) for term in expanded
    )
    if not text or not terms:
        raise InputError(f"--baseline has no terms. {_EXAMPLE}")
    return Written(target, text, terms)


def _sides(formula: str) -> tuple[str | None, str]:
    tokens = list(tokens_of(formula))
    at = next((k for k, token in enumerate(tokens) if (token.kind, token.value) == ("sign", "~")), None)
    if at is None:
        return None, formula.strip()
    left = tokens[0].value if at == 1 else formula[: tokens[at].start].strip()
    return left or None, formula[tokens[at].end :].strip()


def _outer_tokens(text: str) -> list[Token]:
    """The tokens, with each call as one that runs to its closing bracket."""
    outer: list[Token] = []
    depth = 0
    for token in tokens_of(text):
        if depth:
            outer[-1] = Token("call", outer[-1].value, outer[-1].start, token.end)
            depth += token.depth
        else:
            outer.append(token)
            depth = int(token.kind == "call")
    return outer


def _check_operator(token: Token, before: list[str], text: str) -> None:
    is_power = before[-1:] in (["**"], ["^"])
    if is_power and before[-2:-1] != [")"]:
        # R would silently read dose^2 as dose.
        raise InputError("In --baseline, a column's power needs I(), as in I(dose**2).")
    numbers = ("1", "2", "3") if is_power else ("0", "1")
    if token.kind == "text" or token.value not in (*_OPERATORS, *numbers):
        raise InputError(f"--baseline cannot use {token.value!r} in {shortened(text)!r}. {_EXAMPLE}")
