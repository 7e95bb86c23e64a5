"""Columns of classes: the label, and a campaign's arm. Each distinct value is looked at once."""

import re
from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
import polars as pl

from fastlift import limits
from fastlift.arrays import Array
from fastlift.errors import FastliftError
from fastlift.options import flag_of
from fastlift.outcomes import ClassColumn
from fastlift.rows.numbers import MISSING_WORDS, as_array
from fastlift.rows.value_index import ValueIndex
from fastlift.text import counted, listed, one_of, quoted

USUAL_POSITIVES = {"1", "yes", "y"}
_USUAL_NEGATIVES = {"0", "-1", "no", "n"}
_MISSING, _OTHER = -1, 0  # the classes that are asked for are 1, 2, ...
_MAY_BE_BITS = (pl.Boolean, pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64)
_NUMBER = r"[+-]?\d+([.,]\d*)?(e[+-]?\d{1,2})?"


@lru_cache(maxsize=4096)
def canonical(value: object) -> str:
    """One spelling for True, 1, 1.0, "1,00" and " TRUE "."""
    text = str(value).strip().casefold()
    if re.fullmatch(_NUMBER, text):
        return f"{Decimal(text.replace(',', '.')).normalize() + 0:f}"
    return {"true": "1", "false": "0"}.get(text, text)


@dataclass
class Seen:
    """The classes that a column held, by their canonical names."""

    rows: Counter[str] = field(default_factory=Counter)
    spelling: dict[str, str] = field(default_factory=dict)

    def add(self, value: object, rows: int) -> None:
        name, text = canonical(value), str(value).strip()
        self.rows[name] += rows
        self.spelling[name] = min(text, self.spelling.get(name, text))

    def merge(self, other: Self) -> None:
        for name, rows in other.rows.items():
            self.add(other.spelling[name], rows)

    @property
    def largest_first(self) -> list[str]:
        return sorted(self.rows, key=lambda name: (-self.rows[name], name))


@dataclass(frozen=True)
class Label:
    """A column of classes, found in the source."""

    column: str
    declared: ClassColumn
    is_proven: bool = False  # the given classes occurred in a baseline, so a day without one is no typo

    @property
    def given(self) -> tuple[str, ...]:
        return self.declared.given

    @property
    def flag(self) -> str:
        return self.declared.flag

    @cached_property
    def wanted(self) -> set[str]:
        return set(map(canonical, self.given)) or USUAL_POSITIVES

    def number_of(self, value: object) -> int:
        name = canonical(value)
        if name in self.wanted:
            return 1 + (list(map(canonical, self.given)).index(name) if self.declared.ranks_each else 0)
        return _MISSING if value is None or name in MISSING_WORDS else _OTHER

    def check(self, seen: Seen) -> None:
        """Refuse classes that do not say which is the event."""
        names, column = seen.rows.keys(), quoted(self.column)
        held = [f"{quoted(seen.spelling[name])} ({counted(seen.rows[name], 'row')})" for name in seen.largest_first]
        holds = f"{column} holds {listed(held, most=8)}"
        if self.given:
            absent = [value for value in self.given if canonical(value) not in names]
            is_allowed = self.is_proven or (self.declared.ranks_each and len(absent) < len(self.given))
            if absent and names and not is_allowed:
                raise FastliftError(f"{self.flag} {quoted(absent[0])} never occurs. {holds}. Name one of these")
            return
        if names <= USUAL_POSITIVES | _USUAL_NEGATIVES and not {"0", "-1"} <= names:
            return
        choices = one_of(self.flag, [seen.spelling[name] for name in seen.largest_first])
        remedy = f"Say which is the {self.declared.meaning}: {choices}"
        rarest = seen.largest_first[-1]
        if seen.rows[rarest] == 1 and names - {rarest} == {"0", "1"}:
            remedy = f"If that one row is a total or a typo, remove it. {remedy}"
        raise FastliftError(f"{holds}. {remedy}{self._other_uses(seen) if len(names) > 2 else ''}")

    def too_many(self, seen: Seen) -> FastliftError:
        return FastliftError(
            f"{quoted(self.column)} holds over {limits.MAX_LABELS:,} different values. "
            f"Give {flag_of(self.declared.role)} a column of classes{self._other_uses(seen)}"
        )

    def _other_uses(self, seen: Seen) -> str:
        if self.flag != "--positive":
            return ""
        if all(re.fullmatch(_NUMBER, name) for name in seen.rows):
            return f". If these are counts or amounts, use {one_of('--target', [self.column])} instead of --label"
        return ". To rank each class against the rest, use --classes" if len(seen.rows) < limits.MAX_LABELS else ""


