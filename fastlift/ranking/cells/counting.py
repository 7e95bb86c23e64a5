"""The first scan: sum every row into its segment's cell.

The pooled group uses the cells of the grid. So do the segments, until there are too many of them for the memory
budget. Neighbouring cells are then joined into *wide cells*, which are the same for every segment.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from fastlift import limits
from fastlift.arrays import Array
from fastlift.ranking.cells.grid import Grid
from fastlift.ranking.groups import RowCounter
from fastlift.ranking.sums import LINES, NEGATIVES, POSITIVES, SIDES, Factors, Layout, Sums, row_factors
from fastlift.ranking.tally import POOLED, Tally
from fastlift.rows.plan import RowPlan
from fastlift.threads import thread_count

_PLAIN_PRODUCTS = 2  # a run with one score and no options sums no more than these
_EXTRA_CELLS = 2  # so that even a few rows get more than one cell
_LEAST_BUDGETED_THREADS = 2  # a lone thread gets no larger a table than each of two

# The axes of a `_CellTable`'s sums are the product, the segment, the side and the cell.
_SEGMENT_AXIS = 1
_CELL_AXIS = 3


@dataclass(frozen=True)
class Slots:
    """Numbers every cell that one series could have: the pooled group's, then each segment's wide ones.

    A cell's number is its *slot*. With a grid of 4 cells, joined in pairs, the slots are:

        cell of the grid    0  1  2  3
        pooled group        0  1  2  3
        first segment       4  4  5  5
        second segment      6  6  7  7

    Attributes:
        wide_cell: For each cell of the grid, the wide cell that holds it. Above, that is [0, 0, 1, 1].
    """

    grid: Grid
    wide_cell: Array

    @property
    def width(self) -> int:
        """The number of slots that each segment has."""
        return int(self.wide_cell[-1]) + 1

    def among_segments(self, segment: Array, cell: Array) -> Array:
        """Return the slot of each row's segment and grid cell, counted from the first segment's first slot.

        All three arrays have the shape (rows,). The first segment is number 0.
        """
        slots = segment * self.width
        if self.width == self.grid.count:
            slots += cell
        else:
            slots += self.wide_cell.take(cell)
        return slots

    def of_scores(self, groups: Array, scores: Array) -> Array:
        """Return the slot of each score in its group. `scores` may have any shape that `groups` broadcasts to."""
        cell = self.grid.locate(scores.ravel()).reshape(scores.shape).astype(np.intp)
        slot_in_segment = self.grid.count + (groups - 1) * self.width + self.wide_cell.take(cell)
        return np.where(groups == POOLED, cell, slot_in_segment)


@dataclass(frozen=True)
class Cells:
    """The cells of one series that hold rows, group by group and best first.

    Attributes:
        slots: How the cells are numbered.
        slot: Each cell's slot, in ascending order. The shape is (cells,).
        tally: An interval for each cell. Its scores are NaN, unless all the cell's rows are one heavy tie.
    """

    slots: Slots
    slot: Array
    tally: Tally

    def only(self, *, pooled: bool) -> "Cells":
        """Keep the pooled group's cells, or else those of the segments."""
        is_pooled = self.tally.group == POOLED
        kept = np.flatnonzero(is_pooled if pooled else ~is_pooled)
        return replace(self, slot=self.slot[kept], tally=self.tally.take(kept))


def pooled_cell_count(plan: RowPlan, layouts: Sequence[Layout], rows: int) -> int:
    """Decide how many cells a grid should have, given each series' layout and a rough count of the rows.

    The segments are not known yet, so it is as many as each of a usual number of them could keep.
    """
    most = float(limits.MAX_CELLS)
    # Fewer cells pay off with more than the plain run's sums, or where all rows get sorted anyway.
    if plan.options.auc or _product_count(layouts) > _PLAIN_PRODUCTS:
        most /= 2
    most = min(most, _cell_budget(layouts) / limits.USUAL_SEGMENTS)
    useful = _useful_cells(rows / limits.USUAL_SEGMENTS) + _EXTRA_CELLS
    return int(min(useful, max(most, 1)))


def _product_count(layouts: Sequence[Layout]) -> int:
    return sum(len(layout.products) for layout in layouts)


