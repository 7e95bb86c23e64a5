"""Columns of classes: the label, and a campaign's arm. Each distinct value is looked at once."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self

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

# The canonical names of the classes that need no `--positive`.
USUAL_POSITIVES = {"1", "yes", "y"}
_USUAL_NEGATIVES = {"0", "-1", "no", "n"}
_USUAL_CLASSES = USUAL_POSITIVES | _USUAL_NEGATIVES

# Class numbers. Where each class is ranked in its turn, the wanted ones count up from the first.
_OTHER_ARM = -2  # neither treated nor the control
_MISSING = -1
_OTHER = 0
_FIRST_WANTED = 1

_NUMBER = r"[+-]?\d+([.,]\d*)?(e[+-]?\d{1,2})?"
_BOOLEAN_NAMES = {"true": "1", "false": "0"}
_MAY_BE_BITS = (pl.Boolean, pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64)
_NOT_A_BIT = 2  # stands for null among zeros and ones
_SPELLINGS_PER_CLASS = 4  # allowed on average, before a column has too many values to be classes
_MOST_LISTED_CLASSES = 8


@lru_cache(maxsize=4096)
def canonical(value: object) -> str:
    """Return the name by which a class is compared. It is the same for True, 1, 1.0, "1,00" and " TRUE "."""
    text = str(value).strip().casefold()
    if re.fullmatch(_NUMBER, text):
        number = Decimal(text.replace(",", ".")).normalize() + 0  # adding 0 turns -0 into 0
        return f"{number:f}"
    return _BOOLEAN_NAMES.get(text, text)


@dataclass
class ClassCounts:
    """The classes that a column held, by their canonical names.

    Attributes:
        rows: How many rows each class had.
        spelling: How the source wrote it. Of several ways, the one that sorts first is kept, whatever the rows' order.
    """

    rows: Counter[str] = field(default_factory=Counter)
    spelling: dict[str, str] = field(default_factory=dict)

    def add(self, value: object, rows: int) -> None:
        """Count so many more rows of the value's class."""
        name = canonical(value)
        spelling = str(value).strip()
        self.rows[name] += rows
        self.spelling[name] = min(spelling, self.spelling.get(name, spelling))

    def merge(self, other: Self) -> None:
        """Add what another thread or task saw."""
        for name, rows in other.rows.items():
            self.add(other.spelling[name], rows)

    @property
    def largest_first(self) -> list[str]:
        """The classes' canonical names, from the most rows to the fewest."""
        return sorted(self.rows, key=lambda name: (-self.rows[name], name))


