"""The first pass: sum every row into its segment's cell."""

from typing import Self

import numpy as np
import polars as pl

from fastlift import limits
from fastlift.arrays import Array
from fastlift.errors import FastliftError
from fastlift.ranking.grid import Grid
from fastlift.ranking.sums import Layout
from fastlift.rows.plan import RowPlan
from fastlift.rows.reader import Batch, BatchReader
from fastlift.text import quoted


class CellTable:
    """One model's sums, as a dense array of segments x cells x classes x products.

    As segments appear, their cells widen to keep the array within budget. The pooled group keeps the
    narrow cells: it is the sum of the segments until they first widen, and counted apart from then on.
    """

    def __init__(self, grid: Grid, layout: Layout, most_cells: int) -> None:
        self.grid, self.layout, self._most_cells = grid, layout, most_cells
        self.halvings = 0
        self.starts = grid.coarse_starts(0)
        self.wide_cell = self.starts
        self.sums = np.zeros((1, grid.count, 2, len(layout.products)))
        self._pooled: Array | None = None

    @property
    def pooled(self) -> Array:
        return self.sums.sum(axis=0) if self._pooled is None else self._pooled

    def add(self, batch: Batch, score: Array) -> None:
        cell = self.grid.locate(score)
        terms = list(self.layout.terms(batch.factors, score))
        if self._pooled is not None:
            add_terms(self._pooled, cell.astype(np.intp), batch.positive, terms)
            cell = self.wide_cell.take(cell)
        slot = batch.segment * len(self.starts)
        slot += cell
        add_terms(self.sums, slot, batch.positive, terms)

    def make_room(self, segments: int, halvings: int = 0) -> None:
        if segments <= len(self.sums) and halvings <= self.halvings:
            return
        halvings = max(halvings, self.halvings)
        rows = len(self.sums) if segments <= len(self.sums) else max(segments, len(self.sums) * 5 // 4)
        while 1 < len(starts := self.grid.coarse_starts(halvings)) > self._most_cells / rows:
            halvings += 1
        if halvings > self.halvings:
            self._pooled = self.pooled
            self.sums = np.add.reduceat(self.sums, self.starts.searchsorted(starts), axis=1)
            self.halvings, self.starts = halvings, starts
            self.wide_cell = starts.searchsorted(np.arange(self.grid.count), side="right") - 1
        if rows > len(self.sums):
            self.sums = np.concatenate([self.sums, np.zeros((rows - len(self.sums), *self.sums.shape[1:]))])

    def merge(self, other: Self, segment_of_row: Array) -> None:
        self.make_room(int(segment_of_row.max(initial=0)) + 1, other.halvings)
        other.make_room(0, self.halvings)
        self.make_room(0, other.halvings)
        if self._pooled is not None:
            self._pooled += other.pooled
        self.sums[segment_of_row] += other.sums[: len(segment_of_row)]


def add_terms(table: Array, slot: Array, positive: Array, terms: list[Array | float]) -> None:
    """Add each row's terms to `table[slot, class]`. Overwrites `slot`."""
    # A row's sums sit side by side, so that they share a cache line.
    slot += slot
    slot += positive
    by_term = table.reshape(-1, len(terms))
    for place, term in enumerate(terms):
        np.add.at(by_term[:, place], slot, term)


class Counter:
    """The accumulator of the first pass."""

    def __init__(self, plan: RowPlan, layout: Layout, grids: list[Grid], rows: int, bins: int) -> None:
        self.reader = BatchReader(plan)
        most_cells = min(limits.COUNTER_SUMS // (len(layout.products) * len(grids)), rows // limits.ROWS_PER_CELL)
        self.tables = [CellTable(grid, layout, most_cells) for grid in grids]
        self.left_out = np.zeros(1)
        self._bins = bins

    def add(self, rows: pl.DataFrame) -> None:
        batch = self.reader.read(rows)
        self._make_room()
        if len(batch.left_out):
            np.add.at(self.left_out, batch.left_out, 1.0)
        for table, score in zip(self.tables, batch.scores, strict=True):
            table.add(batch, score)

    def merge(self, other: Self) -> None:
        self.reader.findings.merge(other.reader.findings)
        theirs = other.reader.segments
        if theirs.count or not self.reader.plan.keys:
            codes = self.reader.segments.encode(theirs.keys) if theirs.count else np.zeros(1, dtype=np.intp)
            self._make_room()
            self.left_out[codes] += other.left_out[: len(codes)]
            for table, their_table in zip(self.tables, other.tables, strict=True):
                table.merge(their_table, codes)

    def _make_room(self) -> None:
        segments = self.reader.segments.count
        if segments > limits.MAX_SEGMENTS or max(segments, 1) * self._bins * len(self.tables) > limits.MAX_TABLE_ROWS:
            raise self._too_many_segments(segments)
        if segments > len(self.left_out):
            self.left_out = np.pad(self.left_out, (0, segments - len(self.left_out)))
        for table in self.tables:
            table.make_room(segments)

    def _too_many_segments(self, segments: int) -> FastliftError:
        rows, keys = self.reader.findings.counts["read"], self.reader.segments.keys
        for key, values in zip(self.reader.plan.keys, keys, strict=False):
            if values.n_unique() > max(rows / 4, 1000):
                return FastliftError(
                    f"{quoted(key.column)} looks like an identifier: it has {values.n_unique():,} values in the "
                    f"first {rows:,} rows. Give --by a column that groups rows, such as a region or a month"
                )
        return FastliftError(
            f"At least {segments:,} segments x {self._bins:,} bins x {len(self.tables)} models is past the limit of "
            f"{limits.MAX_SEGMENTS:,} segments and {limits.MAX_TABLE_ROWS:,} table rows. "
            "Use a coarser --by, fewer --bins, or --where"
        )