def _cell_budget(layouts: Sequence[Layout]) -> float:
    """Return how many cells all the segments of one series may have together."""
    counters = max(thread_count(), _LEAST_BUDGETED_THREADS)
    sums_per_cell = counters * len(SIDES) * _product_count(layouts)
    return min(limits.COUNTER_SUMS / sums_per_cell, limits.COUNTER_CELLS)


def _useful_cells(rows: float) -> float:
    """Return the best number of cells for a group. More leave fewer rows to sort, but each costs as much as a few."""
    return float(limits.CELLS_PER_ROOT * rows**0.5)


class CellCounter:
    """Sums batches of rows into cells. Each thread or Spark task fills one, and the engine merges them.

    Attributes:
        rows: Reads the batches, and numbers the segments in the order in which this counter meets them.
        tables: The sums of each series.
    """

    def __init__(self, plan: RowPlan, layouts: Sequence[Layout], grids: Sequence[Grid], rows: int, bins: int) -> None:
        """`layouts` and `grids` have an entry per series. `rows` is a rough count of the whole input."""
        self.row_counter = RowCounter(plan, bins)
        cell_budget = _cell_budget(layouts)
        self.tables = [_CellTable(grid, layout, rows, cell_budget) for grid, layout in zip(grids, layouts, strict=True)]

    def add(self, rows: pl.DataFrame) -> None:
        """Add one batch to the table of every series."""
        batch = self.row_counter.read(rows)
        for table, score, side in zip(self.tables, batch.scores, batch.sides, strict=True):
            table.make_room(self.row_counter.segments)
            table.add(batch.segment, score, row_factors(score, side, batch.factors, is_finite=batch.is_finite))

    def merge(self, other: Self) -> None:
        """Add all that another counter has counted. Its cells may be widened on the way."""
        segment_numbers = self.row_counter.merge(other.row_counter)
        for table, other_table in zip(self.tables, other.tables, strict=True):
            table.merge(other_table, segment_numbers)


