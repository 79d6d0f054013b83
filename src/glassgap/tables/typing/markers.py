"""The texts that tools and people write for a missing value, in lower case."""

ALWAYS = (
    *("?", ".", "n/a", "n.a.", "nan", "-nan", "nat", "null", "(null)", "<na>", "\\n"),
    *("#n/a", "#na", "#nv", "#null!", "#value!", "#div/0!", "#ref!", "#num!", "#name?"),
)
# Missing in a text column only where the file uses them so: "None" may be a kind of garage.
SOMETIMES = ("na", "none", "-", "--", "\u2013", "\u2014", "..")
# Among labels these are labels, and say more than a blank would.
AMONG_NUMBERS = (*ALWAYS, *SOMETIMES, "missing", "unknown")
