"""What a first look at all rows settles: the segments, their totals, and the rows left out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from fastlift import limits
from fastlift.arrays import Array, add_at
from fastlift.errors import FastliftError
from fastlift.ranking.sums import SIZE, Sums
from fastlift.ranking.tally import POOLED
from fastlift.rows.plan import RowPlan
from fastlift.rows.reader import Batch, BatchReader, Census
from fastlift.sources.partitions import lossless_type, parse_as
from fastlift.text import quoted


@dataclass(frozen=True)
class Groups:
    """The pooled rows, then each segment in order."""

    plan: RowPlan
    keys: pl.DataFrame  # one row per segment, as batches hold them
    segments: pl.DataFrame  # the same, as results show them
    totals: tuple[Sums, ...]  # per model, with an item per group
    left_out: Array  # per group
    census: Census
    negative_weight: float  # what --base-rate multiplies a negative's weight by. The totals have it already

    @property
    def count(self) -> int:
        return self.keys.height + 1


class RowCounter:
    """Reads batches, numbering the segments as they are met."""

    def __init__(self, plan: RowPlan, bins: int) -> None:
        self.plan, self.reader, self._bins = plan, BatchReader(plan), bins
        self.left_out = np.zeros(1)

    @property
    def segments(self) -> int:
        return max(self.reader.segments.count, 1)

    def read(self, rows: pl.DataFrame) -> Batch:
        batch = self.reader.read(rows)
        self._make_room()
        if len(batch.left_out):
            add_at(self.left_out, batch.left_out, None)
        return batch

    def merge(self, other: Self) -> Array:
        """Returns this counter's number for each of the other's segments."""
        self.reader.census.merge(other.reader.census)
        theirs = other.reader.segments
        numbers = np.zeros(0 if self.plan.keys else 1, dtype=np.intp)
        numbers = self.reader.segments.encode(theirs.keys.get_columns()) if theirs.count else numbers
        self._make_room()
        self.left_out[numbers] += other.left_out[: len(numbers)]
        return numbers

    def order(self) -> Array:
        """The segments' numbers, in the order that results show them. Refuses rows that cannot be evaluated."""
        self.reader.census.check(self.plan)
        if not self.plan.keys:
            return np.zeros(0, dtype=np.intp)
        order = self._shown().select(pl.arg_sort_by(self.plan.key_names, nulls_last=True))
        return order.to_series().to_numpy().astype(np.intp)

    def groups(self, order: Array, totals: Sequence[Sums]) -> Groups:
        keys, segments = self.reader.segments.keys, self._shown()
        keys, segments = (keys[order], segments[order]) if self.plan.keys else (keys, segments)
        left_out = np.concatenate([[self.left_out.sum()], self.left_out[order]])
        weight = _negative_weight(totals[0], self.plan.options.base_rate)
        reweighted = tuple(own.reweighted(weight) for own in totals)
        return Groups(self.plan, keys, segments, reweighted, left_out, self.reader.census, weight)

    def _shown(self) -> pl.DataFrame:
        columns = []
        for key, values in zip(self.plan.keys, self.reader.segments.keys, strict=True):
            if not key.period and key.dtype != pl.Datetime:
                values = values.cast(key.dtype)
                values = parse_as(values, lossless_type(values)) if key.untyped else values
            columns.append(values)
        return pl.DataFrame(columns)

    def _make_room(self) -> None:
        segments, models = self.segments, len(self.plan.scores)
        if segments > limits.MAX_SEGMENTS or segments * self._bins * models > limits.MAX_TABLE_ROWS:
            raise self._too_many_segments(segments, models)
        if segments > len(self.left_out):
            self.left_out = np.pad(self.left_out, (0, segments - len(self.left_out)))

    def _too_many_segments(self, segments: int, models: int) -> FastliftError:
        rows = self.reader.census.counts["read"]
        for key, values in zip(self.plan.keys, self.reader.segments.keys, strict=False):
            if values.n_unique() > max(rows / 4, 1000):
                return FastliftError(
                    f"{quoted(key.column)} looks like an identifier: it has {values.n_unique():,} values in the "
                    f"first {rows:,} rows. Give --by a column that groups rows, such as a region or a month"
                )
        return FastliftError(
            f"At least {segments:,} segments x {self._bins:,} bins x {models} models is past the limit of "
            f"{limits.MAX_SEGMENTS:,} segments and {limits.MAX_TABLE_ROWS:,} table rows. "
            "Use a coarser --by, fewer --bins, or --where"
        )


def _negative_weight(totals: Sums, base_rate: float | None) -> float:
    negative_size, positive_size = totals[SIZE][:, POOLED]
    if not (base_rate and totals.positives[POOLED] and negative_size):
        return 1.0
    weight = float((totals.positives[POOLED] / base_rate - positive_size) / negative_size)
    if weight <= 0:
        raise FastliftError(f"--base-rate {base_rate:g} is above the rate of the positives' own exposure. Lower it")
    return weight