class _CellTable:
    """The sums of one series, as a dense array of the shape (products, segments, sides, wide cells).

    As segments appear, their cells widen. The pooled group keeps the cells of the grid: it is the sum of the
    segments until they first widen, and is counted apart from then on.
    """

    def __init__(self, grid: Grid, layout: Layout, expected_rows: int, cell_budget: float) -> None:
        self._grid = grid
        self._layout = layout
        self._expected_rows = expected_rows
        self._cell_budget = cell_budget

        # Before any halving, each cell of the grid is a wide cell by itself.
        self._halvings = 0
        self._wide_starts = grid.coarse_starts(0)  # per wide cell: its first cell of the grid
        self._wide_cell = self._wide_starts  # per cell of the grid: the wide cell that holds it

        self._sums = np.zeros((len(layout.products), 1, len(SIDES), grid.count))
        self._pooled: Array | None = None  # (products, sides, cells of the grid), once it is counted apart

    @property
    def _width(self) -> int:
        """The number of wide cells."""
        return len(self._wide_starts)

    def add(self, segment: Array, score: Array, factors: Factors) -> None:
        """Add rows to their cells. Each array has the shape (rows,), and there must be room for their segments."""
        side = factors["side"]
        cell = self._grid.locate(score)
        if self._pooled is not None:
            self._add_up(self._pooled, side * self._grid.count + cell, factors)
            cell = self._wide_cell.take(cell)
        # This is the flat index of [segment, side, cell]. The sides lie apart, so that a rare one takes no room in
        # the processor's cache.
        place = segment * (len(SIDES) * self._width)
        place += side * np.uint16(self._width) + cell
        self._add_up(self._sums, place.astype(np.intp), factors)

    def make_room(self, segments: int) -> None:
        """Grow to hold this many segments, and widen the cells if the budget requires that."""
        self._resize(segments, self._halvings)

    def merge(self, other: Self, segment_numbers: Array) -> None:
        """Add another table's sums. `segment_numbers` has this table's number for each of the other's segments."""
        # Both need the same wide cells. Either may widen more than it is asked to, and the other must then follow.
        self._resize(int(segment_numbers.max(initial=0)) + 1, other._halvings)
        other._resize(0, self._halvings)
        self._resize(0, other._halvings)
        if self._pooled is not None:
            self._pooled += other._pooled_sums()
        self._sums[:, segment_numbers] += other._sums[:, : len(segment_numbers)]

    def occupied(self, order: Array) -> Cells:
        """Return the cells that hold rows. `order` lists the segments' numbers in the order of their groups."""
        lines_index = self._layout.products.index(LINES)
        pooled_sums = self._pooled_sums()
        has_rows = pooled_sums[lines_index].any(axis=0)  # per cell of the grid, on either side
        pooled_cell = np.flatnonzero(has_rows)

        # The slots are counted from the first segment's first, and `position` is a segment's place in `order`.
        lines = self._sums[lines_index]
        segment_slot = np.flatnonzero(((lines[:, NEGATIVES] + lines[:, POSITIVES]) > 0)[order])
        position, wide_cell = np.divmod(segment_slot, self._width)

        # These are the flat indices of [segment, side, wide cell], in the shape (sides, occupied wide cells).
        side = np.array(SIDES)[:, None]
        places = (len(SIDES) * order.take(position) + side) * self._width + wide_cell
        sums = {}
        for product, of_pooled, of_segments in zip(self._layout.products, pooled_sums, self._sums, strict=True):
            sums[product] = np.hstack([of_pooled[:, pooled_cell], of_segments.take(places)])

        score = np.concatenate([self._grid.only_score[pooled_cell], self._only_wide_scores(has_rows).take(wide_cell)])
        group = np.concatenate([np.full(len(pooled_cell), POOLED), position + 1])
        slot = np.concatenate([pooled_cell, self._grid.count + segment_slot])
        tally = Tally(group, score, score, Sums(self._layout, sums))
        return Cells(Slots(self._grid, self._wide_cell), slot, tally)

    def _only_wide_scores(self, has_rows: Array) -> Array:
        """Return each wide cell's single score, or NaN. It has one if all its rows are in one cell that does."""
        used_scores = np.where(has_rows, self._grid.only_score, np.nan)
        only_score: Array = np.fmax.reduceat(used_scores, self._wide_starts)
        used_cells = np.add.reduceat(has_rows, self._wide_starts, dtype=np.intp)
        only_score[used_cells > 1] = np.nan
        return only_score

    def _resize(self, segments: int, least_halvings: int) -> None:
        """Make room for at least this many segments, with cells that are at least this wide."""
        old_capacity = self._sums.shape[_SEGMENT_AXIS]
        if segments <= old_capacity and least_halvings <= self._halvings:
            return
        capacity = old_capacity
        if segments > old_capacity:  # growing by an eighth or more spares a copy for each new segment
            capacity = max(segments, old_capacity + old_capacity // 8)

        most_cells = self._most_cells_per_segment(capacity)
        halvings = max(least_halvings, self._halvings)
        wide_starts = self._grid.coarse_starts(halvings)
        while len(wide_starts) > most_cells:
            halvings += 1
            wide_starts = self._grid.coarse_starts(halvings)
        if halvings > self._halvings:
            self._widen(halvings, wide_starts)

        if capacity > old_capacity:
            padding = [(0, 0)] * self._sums.ndim
            padding[_SEGMENT_AXIS] = (0, capacity - old_capacity)
            self._sums = np.pad(self._sums, padding)

    def _most_cells_per_segment(self, segments: int) -> float:
        most = min(self._cell_budget / segments, _useful_cells(self._expected_rows / segments))
        if most < limits.LEAST_CELLS:
            return 1
        return max(most, 1)

    def _widen(self, halvings: int, wide_starts: Array) -> None:
        """Join the segments' cells into those that begin at `wide_starts`."""
        self._pooled = self._pooled_sums()
        self._sums = np.add.reduceat(self._sums, self._wide_starts.searchsorted(wide_starts), axis=_CELL_AXIS)
        self._halvings = halvings
        self._wide_starts = wide_starts
        wide_cell = wide_starts.searchsorted(np.arange(self._grid.count), side="right") - 1
        self._wide_cell = wide_cell.astype(np.uint16)

    def _pooled_sums(self) -> Array:
        """Return the pooled group's sums, in the shape (products, sides, cells of the grid)."""
        if self._pooled is not None:
            return self._pooled
        summed: Array = self._sums.sum(axis=_SEGMENT_AXIS)
        return summed

    def _add_up(self, table: Array, place: Array, factors: Factors) -> None:
        """Add each row's terms to `table`. `place` is the row's flat index over the axes that follow the product."""
        flat_tables = table.reshape(len(table), -1)
        self._layout.add_up(dict(zip(self._layout.products, flat_tables, strict=True)), place, factors)
