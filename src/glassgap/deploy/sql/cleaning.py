"""`Cleaning` in SQL, for columns that hold text or typed values. The engines share no regular expressions."""

from dataclasses import dataclass

from glassgap.core.wording import number_text
from glassgap.deploy.spellings import level_spellings
from glassgap.deploy.sql import text as sql
from glassgap.deploy.sql.dates import date_part
from glassgap.deploy.sql.text import DIGITS, Steps
from glassgap.tables.typing.cleaning import Cleaning

_BLANKS = " \t\n\v\f\r\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_NUMBER_TYPES = "('real', 'inte', 'doub', 'floa', 'deci', 'bigi')"
_LARGEST = "1e308"
# SQLite's parser refuses about 30 nested calls.
_NESTED_CALLS = 10
# What a database may have made a boolean of, when it loaded a file.
_BOOLEANS = {"true": ("true", "yes", "t", "y", "1"), "false": ("false", "no", "f", "n", "0")}


@dataclass(frozen=True)
class Cleaned:
    """`value` is NULL for a missing cell. `readable` is false for a cell that the reader would refuse."""

    value: str
    readable: str | None = None


@dataclass(frozen=True)
class RawColumn:
    """One column of the table, which is `cell` in the first step. Its values are named after `label`."""

    steps: Steps
    label: str
    cell: str
    rule: Cleaning

    def number(self) -> Cleaned:
        found, absent = self._number(), self._absent()
        usable = f"NOT ({absent}) AND abs({found}) < {_LARGEST}"
        infinite = f"ltrim({self._digits()}, '+-') IN ('inf', 'infinity')"
        value = self._let("value", f"CASE WHEN {usable} THEN {found} END")
        return Cleaned(value, f"{found} IS NOT NULL OR {absent} OR {infinite}")

    def date(self) -> Cleaned:
        part = date_part(self.steps, self.label, self._folded(), self.rule)
        value = self._let("value", f"CASE WHEN NOT ({self._absent()}) THEN {part} END")
        return Cleaned(value, f"{value} IS NOT NULL OR {self._absent()}")

    def level(self, wanted: list[str]) -> Cleaned:
        """A cell is given its level's spelling only if that level is `wanted`: no other is in any set."""
        rule = self.rule
        cases = [
            f"WHEN {self._absent()} THEN NULL",
            f"WHEN {self._stored()} IS NOT NULL AND {self._folded()} LIKE '%nan' THEN NULL",
        ]
        spellings = level_spellings(rule)
        settled = {code: spellings.get(label.lower(), label) for code, label in rule.labels.items()}
        by_text = {level: level for level in wanted} | settled
        # Codes are looked up before letter case is settled, so those of unwanted levels are listed too.
        by_folded = {spelling: level for spelling, level in spellings.items() if level in wanted}
        number = self._number() if rule.from_numbers else self._stored()
        for spelling, level in (by_folded | by_text).items():
            if _is_shortest_number(spelling):
                cases.append(f"WHEN {number} = {sql.number(float(spelling))} THEN {sql.text(level)}")
        cases += [
            f"WHEN {self._text()} = {sql.text(code)} THEN {sql.text(to)}" for code, to in settled.items()
        ]
        cases += self._booleans(spellings | {text.lower(): level for text, level in by_text.items()}, wanted)
        folded = self._folded("".join(by_folded))
        for spelling, level in by_folded.items():
            cases.append(f"WHEN {folded} = {sql.text(spelling.replace('ς', 'σ'))} THEN {sql.text(level)}")
        return Cleaned(self._let("value", f"CASE {' '.join(cases)} ELSE {self._text()} END"))

    def _booleans(self, levels: dict[str, str], wanted: list[str]) -> list[str]:
        """SQLite stores True as 1, and DuckDB loads a column of yes and no as booleans."""
        cases = []
        for truth, words in _BOOLEANS.items():
            level = next((levels[word] for word in words if word in levels), None)
            if level in wanted and truth not in levels:
                is_boolean = f"{self._type()} = 'bool' AND {self._folded()} = '{truth}'"
                cases.append(f"WHEN {is_boolean} THEN {sql.text(level)}")
            elif level in wanted and words[-1] not in levels:
                cases.append(f"WHEN {self._stored()} = {words[-1]} THEN {sql.text(level)}")
        return cases

    def _let(self, suffix: str, expression: str) -> str:
        return self.steps.let(f"{self.label}_{suffix}", expression)

    def _raw(self) -> str:
        return self._let("raw", self.cell)

    def _type(self) -> str:
        return f"substr(lower(typeof({self._raw()})), 1, 4)"

    def _stored(self) -> str:
        """A number that is stored as one. As text, SQLite would keep only 15 of its digits."""
        return self._let(
            "stored", f"CASE WHEN {self._type()} IN {_NUMBER_TYPES} THEN CAST({self._raw()} AS DOUBLE) END"
        )

    def _trimmed(self, expression: str) -> str:
        return f"trim({expression}, {self.steps.let('blanks', sql.text(_BLANKS))})"

    def _text(self) -> str:
        return self._let("text", self._trimmed(f"coalesce(CAST({self._raw()} AS TEXT), '')"))

    def _folded(self, letters: str = "") -> str:
        """In lower case, as far as these letters and the missing markers need: SQLite folds only ASCII."""
        letters += "".join(self.rule.missing)
        capitals = sorted({c for c in letters.upper() if not c.isascii() and c.lower() != c})
        pairs = [(c, c.lower()) for c in capitals] + [("ς", "σ")] * ("Σ" in capitals)
        pairs += [("İ", "İ".lower())] * ("İ".lower() in letters)
        return self._let("lower", f"lower({self._replaced(self._text(), pairs)})")

    def _replaced(self, expression: str, pairs: list[tuple[str, str]]) -> str:
        for count, (old, new) in enumerate(pairs, start=1):
            expression = f"replace({expression}, {sql.text(old)}, {sql.text(new)})"
            if count % _NESTED_CALLS == 0:
                expression = self._let("replaced", expression)
        return expression

    def _absent(self) -> str:
        condition = f"{self._folded()} IN {sql.texts(['', *self.rule.missing])}"
        if self.rule.missing_numbers:
            codes = ", ".join(map(sql.number, self.rule.missing_numbers))
            condition += f" OR ({self._number()} IS NOT NULL AND {self._number()} IN ({codes}))"
        return self._let("absent", f"({condition})")

    def _digits(self) -> str:
        """The text without symbols, and with a plain sign."""
        rule = self.rule
        text = self._replaced(self._text(), [("\u2212", "-"), *((symbol, "") for symbol in rule.symbols)])
        text = self._let("digits", f"lower({self._trimmed(text) if rule.symbols else text})")
        if rule.symbols:
            closed_up = f"substr({text}, 1, 1) || {self._trimmed(f'substr({text}, 2)')}"
            text = self._let(
                "digits",
                f"CASE WHEN substr({text}, 1, 1) IN ('-', '+', '(') THEN {closed_up} ELSE {text} END",
            )
        if rule.accounting:
            inside = self._trimmed(f"substr({text}, 2, length({text}) - 2)")
            text = self._let(
                "digits",
                f"CASE WHEN {text} LIKE '(%)' THEN '-' || {inside} "
                f"WHEN {text} LIKE '%-' THEN '-' || substr({text}, 1, length({text}) - 1) ELSE {text} END",
            )
        return text

    def _plain(self) -> str:
        """With a decimal point and no separators. NULL where a mark is misplaced, so that 1.5 is never 15."""
        text, mark, gap = self._digits(), self.rule.decimal, self.rule.thousands
        pairs, conditions = [], []
        if gap:
            pairs.append((gap, ""))
            grouped = (
                f"{text} || '{mark}' LIKE {sql.text(f'%{gap}___{mark}%')} AND {text} NOT LIKE "
                f"{sql.text(f'%{mark}%{gap}%')} AND substr(ltrim({text}, '+-'), 1, 1) BETWEEN '1' AND '9'"
            )
            conditions.append(f"(instr({text}, {sql.text(gap)}) = 0 OR ({grouped}))")
        if mark != ".":
            pairs.append((mark, "."))
            conditions += [f"instr({text}, '.') = 0"] * (gap != ".")
        if not pairs:
            return text
        return self._let(
            "plain", f"CASE WHEN {' AND '.join(conditions)} THEN {self._replaced(text, pairs)} END"
        )

    def _number(self) -> str:
        """NULL for text that is no number. SQLite's own cast would read 'abc' as 0 and '7-9' as 7."""
        text, stored = self._plain(), self._stored()
        exponent = f"ltrim(ltrim(ltrim(ltrim({text}, '+-'), {DIGITS}), '.'), {DIGITS})"
        is_number = (
            f"rtrim({exponent}, {DIGITS}) IN ('', 'e', 'e+', 'e-') AND rtrim({text}, 'e+-') = {text} "
            f"AND substr(ltrim({text}, '+-.'), 1, 1) BETWEEN '0' AND '9' "
            f"AND substr({text}, 2, 1) NOT IN ('+', '-') AND instr({text}, '..') = 0"
        )
        return self._let(
            "number",
            f"CASE WHEN {stored} IS NOT NULL THEN {stored} WHEN {is_number} THEN CAST({text} AS DOUBLE) END",
        )


def _is_shortest_number(text: str) -> bool:
    try:
        return abs(float(text)) < 1e15 and number_text(float(text)) == text
    except ValueError:
        return False