class LabelReader:
    """One per thread or task."""

    def __init__(self, label: Label, seen: Seen) -> None:
        self._label, self._seen = label, seen
        self._index = ValueIndex()
        self._values: list[Any] = []
        self._numbers = np.empty(0, dtype=np.int16)
        self._bit_numbers = label.number_of(0), label.number_of(1)

    def read(self, labels: pl.Series, counts: Array | None) -> tuple[list[Array], Array | None]:
        """Which rows are of each class that is asked for, and which (if any) have no label."""
        label = self._label
        sides = range(1, 1 + (len(label.given) if label.declared.ranks_each else 1))
        if counts is None and (found := _as_bits(labels)) is not None:
            bits, is_missing = found
            ones = int(np.count_nonzero(bits))
            values = (False, True) if labels.dtype == pl.Boolean else (0, 1)
            self._count(values, self._bit_numbers, [len(bits) - ones - labels.null_count(), ones])
            zero, one = self._bit_numbers
            own = [bits if one == side != zero else np.where(bits, one == side, zero == side) for side in sides]
            return own if is_missing is None else [is_of_class > is_missing for is_of_class in own], is_missing
        codes = self._index.encode([labels])
        if self._index.count > len(self._values):
            self._values = self._index.keys.to_series().head(4 * limits.MAX_LABELS).to_list()
            self._numbers = np.array([label.number_of(value) for value in self._values], dtype=np.int16)
        self._count(self._values, self._numbers, np.bincount(codes, counts, len(self._values)).tolist())
        numbers = self._numbers.take(codes)
        is_missing = numbers == _MISSING if _MISSING in self._numbers else None
        return [numbers == side for side in sides], is_missing

    def _count(self, values: Any, numbers: Any, rows: list[Any]) -> None:
        for value, number, count in zip(values, numbers, rows, strict=False):
            if count and number != _MISSING:
                self._seen.add(value, int(np.ceil(count)))
        if len(self._seen.rows) > limits.MAX_LABELS or len(rows) > len(values):
            raise self._label.too_many(self._seen)


def classes_in(values: pl.Series) -> set[str]:
    return set(map(canonical, values.unique().drop_nulls().head(limits.MAX_LABELS))) - set(MISSING_WORDS)


def are_usual(classes: set[str]) -> bool:
    return bool(classes) and classes <= USUAL_POSITIVES | _USUAL_NEGATIVES


def _as_bits(labels: pl.Series) -> tuple[Array, Array | None] | None:
    """The ones and the nulls of a column of 0 and 1, which is far cheaper to recognise than to hash."""
    if type(labels.dtype) not in _MAY_BE_BITS or not len(labels):
        return None
    if not (nulls := labels.null_count()):
        values = as_array(labels)
        if values.view(f"u{values.itemsize}").max() > 1:
            return None
        return values.view(bool) if values.itemsize == 1 else values.astype(bool), None
    values = as_array((labels.cast(pl.UInt8) if labels.dtype == pl.Boolean else labels).fill_null(2))
    is_missing = values.view(f"u{values.itemsize}") > 1
    return (values == 1, is_missing) if np.count_nonzero(is_missing) == nulls else None
