"""`--cluster`: which columns could say that some rows are of one customer, and whether their values repeat."""

import re
from collections.abc import Iterable
from typing import Self

import numpy as np
import polars as pl

from fastlift import limits
from fastlift.arrays import Array, changes
from fastlift.errors import FastliftError
from fastlift.rows.columns import SourceColumns
from fastlift.rows.numbers import as_array
from fastlift.rows.plan import RowPlan
from fastlift.text import quoted

_USUAL_NAME = re.compile("u?id|(customer|client|account|user|member|policy|patient|loan)(id|no|number|key)?")
_LEAST_VALUES = 50  # a column with fewer is a kind of customer, rather than a customer


def is_named_like_id(name: str) -> bool:
    """Say whether a name is one such as "id", "CustomerID" or "Account No."."""
    return bool(_USUAL_NAME.fullmatch(re.sub(r"[\W_]", "", name).casefold()))


def candidates(plan: RowPlan, columns: SourceColumns) -> list[str]:
    """List the column that `--cluster` names or, without that option, those that it could default to."""
    options = plan.options
    if options.is_clustered:
        assert options.cluster
        name = columns.require(options.cluster, "--cluster")
        if not _can_hold_ids(columns.schema[name]):
            raise FastliftError(f"{quoted(name)} holds {columns.schema[name]} values. Give --cluster a column of ids")
        return [name]
    if options.cluster or options.count:  # a line that stands for many rows is no one customer's
        return []

    measured = {number.name for number in plan.numbers.values()}  # "loan" may well be an amount
    return [name for name in readable_ids(columns) if name not in measured]


def readable_ids(columns: SourceColumns) -> list[str]:
    """List the columns with the name of an id that every part of the source has, in types that fit together."""
    names = []
    for name in sorted(filter(is_named_like_id, columns.names)):
        dtypes = {part.schema.get(name) for part in columns.source.parts if part.schema}
        do_types_fit = len(dtypes) == 1 or pl.Binary not in dtypes
        is_in_every_part = all(dtype is not None and _can_hold_ids(dtype) for dtype in dtypes)
        if is_in_every_part and do_types_fit and name not in columns.source.repeated_names:
            names.append(name)
    return names


def _can_hold_ids(dtype: pl.DataType) -> bool:
    return not dtype.is_nested() and dtype not in (pl.Object, pl.Duration)


class Repeats:
    """The accumulator that finds which of a plan's `ids` repeats most."""

    def __init__(self, roles: Iterable[str]) -> None:
        self._values = {role: _DistinctValues() for role in roles}

    def add(self, rows: pl.DataFrame) -> None:
        for role, values in self._values.items():
            values.add(as_array(rows[role].drop_nulls()))

    def merge(self, other: Self) -> None:
        for role, values in self._values.items():
            values.merge(other._values[role])

    def most_repeated(self) -> str | None:
        """Return the role with the most rows per value, among those that repeat and have enough values."""
        rows_per_value = {}
        for role, values in self._values.items():
            distinct = values.count()
            if values.repeats and distinct >= _LEAST_VALUES:
                rows_per_value[role] = values.rows / distinct
        return max(rows_per_value, key=rows_per_value.__getitem__, default=None)


class _DistinctValues:
    """Counts distinct hashes exactly up to `limits.EXACT_ID_ROWS`, and from there on in a sample of the values.

    Such a sample holds all the rows of an id or none of them, so it shows repeats however far apart they lie.
    """

    def __init__(self) -> None:
        self.rows = 0
        self.repeats = False  # it is known only after `count`
        self._chunks: list[Array] = []
        self._halvings = 0  # of the range of the hashes that are kept

    def add(self, hashes: Array) -> None:
        self.rows += len(hashes)
        self._keep([hashes])

    def merge(self, other: Self) -> None:
        self.rows += other.rows
        self.repeats |= other.repeats
        self._halvings = max(self._halvings, other._halvings)
        self._keep(other._chunks)

    def count(self) -> int:
        """Return how many distinct values there are."""
        self._drop_repeats()
        return len(self._chunks[0]) << self._halvings

    def _keep(self, chunks: list[Array]) -> None:
        self._chunks += map(self._sampled, chunks)
        if self.rows <= limits.EXACT_ID_ROWS or sum(map(len, self._chunks)) <= 2 * limits.SAMPLED_IDS:
            return
        self._drop_repeats()
        while len(self._chunks[0]) > limits.SAMPLED_IDS:
            self._halvings += 1
            self._chunks = [self._sampled(self._chunks[0])]

    def _sampled(self, hashes: Array) -> Array:
        if not self._halvings:
            return hashes
        sampled: Array = hashes[hashes < np.uint64(2**64 >> self._halvings)]
        return sampled

    def _drop_repeats(self) -> None:
        hashes = self._sampled(np.concatenate([np.zeros(0, dtype=np.uint64), *self._chunks]))
        hashes.sort()
        is_new = changes(hashes)
        if not is_new.all():
            self.repeats = True
            hashes = hashes[is_new]
        self._chunks = [hashes]
