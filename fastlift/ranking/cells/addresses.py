"""Divide a model's open cells into parts, and address each row to its cell's part."""

import numpy as np

from fastlift.arrays import Array, changes
from fastlift.engines.engine import Message
from fastlift.ranking.cells.lookup import OpenCellLookup
from fastlift.ranking.cells.open_cells import OpenCells
from fastlift.ranking.cells.packing import Rows, pack_by_part
from fastlift.ranking.cells.tags import MOST_CELLS_IN_PART, TAG, make_tags
from fastlift.ranking.groups import Groups

_PART = "part"  # a column that the rows have until they are sent

_WANTED_PARTS = 0.8 * 256  # with no more than 256 parts, one byte numbers them
_WANTED_MESSAGES = 200


class Addresses:
    """Where one model's rows go. The parts of all models are numbered together, this one's from `first_part` on."""

    def __init__(self, cells: OpenCells, groups: Groups, *, first_part: int, most_rows: int) -> None:
        """`most_rows` is how many one thread may sort at once."""
        lines = cells.lines.sum(axis=0)  # per cell, over both sides
        self.cells = cells
        self.lookup = OpenCellLookup(cells, segment_count=groups.count - 1)
        self._bounds = _part_bounds(lines, most_rows)
        part_count = len(self._bounds) - 1
        self.parts = range(first_part, first_part + part_count)
        # How many rows to gather before they are sent as one message.
        self.buffer_rows = int(np.clip(lines.sum() / _WANTED_MESSAGES, most_rows / 5, 4 * most_rows))
        part_numbers = np.arange(part_count, dtype=np.min_scalar_type(part_count))
        self._part_of_cell = np.repeat(part_numbers, np.diff(self._bounds))

    def cells_in(self, part: int) -> Array:
        """Return the indices of a part's open cells, which are consecutive."""
        index = part - self.parts.start
        return np.arange(self._bounds[index], self._bounds[index + 1])

    def addressed(self, cell: Array, columns: Rows) -> Rows:
        """Give rows their part, and a tag in place of their side. `cell` has the index of each row's open cell."""
        rows = {_PART: self._part_of_cell.take(cell), TAG: make_tags(cell, columns["side"]), **columns}
        del rows["side"]
        return rows

    def message(self, addressed: Rows) -> Message:
        """Pack rows that `addressed` returned, for the engine to send. They lose their column of parts."""
        part = addressed.pop(_PART)
        return pack_by_part(part, addressed, self.parts.start)


def _part_bounds(lines: Array, most_rows: int) -> Array:
    """The first cell of each part, and then the number of cells. `lines` has each cell's number of rows."""
    # Small parts sort within the processor's cache, but each costs a write per buffer.
    part_rows = np.clip(lines.sum() / _WANTED_PARTS, most_rows / 8, most_rows / 2)
    lines_before = np.cumsum(lines) - lines
    starts_part = changes(lines_before // part_rows)

    # A cell with more rows than that has a part to itself.
    is_alone = lines > part_rows
    starts_part |= is_alone
    starts_part[1:] |= is_alone[:-1]

    starts_part[::MOST_CELLS_IN_PART] = True
    return np.append(np.flatnonzero(starts_part), len(lines))