@dataclass(frozen=True)
class Label:
    """A column of classes, found in the source.

    Attributes:
        column: Its name in the source.
        declared: What the outcome says of it, including the classes that the user singled out.
        is_proven: Those classes occurred in a baseline, so a day without one is no typo.
    """

    column: str
    declared: ClassColumn
    is_proven: bool = False

    @property
    def given(self) -> tuple[str, ...]:
        """The classes that the user singled out, as typed."""
        return self.declared.given

    @property
    def flag(self) -> str:
        """The flag that singles classes out, such as "--positive"."""
        return self.declared.flag

    @cached_property
    def wanted(self) -> set[str]:
        """The canonical names of the given classes or, if none was given, of the usual positives."""
        if self.given:
            return set(map(canonical, self.given))
        return USUAL_POSITIVES

    @cached_property
    def named_others(self) -> set[str]:
        """The canonical names of the classes that were given for the other side."""
        return set(map(canonical, self.declared.others_given))

    def number_of(self, value: object) -> int:
        """Return a value's class number: -1 if it is missing, 1 if it is wanted, and otherwise 0.

        Where each class is ranked in its turn, the wanted ones are 1, 2 and so on, in the order they were given.
        Where both sides were named, any further class is -2.
        """
        name = canonical(value)
        if name in self.named_others:
            return _OTHER
        if name in self.wanted:
            if self.declared.ranks_each:
                given_names = [canonical(given) for given in self.given]
                return _FIRST_WANTED + given_names.index(name)
            return _FIRST_WANTED
        if value is None or name in MISSING_WORDS:
            return _MISSING
        if self.named_others:  # with only the control named, the one other value is the treated arm
            return _OTHER_ARM if self.given else _FIRST_WANTED
        return _OTHER

    def wanted_among(self, seen: ClassCounts) -> list[str]:
        """The canonical names of the classes that occurred and were singled out, in alphabetical order."""
        return sorted(name for name in seen.rows if self.number_of(name) >= _FIRST_WANTED)

    def others_among(self, seen: ClassCounts) -> list[str]:
        """Those of the classes that make up the other side, with the largest first."""
        return [name for name in seen.largest_first if self.number_of(name) == _OTHER]

    def left_out_among(self, seen: ClassCounts) -> list[str]:
        """Those of the classes that belong to neither side, with the largest first."""
        return [name for name in seen.largest_first if self.number_of(name) == _OTHER_ARM]

    def check(self, seen: ClassCounts) -> None:
        """After a scan, refuse a given class that never occurred, or classes that do not say which is the event."""
        if self.given:
            self._check_given_occur(seen)
        elif not self.named_others:
            self._check_event_is_obvious(seen)
        if self.declared.others_flag:
            self._check_other_side(seen, self.declared.others_flag)

    def too_many(self, seen: ClassCounts) -> FastliftError:
        """Make the error for a column with too many distinct values to be classes."""
        return FastliftError(
            f"{quoted(self.column)} holds over {limits.MAX_LABELS:,} different values. "
            f"Give {flag_of(self.declared.role)} a column of classes{self._other_uses(seen)}"
        )

    def _check_given_occur(self, seen: ClassCounts) -> None:
        absent = [given for given in self.given if canonical(given) not in seen.rows]
        if not absent or not seen.rows or self.is_proven:
            return
        if self.declared.ranks_each and len(absent) < len(self.given):
            return  # the classes that did occur can still be ranked
        raise FastliftError(f"{self.flag} {quoted(absent[0])} never occurs. {self._holds(seen)}. Name one of these")

    def _check_other_side(self, seen: ClassCounts, others_flag: str) -> None:
        """Two arms may have got different offers, so they are never taken for one control unless both are named."""
        for given in self.declared.others_given:
            if canonical(given) not in seen.rows:
                raise FastliftError(
                    f"{others_flag} {quoted(given)} never occurs. {self._holds(seen)}. Name one of these"
                )
            if canonical(given) in map(canonical, self.given):
                raise FastliftError(f"{quoted(given)} is given for both {self.flag} and {others_flag}. Remove one")
        wanted = [seen.spelling[name] for name in self.wanted_among(seen)]
        if self.named_others and not self.given and len(wanted) > 1:
            raise FastliftError(f"{self._holds(seen)}. Say which is the treated arm: {one_of(self.flag, wanted)}")
        others = [seen.spelling[name] for name in self.others_among(seen)]
        if not self.named_others and len(others) > 1:
            raise FastliftError(f"{self._holds(seen)}. Say which is the control arm: {one_of(others_flag, others)}")

    def _check_event_is_obvious(self, seen: ClassCounts) -> None:
        names = seen.rows.keys()
        has_rival_negatives = "0" in names and "-1" in names
        if names <= _USUAL_CLASSES and not has_rival_negatives:
            return
        choices = one_of(self.flag, [seen.spelling[name] for name in seen.largest_first])
        remedy = f"Say which is the {self.declared.meaning}: {choices}"
        rarest = seen.largest_first[-1]
        if seen.rows[rarest] == 1 and names - {rarest} == {"0", "1"}:
            remedy = f"If that one row is a total or a typo, remove it. {remedy}"
        if len(names) > 2:
            remedy += self._other_uses(seen)
        raise FastliftError(f"{self._holds(seen)}. {remedy}")

    def _holds(self, seen: ClassCounts) -> str:
        """Say which classes the column holds, and how many rows each has."""
        classes = [f"{quoted(seen.spelling[name])} ({counted(seen.rows[name], 'row')})" for name in seen.largest_first]
        return f"{quoted(self.column)} holds {listed(classes, most=_MOST_LISTED_CLASSES)}"

    def _other_uses(self, seen: ClassCounts) -> str:
        """Return a sentence to append to an error, if another option would suit a label of many values."""
        if self.flag != "--positive":
            return ""
        if all(re.fullmatch(_NUMBER, name) for name in seen.rows):
            return f". If these are counts or amounts, use {one_of('--target', [self.column])} instead of --label"
        if len(seen.rows) < limits.MAX_LABELS:
            return ". To rank each class against the rest, use --classes"
        return ""


class _Bits(NamedTuple):
    """A column of zeros and ones, as Boolean arrays with an entry per row."""

    is_one: Array
    is_missing: Array | None  # None if no row is


