"""A row on its way to a part has a *tag*, which holds both its open cell and its side in 16 bits.

The lowest bit is the side. The other 15 are the lowest bits of the cell's index, which are enough to tell a part's
cells apart.
"""

import numpy as np

from fastlift.arrays import Array, Runs
from fastlift.ranking.cells.narrowing import SortedRows
from fastlift.ranking.cells.packing import Rows
from fastlift.ranking.sums import row_factors

TAG = "tag"  # the column
MOST_CELLS_IN_PART = 2**15


def make_tags(cell: Array, side: Array) -> Array:
    """Return each row's tag, given the index of its open cell and its side."""
    tag = cell.astype(np.uint16) << 1
    tag |= side
    return tag


def place_in_part(tag: Array, part_cells: Array) -> Array:
    """Return which of its part's cells each row lies in, counted from 0."""
    first_tag = np.uint16(2 * (part_cells[0] % MOST_CELLS_IN_PART))
    return (tag - first_tag) >> 1  # tags wrap around at 16 bits, and so does this difference


def untagged(rows: Rows, part_cells: Array) -> SortedRows:
    """Turn the tags of a part's sorted rows back into cells and sides. This uses `rows` up."""
    tag = rows.pop(TAG)
    score = rows.pop("score")
    cell_runs = Runs(place_in_part(tag, part_cells))
    cell_runs.values = part_cells.take(cell_runs.values)
    side = (tag & 1).astype(bool)
    return SortedRows(cell_runs, score, row_factors(score, side, rows))
