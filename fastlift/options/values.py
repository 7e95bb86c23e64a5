"""Turn what was typed or passed into plain values.

A parser takes what was given, and the option's flag to name in an error. From the command line or a config file it is
given text, or a list of texts if the option is repeatable. From the library it may be given anything.
"""

import math
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from fractions import Fraction
from typing import Any, Self
from zoneinfo import ZoneInfo

from fastlift.errors import FastliftError
from fastlift.text import printable, quoted

# What the library's keywords accept.
Names = str | Iterable[str] | None
Numbers = str | float | Iterable[str | float] | None
Location = str | os.PathLike[str]

Parser = Callable[[Any, str], Any]

_DECIMAL = r"(?:\d+\.?\d*|\.\d+)(?:e-?\d{1,2})?"
_FRACTION = r"\d+/[1-9]\d*"
_DEPTH = rf"(?P<amount>{_DECIMAL}|{_FRACTION})\s*(?P<unit>%|rows?)?"

_REPORT_FORMATS = ("html", "xlsx", "md", "png", "svg")


@dataclass(frozen=True)
class Depth:
    """A distance down a ranking: a share of it or, if `in_rows`, a number of rows."""

    amount: Fraction
    in_rows: bool = False

    @classmethod
    def parse(cls, value: object, flag: str) -> Self:
        """Read a depth such as "10%", 0.1, "1/10" or "500rows". A bare number above 1 is refused as ambiguous."""
        typed = str(value).strip().lower()
        match = re.fullmatch(_DEPTH, typed)
        if not match or Fraction(match["amount"]) == 0:
            raise FastliftError(f"{flag} takes a depth above 0, such as 10%, 0.1 or 500rows, not {quoted(value)}")
        amount = Fraction(match["amount"])
        if match["unit"] in ("row", "rows"):
            return cls(amount, in_rows=True)
        if match["unit"] == "%":
            if amount > 100:
                raise FastliftError(f"{flag} {typed} is deeper than the ranking. Use at most 100%")
            return cls(amount / 100)
        if amount > 1:
            readings = f"{typed}% or {typed}rows" if amount <= 100 else f"{typed}rows"
            score_flag = "--cutoff" if flag == "--top" else "--cutoffs"
            raise FastliftError(
                f"{flag} {typed} is ambiguous. Write {readings}; if it is a score, use {score_flag} {typed} instead"
            )
        return cls(amount)

    def __str__(self) -> str:
        if self.in_rows:
            return f"{self.amount}rows"
        return f"{float(self.amount * 100):g}%"


def flag_of(keyword: str) -> str:
    """Spell a keyword as the command line does: `base_rate` is `--base-rate`."""
    return "--" + keyword.replace("_", "-")


def as_list(given: Any) -> list[Any]:
    """List the members of an iterable. Anything else, and any text, becomes a list of one."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return list(given)
    return [given]


# Parsers of one value.


def as_given(given: Any, _flag: str) -> Any:
    """Leave the value as it is, for an option that may be a frame or a result."""
    return given


def text(given: Any, _flag: str) -> str:
    """Take anything as text."""
    return str(given)


def boolean(given: Any, _flag: str) -> bool:
    """Take anything as on or off, by its truth."""
    return bool(given)


def number(given: Any, flag: str) -> float:
    """Read a finite number, which may be written as a percentage."""
    typed = str(given).strip()
    if typed.endswith("%"):
        typed = typed.removesuffix("%") + "e-2"
    try:
        parsed = float(typed)
    except ValueError:
        parsed = math.nan
    if not math.isfinite(parsed):
        raise FastliftError(f"{flag} takes a number, not {quoted(given)}")
    return parsed


def whole_number(given: Any, flag: str) -> int:
    """Read a number that has no fraction, such as 10, 10.0 or 1e3."""
    parsed = number(given, flag)
    if not parsed.is_integer():
        raise FastliftError(f"{flag} takes a whole number, not {quoted(given)}")
    return int(parsed)


def one_among(allowed: tuple[str, ...]) -> Parser:
    """Make a parser that accepts only these words."""

    def parse(given: Any, flag: str) -> str:
        if given not in allowed:
            raise FastliftError(f"{flag} takes {' or '.join(map(quoted, allowed))}, not {quoted(given)}")
        return str(given)

    return parse


def separator(given: Any, flag: str) -> str:
    """Read the one-byte character between a text file's fields. A tab may be spelled out."""
    character = "\t" if given in ("tab", "\\t") else str(given)
    if len(character.encode()) != 1 or character in '\r\n"':
        raise FastliftError(f'{flag} takes one character, such as ";", or tab; not {quoted(character)}')
    return character


def day(given: Any, flag: str) -> str:
    """Read an ISO date, drop any time of day, and return it as text such as "2025-01-31"."""
    date_text, *_ = re.split("[T ]", str(given).strip())
    try:
        return date.fromisoformat(date_text).isoformat()
    except ValueError:
        raise FastliftError(f"{flag} takes a date such as 2025-01-31, not {quoted(given)}") from None


def time_zone(given: Any, flag: str) -> str:
    """Accept the name of a zone in the IANA database."""
    try:
        return ZoneInfo(str(given)).key
    except (KeyError, ValueError, OSError):
        raise FastliftError(f"{flag} takes a name such as Europe/Berlin, not {quoted(given)}") from None


# Parsers of one value or several, for repeatable options.


def texts(given: Any, _flag: str) -> tuple[str, ...]:
    """Take each value whole, as text."""
    return tuple(map(str, as_list(given)))


def comma_list(given: Any, flag: str) -> tuple[str, ...]:
    """Split one text at its commas. Several are taken whole, so that an entry can hold a comma."""
    entries = texts(given, flag)
    if len(entries) == 1:
        return split_at_commas(entries, flag)
    return tuple(entry.strip() for entry in entries)


def split_at_commas(given: Any, flag: str) -> tuple[str, ...]:
    """Split every text at its commas, and return all the entries."""
    entries = []
    for typed in texts(given, flag):
        entries += typed.split(",")
    return tuple(entry.strip() for entry in entries)


def conditions(given: Any, _flag: str) -> str | None:
    """Join SQL conditions into one that needs them all to hold. Return None if there is none."""
    clauses = as_list(given)
    if len(clauses) > 1:
        return " AND ".join(f"({clause})" for clause in clauses)
    if not clauses:
        return None
    return str(clauses[0]) or None


def numbers(given: Any, flag: str) -> tuple[float, ...]:
    """Read numbers between commas, and drop any repeats."""
    parsed = [number(entry, flag) for entry in split_at_commas(given, flag)]
    return tuple(dict.fromkeys(parsed))


def two_names(given: Any, flag: str) -> tuple[str, ...]:
    """Read what a report calls the rows, and then what it calls the positives."""
    names = tuple(map(printable, comma_list(given, flag)))
    if names and (len(names) != 2 or not all(names)):
        raise FastliftError(f"{flag} takes two plurals, for the rows and the positives, like customers,churners")
    return names


def formats(given: Any, flag: str) -> tuple[str, ...]:
    """Read the names of report formats in either letter case, and drop any repeats."""
    names = [name.lower() for name in split_at_commas(given, flag)]
    for name in names:
        if name not in _REPORT_FORMATS:
            raise FastliftError(f"{flag} takes html, xlsx, md, png and svg, not {quoted(name)}")
    return tuple(dict.fromkeys(names))