class LabelReader:
    """Reads batches of one column of classes, and counts the classes in `seen`. Each thread or task has its own."""

    def __init__(self, label: Label, seen: ClassCounts) -> None:
        self._label = label
        self._seen = seen
        wanted_count = len(label.given) if label.declared.ranks_each else 1
        self._wanted_numbers = range(_FIRST_WANTED, _FIRST_WANTED + wanted_count)
        self._number_of_zero = label.number_of(0)
        self._number_of_one = label.number_of(1)

        # The index gives each distinct value a code, which is its place in the other two.
        self._index = ValueIndex()
        self._distinct_values: list[Any] = []
        self._class_numbers = np.empty(0, dtype=np.int16)

    def read(self, labels: pl.Series, counts: Array | None) -> tuple[list[Array], Array | None]:
        """Say which rows are of the wanted classes, and which have no label.

        Args:
            labels: One batch of the column.
            counts: How many rows each of its rows stands for, or None if each stands for one.

        Returns:
            A Boolean array for each class that is ranked, or just one if the wanted classes are taken together. Then
            a Boolean array of the rows without a label, which may be None if there are none. All have an entry per row.
        """
        bits = _as_bits(labels) if counts is None else None
        if bits is not None:
            return self._read_bits(labels, bits)
        return self._read_by_index(labels, counts)

    def of_other_arms(self, labels: pl.Series, counts: Array | None) -> Array:
        """Say which rows belong to neither side, and count those alone. The arguments are those of `read`."""
        codes = self._codes(labels)
        is_other_arm: Array = self._class_numbers.take(codes, mode="clip") == _OTHER_ARM
        self._count_codes(codes[is_other_arm], None if counts is None else counts[is_other_arm])
        return is_other_arm

    def _read_bits(self, labels: pl.Series, bits: _Bits) -> tuple[list[Array], Array | None]:
        ones = int(np.count_nonzero(bits.is_one))
        zeros = len(labels) - ones - labels.null_count()
        spellings = (False, True) if labels.dtype == pl.Boolean else (0, 1)
        self._count(spellings, (self._number_of_zero, self._number_of_one), [zeros, ones])

        in_each_class = [self._bits_in_class(bits.is_one, number) for number in self._wanted_numbers]
        if bits.is_missing is not None:
            # Between Boolean arrays, `>` is "and not" in one pass.
            in_each_class = [is_in_class > bits.is_missing for is_in_class in in_each_class]
        return in_each_class, bits.is_missing

    def _bits_in_class(self, is_one: Array, class_number: int) -> Array:
        includes_ones = self._number_of_one == class_number
        includes_zeros = self._number_of_zero == class_number
        if includes_ones and not includes_zeros:
            return is_one
        return np.where(is_one, includes_ones, includes_zeros)

    def _read_by_index(self, labels: pl.Series, counts: Array | None) -> tuple[list[Array], Array | None]:
        codes = self._codes(labels)
        self._count_codes(codes, counts)

        class_numbers = self._class_numbers.take(codes)
        is_missing = class_numbers == _MISSING if _MISSING in self._class_numbers else None
        return [class_numbers == number for number in self._wanted_numbers], is_missing

    def _codes(self, labels: pl.Series) -> Array:
        codes = self._index.encode([labels])
        if self._index.count > len(self._distinct_values):
            self._number_distinct_values()
        return codes

    def _count_codes(self, codes: Array, counts: Array | None) -> None:
        rows_by_code = np.bincount(codes, weights=counts, minlength=len(self._distinct_values)).tolist()
        self._count(self._distinct_values, self._class_numbers, rows_by_code)

    def _number_distinct_values(self) -> None:
        most = _SPELLINGS_PER_CLASS * limits.MAX_LABELS
        self._distinct_values = self._index.keys.to_series().head(most).to_list()
        self._class_numbers = np.array(list(map(self._label.number_of, self._distinct_values)), dtype=np.int16)

    def _count(self, spellings: Sequence[Any], class_numbers: Iterable[int], row_counts: list[float]) -> None:
        """Add each distinct value's rows to `seen`, and refuse the column if it has too many values."""
        for spelling, class_number, rows in zip(spellings, class_numbers, row_counts, strict=False):
            if rows and class_number != _MISSING:
                self._seen.add(spelling, int(np.ceil(rows)))
        has_unnumbered_values = len(row_counts) > len(spellings)
        if len(self._seen.rows) > limits.MAX_LABELS or has_unnumbered_values:
            raise self._label.too_many(self._seen)


def classes_in(values: pl.Series) -> set[str]:
    """Return the canonical names of up to `limits.MAX_LABELS` of a column's values, apart from missing ones."""
    distinct = values.unique().drop_nulls().head(limits.MAX_LABELS)
    return set(map(canonical, distinct)) - set(MISSING_WORDS)


def are_usual(classes: set[str]) -> bool:
    """Say whether there are classes, and all have canonical names such as "0", "1", "yes" and "no"."""
    return bool(classes) and classes <= _USUAL_CLASSES


def _as_bits(labels: pl.Series) -> _Bits | None:
    """Recognise a column of 0 and 1, which is far cheaper than to hash it. Return None for any other column."""
    if type(labels.dtype) not in _MAY_BE_BITS or not len(labels):
        return None
    nulls = labels.null_count()
    if not nulls:
        values = as_array(labels)
        if _as_unsigned(values).max() > 1:
            return None
        is_one = values.view(bool) if values.itemsize == 1 else values.astype(bool)
        return _Bits(is_one, is_missing=None)

    if labels.dtype == pl.Boolean:
        values = as_array(labels.cast(pl.UInt8).fill_null(_NOT_A_BIT))
    else:
        values = as_array(labels.fill_null(_NOT_A_BIT))
    is_not_a_bit = _as_unsigned(values) > 1
    if np.count_nonzero(is_not_a_bit) != nulls:
        return None
    return _Bits(values == 1, is_missing=is_not_a_bit)


def _as_unsigned(integers: Array) -> Array:
    """View negative integers as huge ones, so that one comparison finds whatever is neither 0 nor 1."""
    return integers.view(f"u{integers.itemsize}")
