"""Sort the rows that were sent to a part, and reduce them to a piece of the tally."""

from collections.abc import Iterable

import numpy as np

from fastlift.arrays import Array, Runs
from fastlift.errors import source_changed
from fastlift.ranking.cells.narrowing import Intervals, SortedRows, find_intervals, narrow
from fastlift.ranking.cells.open_cells import OpenCells
from fastlift.ranking.cells.packing import Rows
from fastlift.ranking.cells.sorting import rank_order
from fastlift.ranking.cells.tags import TAG, place_in_part, untagged
from fastlift.ranking.sums import LINES, Sums


class Reduction:
    """Some sorted rows of open cells, and the `piece` of the tally that they come to.

    The other members serve the special cases, which go on working with the sorted rows.
    """

    def __init__(self, cells: OpenCells, intervals: Intervals, start: Sums, chunks: Iterable[SortedRows]) -> None:
        """Narrow the rows' intervals to a piece.

        Args:
            start: The sums of each cell's better rows that are not among these, of shape (side, cell).
            chunks: The rows themselves. They are one chunk, unless they are a single tie too large to hold at once.
        """
        self.cells = cells
        self.chunks = chunks
        self.piece, self.placements = narrow(cells, intervals, start)
        self._intervals = intervals

    def lines_per_cell(self) -> Array:
        """Count the rows in each of the cells that they lie in. The shape is (side, cell)."""
        tally = self._intervals.tally  # its `group` is the cell
        return Runs(tally.group).sum(tally.sums[LINES])

    def interval_of_each_row(self, chunk: SortedRows) -> Array:
        """Return the index that each row of one of the chunks has in `placements`."""
        lengths = self._intervals.lengths
        if len(lengths) == 1:  # the only case in which a chunk may be less than all the rows
            return np.zeros(len(chunk.score), dtype=np.intp)
        return np.repeat(np.arange(len(lengths)), lengths)


def sort_and_reduce(cells: OpenCells, part_cells: Array, rows: Rows, start: Sums, negative_weight: float) -> Reduction:
    """Sort and reduce the tagged rows of some consecutive open cells, whose indices are `part_cells`.

    `rows` is emptied a column at a time, so that the rows are never held twice. `start` is as in `Reduction`.
    """
    sorted_rows = _sorted(cells, part_cells, rows)
    if len(sorted_rows.cells.first) != len(part_cells):
        raise source_changed()
    return reduce_sorted(cells, sorted_rows, start, negative_weight)


def reduce_sorted(cells: OpenCells, rows: SortedRows, start: Sums, negative_weight: float) -> Reduction:
    """Reduce rows that are in rank order already. `start` is as in `Reduction`."""
    return Reduction(cells, find_intervals(cells, rows, start, negative_weight), start, [rows])


def _sorted(cells: OpenCells, part_cells: Array, rows: Rows) -> SortedRows:
    # Within a group the order of the scores is that of the cells too, so the cell need not be sorted by.
    group_of_cell = cells.group[part_cells] - cells.group[part_cells[0]]
    has_several_groups = group_of_cell[-1] > 0
    group = group_of_cell.take(place_in_part(rows[TAG], part_cells)) if has_several_groups else None
    order = rank_order(group, rows["score"])
    return untagged({name: rows.pop(name).take(order) for name in list(rows)}, part_cells)
