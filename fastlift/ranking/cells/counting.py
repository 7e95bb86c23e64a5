"""The first scan: sum every row into its segment's cell."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from fastlift import limits
from fastlift.arrays import Array
from fastlift.ranking.cells.grid import Grid
from fastlift.ranking.groups import RowCounter
from fastlift.ranking.sums import Factors, Layout, Sums, row_factors
from fastlift.ranking.tally import POOLED, Tally
from fastlift.rows.plan import RowPlan
from fastlift.threads import thread_count


@dataclass(frozen=True)
class Slots:
    """Numbers every cell that one model could have: the pooled group's, then each segment's wider ones."""

    grid: Grid
    wide_cell: Array  # a segment's cell for each cell of the grid

    @property
    def width(self) -> int:
        return int(self.wide_cell[-1]) + 1

    def among_segments(self, segment: Array, cell: Array) -> Array:
        """Counted from the first segment's first slot."""
        slots = segment * self.width
        slots += cell if self.width == self.grid.count else self.wide_cell.take(cell)
        return slots

    def of_scores(self, groups: Array, scores: Array) -> Array:
        cell = self.grid.locate(scores.ravel()).reshape(scores.shape).astype(np.intp)
        return np.where(groups == POOLED, cell, self.grid.count + (groups - 1) * self.width + self.wide_cell.take(cell))


@dataclass(frozen=True)
class Cells:
    """One model's cells that hold rows, as a coarse tally."""

    slots: Slots
    slot: Array
    tally: Tally

    def only(self, *, pooled: bool) -> "Cells":
        kept = np.flatnonzero((self.tally.group == POOLED) == pooled)
        return replace(self, slot=self.slot[kept], tally=self.tally.take(kept))


def pooled_cell_count(plan: RowPlan, layouts: Sequence[Layout], rows: int) -> int:
    """Fewer pay off with more than the plain run's two sums, or where all rows get sorted anyway."""
    is_costly = plan.options.auc or sum(len(own.products) for own in layouts) > 2
    most = min(limits.MAX_CELLS / (2 if is_costly else 1), _most_cells(layouts) / limits.USUAL_SEGMENTS)
    return int(min(_cells_for(rows / limits.USUAL_SEGMENTS) + 2, max(most, 1)))


def _most_cells(layouts: Sequence[Layout]) -> float:
    """Of one model's segments together."""
    sums = max(thread_count(), 2) * sum(2 * len(own.products) for own in layouts)
    return min(limits.COUNTER_SUMS / sums, limits.COUNTER_CELLS)


def _cells_for(rows: float) -> float:
    """More cells leave fewer rows to sort, but each costs as much as sorting a few rows."""
    return float(limits.CELLS_PER_ROOT * rows**0.5)


class CellCounter:
    def __init__(self, plan: RowPlan, layouts: Sequence[Layout], grids: Sequence[Grid], rows: int, bins: int) -> None:
        self.rows = RowCounter(plan, bins)
        most_cells = _most_cells(layouts)
        self.tables = [_CellTable(grid, layout, rows, most_cells) for grid, layout in zip(grids, layouts, strict=True)]

    def add(self, rows: pl.DataFrame) -> None:
        batch = self.rows.read(rows)
        for table, score, side in zip(self.tables, batch.scores, batch.sides, strict=True):
            table.make_room(self.rows.segments)
            table.add(batch.segment, score, row_factors(score, side, batch.factors, is_finite=batch.is_finite))

    def merge(self, other: Self) -> None:
        numbers = self.rows.merge(other.rows)
        for table, theirs in zip(self.tables, other.tables, strict=True):
            table.merge(theirs, numbers)


