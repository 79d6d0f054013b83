"""Random tables, and the many ways in which people and programs save them."""

import gzip
import io
import zipfile
from dataclasses import dataclass

import numpy as np
import pandas as pd

NAMES = [
    "age",
    "a[0]<1",
    "x,y",
    "größe",
    "Net income",
    "rate (%)",
    'say "hi"',
    "p;q",
    "it's",
    "a|b",
    "Größe 2",
]
LABELS = [
    ["Yes", "No"],
    ["München", "Zürich", "Paris, FR", "São Paulo"],
    ["low risk", 'the "best"', "a;b", "x|y", "o'clock"],
    ["< 1 year", "2 years", "10+ years"],
]
DATES = [
    *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%d-%b-%y", "%B %d, %Y"),
    *("%Y-%m-%dT%H:%M:%S", "%d/%m/%Y %H:%M", "%d%b%Y"),
]
MARKERS = ["", " ", "?", "NA", "N/A", "#N/A", "NULL", ".", "NaN", "\\N"]


def pick(random, options):
    return options[random.integers(len(options))]


def make_table(random):
    """The frame that reading should give, and the kind of each column."""
    rows = pick(random, [12, 30, 80, 260])
    kinds = ["float", *(pick(random, KINDS) for _ in range(random.integers(1, 6)))]
    kinds = dict(zip(random.permutation(NAMES).tolist(), random.permutation(kinds).tolist(), strict=False))
    frame = pd.DataFrame({name: _MAKERS[kind](random, rows) for name, kind in kinds.items()})
    for name, kind in kinds.items():
        if kind != "float" and random.random() < 0.4:
            frame.loc[random.choice(rows, max(1, rows // 12), replace=False), name] = None
    return frame, kinds


_MAKERS = {
    "float": lambda random, n: (random.normal(size=n) * pick(random, [1, 50, 1e5])).round(
        random.integers(1, 5)
    ),
    "whole": lambda random, n: random.integers(0, pick(random, [5, 900, 50_000, 10**7]), n).astype(float),
    "money": lambda random, n: random.normal(2000, 3000, n).round(2),
    "percent": lambda random, n: (100 * random.random(n)).round(1),
    "label": lambda random, n: pd.Series(random.choice(pick(random, LABELS), n), dtype="str"),
    "code": lambda random, n: pd.Series(np.resize(["007", "012", "450", "001"], n), dtype="str"),
    "date": lambda random, n: (
        pd.Timestamp("2019-01-01") + pd.to_timedelta(random.integers(0, pick(random, [11, 900]), n), "D")
    ),
}
KINDS = list(_MAKERS)


@dataclass
class Style:
    separator: str
    decimal: str
    thousands: str
    marker: str
    date: str
    has_header: bool
    has_stray_spaces: bool
    mixes_case: bool
    quotes_all: bool
    currency: str

    @classmethod
    def draw(cls, random):
        separator, decimal = pick(random, [",", ";", "\t", "|", "  "]), pick(random, ".,")
        return cls(
            separator=separator,
            decimal=decimal,
            thousands=pick(random, ["", "", "," if decimal == "." else ".", " ", "\xa0", "'"]),
            marker=pick(random, MARKERS[2:] if separator == "  " else MARKERS),
            date=pick(random, DATES),
            has_header=random.random() < 0.8,
            has_stray_spaces=random.random() < 0.3,
            mixes_case=random.random() < 0.3,
            quotes_all=random.random() < 0.2,
            currency=pick(random, ["${}", "{} €", "£ {}", "{} USD"]),
        )

    def cell(self, value, kind, random):
        if pd.isna(value):
            return self.marker
        if kind == "date":
            return value.strftime(self.date)
        if kind in ("label", "code"):
            text = pick(random, [value, value.upper(), value.lower()]) if self.mixes_case else value
            return text + " " * (self.has_stray_spaces and random.random() < 0.3)
        text = f"{value:,.2f}" if kind == "money" else f"{value:,.15g}" if abs(value) > 1e-4 else f"{value:g}"
        text = text.translate({ord(","): self.thousands, ord("."): self.decimal})
        return {"money": self.currency, "percent": "{}%"}.get(kind, "{}").format(text)

    def line(self, cells):
        def quote(cell):
            is_needed = self.quotes_all or self.separator[0] in cell or '"' in cell
            return '"' + cell.replace('"', '""') + '"' if is_needed else cell

        gap = " " if self.has_stray_spaces and self.separator in ",;|" else ""
        return (self.separator + gap).join(map(quote, cells))


def save(frame, kinds, style, random):
    """The bytes of a delimited file."""
    rows = [
        [style.cell(value, kinds[name], random) for name, value in row.items()] for _, row in frame.iterrows()
    ]
    if style.has_header:
        rows.insert(0, [name + " " * style.has_stray_spaces for name in frame.columns])
    is_delimited = style.separator != "  "
    spare = [""] * (pick(random, [0, 0, 0, 1, 3]) * is_delimited)
    lines = [style.line(row + spare) for row in rows]
    empty = pick(random, ["", style.separator * (len(rows[0] + spare) - 1)])
    if random.random() < 0.3:
        lines.insert(random.integers(1, len(lines)), empty)
    if random.random() < 0.3 and style.has_header:
        lines[:0] = ["Loan book at year end" + empty, *[empty] * random.integers(2)]
    if random.random() < 0.15 and is_delimited:
        lines.insert(0, f"sep={style.separator}")
    ending = pick(random, ["\n", "\r\n", "\r"])
    text = ending.join(lines) + ending * random.integers(3)
    return _packed(text.encode(pick(random, ["utf-8", "utf-8-sig", "utf-16", "cp1252"])), random)


def _packed(data, random):
    packing = pick(random, ["none", "none", "gzip", "zip"])
    if packing != "zip":
        return gzip.compress(data) if packing == "gzip" else data
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("table.csv", data)
    return buffer.getvalue()
