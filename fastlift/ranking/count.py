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
    """One model's sums, as a dense array of products x segments x classes x cells.

    As segments appear, their cells widen to keep the array within budget. The pooled group keeps the
    narrow cells: it is the sum of the segments until they first widen, and counted apart from then on.
    """

    def __init__(self, grid: Grid, layout: Layout, most_cells: int) -> None:
        self.grid, self.layout, self._most_cells = grid, layout, most_cells
        self.halvings = 0
        self.starts = grid.coarse_starts(0)
        self.wide_cell = self.starts
        self.sums = np.zeros((len(layout.products), 1, 2, grid.count))
        self._pooled: Array | None = None

    @property
    def pooled(self) -> Array:
        return self.sums.sum(axis=1) if self._pooled is None else self._pooled

    def add(self, batch: Batch, score: Array) -> None:
        cell = self.grid.locate(score)
        terms = list(self.layout.terms(batch.factors, score))
        if self._pooled is not None:
            self._add_terms(self._pooled, batch.positive * self.grid.count + cell, terms, batch.positive)
            cell = self.wide_cell.take(cell)
        # The classes lie apart, so that a rare one takes no room in the processor's cache.
        slot = batch.segment * 2
        slot += batch.positive
        slot *= len(self.starts)
        slot += cell
        self._add_terms(self.sums, slot, terms, batch.positive)

    def make_room(self, segments: int, halvings: int = 0) -> None:
        room = self.sums.shape[1]
        if segments <= room and halvings <= self.halvings:
            return
        halvings = max(halvings, self.halvings)
        rows = room if segments <= room else max(segments, room * 5 // 4)
        while 1 < len(starts := self.grid.coarse_starts(halvings)) > self._most_cells / rows:
            halvings += 1
        if halvings > self.halvings:
            self._pooled = self.pooled
            self.sums = np.add.reduceat(self.sums, self.starts.searchsorted(starts), axis=-1)
            self.halvings, self.starts = halvings, starts
            self.wide_cell = starts.searchsorted(np.arange(self.grid.count), side="right") - 1
        if rows > room:
            self.sums = np.pad(self.sums, ((0, 0), (0, rows - room), (0, 0), (0, 0)))

    def merge(self, other: Self, segment_of_row: Array) -> None:
        self.make_room(int(segment_of_row.max(initial=0)) + 1, other.halvings)
        other.make_room(0, self.halvings)
        self.make_room(0, other.halvings)
        if self._pooled is not None:
            self._pooled += other.pooled
        self.sums[:, segment_of_row] += other.sums[:, : len(segment_of_row)]

    def _add_terms(self, table: Array, slot: Array, terms: list[Array | float], positive: Array) -> None:
        for product, sums, term in zip(self.layout.products, table, terms, strict=True):
            if self.layout.is_of_positives(product):
                rows = np.flatnonzero(positive)
                np.add.at(sums.reshape(-1), slot.take(rows), np.take(term, rows))
            else:
                np.add.at(sums.reshape(-1), slot, term)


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
            codes = (
                self.reader.segments.encode(theirs.keys.get_columns()) if theirs.count else np.zeros(1, dtype=np.intp)
            )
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
