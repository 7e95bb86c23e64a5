"""The options that the commands share, checked before any row is read."""

import math
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, fields
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

from fastlift import limits
from fastlift.errors import FastliftError
from fastlift.text import quoted

Names = str | Iterable[str] | None
Numbers = str | float | Iterable[str | float] | None
Folder = str | os.PathLike[str]

_CHOICES = {
    "rank": ("within", "overall"),
    "ties": ("split", "keep"),
    "missing": ("drop", "error"),
    "unmatched": ("missing", "negative"),
    "decimal": (None, ".", ","),
}


@dataclass(frozen=True)
class Depth:
    """How far down a ranking: a share of it, or a number of rows."""

    amount: Fraction
    in_rows: bool = False

    @classmethod
    def parse(cls, value: object, flag: str) -> Self:
        text = str(value).strip().lower()
        match = re.fullmatch(r"((?:\d+\.?\d*|\.\d+)(?:e-?\d{1,2})?|\d+/[1-9]\d*)\s*(%|rows?)?", text)
        if not match or not Fraction(match[1]):
            raise FastliftError(f"{flag} takes a depth above 0, such as 10%, 0.1 or 500rows, not {quoted(value)}")
        amount = Fraction(match[1]) / (100 if match[2] == "%" else 1)
        if match[2] in ("row", "rows"):
            return cls(amount, in_rows=True)
        if amount > 1 and match[2]:
            raise FastliftError(f"{flag} {text} is deeper than the ranking. Use at most 100%")
        if amount > 1:
            raise FastliftError(f"{flag} {text} is ambiguous. Write {text}% or {text}rows")
        return cls(amount)

    def __str__(self) -> str:
        return f"{self.amount}rows" if self.in_rows else f"{float(self.amount * 100):g}%"


@dataclass(frozen=True)
class Options:
    """What the user asked for, in plain values that `run.json` can hold."""

    score: tuple[str, ...] = ()
    label: str | None = None
    positive: tuple[str, ...] = ()
    by: tuple[str, ...] = ()
    rank: str = "within"
    bins: int | None = None
    depths: tuple[str, ...] = ()
    cutoffs: tuple[float, ...] = ()
    cutoffs_from: str | None = None
    ties: str = "split"
    at: str = "10%"
    weight: str | None = None
    count: str | None = None
    exposure: str | None = None
    amount: str | None = None
    base_rate: float | None = None
    cost: float | None = None
    value: float | None = None
    auc: bool = False
    where: str | None = None
    id: str | None = None
    unmatched: str = "missing"
    missing: str = "drop"
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    @classmethod
    def parse(cls, given: dict[str, Any]) -> Self:
        """Take the options out of a call's keywords. None stands for the default."""
        values = {f.name: given[f.name] for f in fields(cls) if given.get(f.name) is not None}
        for name, value in values.items():
            if name in ("score", "by", "positive"):
                values[name] = tuple(map(str, as_list(value)))
            elif name == "where":
                conditions = as_list(value)
                values[name] = " AND ".join(f"({sql})" if len(conditions) > 1 else str(sql) for sql in conditions)
            elif name == "depths":
                values[name] = split_commas(value)
            elif name == "cutoffs":
                values[name] = tuple(dict.fromkeys(finite_number(item, "--cutoffs") for item in split_commas(value)))
            elif name in ("base_rate", "cost", "value", "bins"):
                number = finite_number(value, flag_of(name))
                values[name] = int(number) if name == "bins" and number.is_integer() else number
            else:
                values[name] = bool(value) if name == "auc" else str(value)
        return cls(**values)

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                allowed = " or ".join(quoted(choice) for choice in choices if choice)
                raise FastliftError(f"{flag_of(name)} takes {allowed}, not {quoted(getattr(self, name))}")
        self._check_bins()
        if self.base_rate is not None and not 0 < self.base_rate < 1:
            raise FastliftError("--base-rate takes a share between 0 and 1, such as 0.02 or 2%")
        if min(self.cost or 0, self.value or 0) < 0:
            raise FastliftError("--cost and --value cannot be negative: profit is value earned less cost paid")
        if self.cost is not None and self.value is None and self.amount is None:
            raise FastliftError("--cost needs what a positive earns. Add --value V or --amount COL")

    def _check_bins(self) -> None:
        chosen = [flag_of(name) for name in ("bins", "depths", "cutoffs", "cutoffs_from") if getattr(self, name)]
        if len(chosen) > 1:
            raise FastliftError(f"{' and '.join(chosen)} each decide where bins end. Give only one")
        bins = self.bins if self.bins is not None else len(self.depths or self.cutoffs) or 1
        if not isinstance(bins, int) or not 1 <= bins <= limits.MAX_BINS:
            raise FastliftError(f"--bins takes a whole number from 1 to {limits.MAX_BINS:,}, not {bins}")
        depths = [self.at_depth, *(Depth.parse(depth, "--depths") for depth in self.depths)]
        if self.exposure and any(depth.in_rows for depth in depths):
            raise FastliftError("With --exposure, depth is a share of exposure, not rows. Write it like 10%")

    @cached_property
    def at_depth(self) -> Depth:
        return Depth.parse(self.at, "--at")

    @cached_property
    def bin_depths(self) -> list[Depth]:
        """Where the bins end, when they are not cut at fixed scores."""
        if not self.depths:
            bins = self.bins or 10
            return [Depth(Fraction(end, bins)) for end in range(1, bins + 1)]
        given = [Depth.parse(depth, "--depths") for depth in self.depths]
        return list(dict.fromkeys([*given, Depth(Fraction(1))]))

    @property
    def bin_count(self) -> int:
        return len(self.cutoffs) + 1 if self.cutoffs else len(self.bin_depths)

    @property
    def wants_profit(self) -> bool:
        return self.cost is not None or self.value is not None


def flag_of(keyword: str) -> str:
    return "--" + keyword.replace("_", "-")


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def split_commas(value: Any) -> tuple[str, ...]:
    return tuple(part.strip() for item in as_list(value) for part in str(item).split(","))


def finite_number(value: object, flag: str) -> float:
    text = str(value).strip()
    try:
        number = float(text[:-1] + "e-2" if text.endswith("%") else text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise FastliftError(f"{flag} takes a number, not {quoted(value)}")
    return number