class _CellTable:
    """One model's sums, as a dense array of products x segments x sides x cells.

    As segments appear, their cells widen. The pooled group keeps the narrow cells: it is the sum of the
    segments until they first widen, and counted apart from then on.
    """

    def __init__(self, grid: Grid, layout: Layout, rows: int, most_cells: float) -> None:
        self._grid, self._layout, self._rows, self._most_cells = grid, layout, rows, most_cells
        self._halvings = 0
        self._starts = self._wide_cell = grid.coarse_starts(0)
        self._sums = np.zeros((len(layout.products), 1, 2, grid.count))
        self._pooled: Array | None = None

    def add(self, segment: Array, score: Array, factors: Factors) -> None:
        cell = self._grid.locate(score)
        if self._pooled is not None:
            self._add_up(self._pooled, factors["side"] * self._grid.count + cell, factors)
            cell = self._wide_cell.take(cell)
        # The sides lie apart, so that a rare one takes no room in the processor's cache.
        slot = segment * (2 * len(self._starts))
        slot += factors["side"] * np.uint16(len(self._starts)) + cell
        self._add_up(self._sums, slot.astype(np.intp), factors)

    def make_room(self, segments: int, halvings: int = 0) -> None:
        room = self._sums.shape[1]
        if segments <= room and halvings <= self._halvings:
            return
        halvings = max(halvings, self._halvings)
        capacity = room if segments <= room else max(segments, room * 9 // 8)
        width = min(self._most_cells / capacity, _cells_for(self._rows / capacity))
        while 1 < len(starts := self._grid.coarse_starts(halvings)) > (width if width >= limits.LEAST_CELLS else 1):
            halvings += 1
        if halvings > self._halvings:
            self._pooled = self._pooled_sums()
            self._sums = np.add.reduceat(self._sums, self._starts.searchsorted(starts), axis=-1)
            self._halvings, self._starts = halvings, starts
            self._wide_cell = (starts.searchsorted(np.arange(self._grid.count), side="right") - 1).astype(np.uint16)
        if capacity > room:
            self._sums = np.pad(self._sums, ((0, 0), (0, capacity - room), (0, 0), (0, 0)))

    def merge(self, other: Self, numbers: Array) -> None:
        self.make_room(int(numbers.max(initial=0)) + 1, other._halvings)
        other.make_room(0, self._halvings)
        self.make_room(0, other._halvings)
        if self._pooled is not None:
            self._pooled += other._pooled_sums()
        self._sums[:, numbers] += other._sums[:, : len(numbers)]

    def occupied(self, order: Array) -> Cells:
        """With the segments in the given order."""
        grid, width, pooled = self._grid, len(self._starts), self._pooled_sums()
        is_used, lines = pooled[0].any(axis=0), self._sums[0]
        pooled_cell, slot = np.flatnonzero(is_used), np.flatnonzero(((lines[:, 0] + lines[:, 1]) > 0)[order])
        segment, cell = np.divmod(slot, width)
        places = (2 * order.take(segment) + np.array([[0], [1]])) * width + cell
        sums = {
            product: np.hstack([of_pooled[:, pooled_cell], of_segments.take(places)])
            for product, of_pooled, of_segments in zip(self._layout.products, pooled, self._sums, strict=True)
        }

        # A wide cell has a single score if the only narrow cell in it that holds rows does.
        only_score = np.fmax.reduceat(np.where(is_used, grid.only_score, np.nan), self._starts)
        only_score[np.add.reduceat(is_used, self._starts, dtype=np.intp) > 1] = np.nan
        score = np.concatenate([grid.only_score[pooled_cell], only_score.take(cell)])
        group = np.concatenate([np.full(len(pooled_cell), POOLED), segment + 1])
        tally = Tally(group, score, score, Sums(self._layout, sums))
        return Cells(Slots(grid, self._wide_cell), np.concatenate([pooled_cell, grid.count + slot]), tally)

    def _pooled_sums(self) -> Array:
        return self._sums.sum(axis=1) if self._pooled is None else self._pooled

    def _add_up(self, table: Array, slot: Array, factors: Factors) -> None:
        flat = table.reshape(len(table), -1)
        self._layout.add_up(dict(zip(self._layout.products, flat, strict=True)), slot, factors)
