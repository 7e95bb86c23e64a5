"""What a first look at all rows settles: the segments, their totals, and the rows left out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from fastlift import limits
from fastlift.arrays import Array, Runs, add_at
from fastlift.errors import FastliftError
from fastlift.ranking.marks import Marks
from fastlift.ranking.sums import NEGATIVES, POSITIVES, SIZE, Sums
from fastlift.ranking.tally import POOLED, Tally
from fastlift.rows.batch import Batch
from fastlift.rows.census import Census
from fastlift.rows.plan import RowPlan
from fastlift.rows.reader import BatchReader
from fastlift.sources.partitions import lossless_type, parse_as
from fastlift.text import quoted

# A column is taken for an identifier if it has more values than this, and fewer rows to a value than that.
_IDENTIFIER_VALUES = 1000
_IDENTIFIER_ROWS_PER_VALUE = 4


@dataclass(frozen=True)
class Groups:
    """The groups of a run: the pooled rows, then each segment in order."""

    plan: RowPlan
    keys: pl.DataFrame  # one row per segment, as batches hold them
    segments: pl.DataFrame  # the same, as results show them
    totals: tuple[Sums, ...]  # per model, of shape (side, group)
    left_out: Array  # per group, the lines that lack a value
    census: Census
    negative_weight: float  # what --base-rate multiplies a negative's weight by. The totals have it already

    @property
    def count(self) -> int:
        """The number of groups, with the pooled one."""
        return self.keys.height + 1


MarksFor = Callable[[Groups], Sequence[Marks]]  # gives each model's marks, once the groups are known


class RowCounter:
    """Reads the batches of a first scan, numbering the segments as they are met. Each thread or task has one."""

    def __init__(self, plan: RowPlan, bins: int) -> None:
        self.plan = plan
        self.reader = BatchReader(plan)
        self.left_out = np.zeros(1)  # per segment
        self._bins = bins

    @property
    def segments(self) -> int:
        """How many segments have been met. A run without segments has all its rows in one."""
        return max(self.reader.segments.count, 1)

    def read(self, rows: pl.DataFrame) -> Batch:
        """Turn a cleaned batch into arrays. Refuses more segments than the tables may hold."""
        batch = self.reader.read(rows)
        self._admit_new_segments()
        if len(batch.left_out):
            add_at(self.left_out, batch.left_out, None)
        return batch

    def merge(self, other: Self) -> Array:
        """Take in another counter's rows. Returns this counter's number for each of the other's segments."""
        self.reader.census.merge(other.reader.census)
        other_segments = other.reader.segments
        if other_segments.count:
            numbers = self.reader.segments.encode(other_segments.keys.get_columns())
        elif self.plan.keys:  # the other counter met no rows
            numbers = np.zeros(0, dtype=np.intp)
        else:  # both have all their rows in segment 0
            numbers = np.zeros(1, dtype=np.intp)
        self._admit_new_segments()
        self.left_out[numbers] += other.left_out[: len(numbers)]
        return numbers

    def order(self) -> Array:
        """Return the segments' numbers, in the order that results show them. Refuses rows that cannot be evaluated."""
        self.reader.census.check(self.plan)
        if not self.plan.keys:
            return np.zeros(0, dtype=np.intp)
        order = self._shown_keys().select(pl.arg_sort_by(self.plan.key_names, nulls_last=True))
        return order.to_series().to_numpy().astype(np.intp)

    def settle_groups(self, order: Array, tallies: Sequence[Tally]) -> tuple[Groups, list[Tally]]:
        """End the first scan: total each model's tally by group, and weight the negatives as --base-rate asks.

        The tallies must cover all the rows, and have their segments in the given `order`.
        Returns the groups, and the tallies with that weight.
        """
        group_count = len(order) + 1
        totals = [tally.sums.per_run(Runs(tally.group), group_count) for tally in tallies]
        negative_weight = _negative_weight(totals[0], self.plan.options.base_rate)
        keys = self.reader.segments.keys
        segments = self._shown_keys()
        if self.plan.keys:
            keys = keys[order]
            segments = segments[order]
        groups = Groups(
            plan=self.plan,
            keys=keys,
            segments=segments,
            totals=tuple(sums.reweighted(negative_weight) for sums in totals),
            left_out=np.concatenate([[self.left_out.sum()], self.left_out[order]]),
            census=self.reader.census,
            negative_weight=negative_weight,
        )
        return groups, [replace(tally, sums=tally.sums.reweighted(negative_weight)) for tally in tallies]

    def _shown_keys(self) -> pl.DataFrame:
        """The segments' keys, in the types that results show them in."""
        columns = []
        for key, column in zip(self.plan.keys, self.reader.segments.keys, strict=True):
            if not key.period and key.dtype != pl.Datetime:
                column = column.cast(key.dtype)
                if key.untyped:
                    column = parse_as(column, lossless_type(column))
            columns.append(column)
        return pl.DataFrame(columns)

    def _admit_new_segments(self) -> None:
        segments = self.segments
        models = len(self.plan.scores)
        if segments > limits.MAX_SEGMENTS or segments * self._bins * models > limits.MAX_TABLE_ROWS:
            raise self._too_many_segments(segments, models)
        if segments > len(self.left_out):
            self.left_out = np.pad(self.left_out, (0, segments - len(self.left_out)))

    def _too_many_segments(self, segments: int, models: int) -> FastliftError:
        rows = self.reader.census.counts.read
        for key, column in zip(self.plan.keys, self.reader.segments.keys, strict=False):
            if column.n_unique() > max(rows / _IDENTIFIER_ROWS_PER_VALUE, _IDENTIFIER_VALUES):
                return FastliftError(
                    f"{quoted(key.column)} looks like an identifier: it has {column.n_unique():,} values in the "
                    f"first {rows:,} rows. Give --by a column that groups rows, such as a region or a month"
                )
        return FastliftError(
            f"At least {segments:,} segments x {self._bins:,} bins x {models} models is past the limit of "
            f"{limits.MAX_SEGMENTS:,} segments and {limits.MAX_TABLE_ROWS:,} table rows. "
            "Use a coarser --by, fewer --bins, or --where"
        )


def _negative_weight(totals: Sums, base_rate: float | None) -> float:
    """The multiple of the negatives' weights that gives the pooled rows this rate of positives."""
    positives = totals.positives[POOLED]
    positive_size = totals[SIZE][POSITIVES, POOLED]
    negative_size = totals[SIZE][NEGATIVES, POOLED]
    if not (base_rate and positives and negative_size):
        return 1.0
    wanted_size = positives / base_rate
    weight = float((wanted_size - positive_size) / negative_size)
    if weight <= 0:
        raise FastliftError(f"--base-rate {base_rate:g} is above the rate of the positives' own exposure. Lower it")
    return weight
