"""Which part each row of an open cell goes to."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fastlift.arrays import Array, changes
from fastlift.engines.engine import Parcels
from fastlift.errors import source_changed
from fastlift.ranking.cells.open_cells import OpenCells
from fastlift.ranking.cells.sorting import Rows, split_by

_RADIX = 256  # with no more parts than this, one byte numbers them
_MOST_CELLS = 2**15  # in a part, so that tags tell them apart


@dataclass(frozen=True)
class Addresses:
    """Where one model's rows go. A row's `tag` is twice the number of its open cell, plus its side, in 16 bits."""

    cells: OpenCells
    segments: int
    first_part: int
    bounds: Array  # each part's first cell, and the end
    buffer_rows: int

    @classmethod
    def of(cls, cells: OpenCells, segments: int, first_part: int, most_rows: int) -> "Addresses":
        lines = cells.lines.sum(axis=0)
        # Small parts sort within the processor's cache, but each costs a write per buffer.
        part_rows = np.clip(lines.sum() / (0.8 * _RADIX), most_rows / 8, most_rows / 2)
        starts = changes((np.cumsum(lines) - lines) // part_rows) | (lines > part_rows)
        starts[1:] |= lines[:-1] > part_rows
        starts[::_MOST_CELLS] = True
        buffer_rows = int(np.clip(lines.sum() / 200, most_rows / 5, 4 * most_rows))
        return cls(cells, segments, first_part, np.append(np.flatnonzero(starts), len(lines)), buffer_rows)

    def __getstate__(self) -> dict[str, Any]:
        """The look-up tables are large, so they are built where the rows are."""
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def pick(self, segment: Array, score: Array) -> Iterator[tuple[Array, Array]]:
        """The rows that lie in open cells, and those cells: once for the pooled group, once for the segments."""
        slots, count = self.cells.slots, self.cells.slots.grid.count
        cell, (is_open, is_either_open) = slots.grid.locate(score), self._is_open
        places = [(cell, 0)] if self.cells.slot[0] < count else []
        places += [(slots.among_segments(segment, cell), count)] if self.cells.slot[-1] >= count else []
        near = None
        if is_either_open is not None and len(places) == 2:  # one look-up rules out most rows for both
            near = np.flatnonzero(is_either_open.take(places[1][0]))
            places = [(place.take(near), first) for place, first in places]
        for place, first in places:
            rows = np.flatnonzero(is_open[first:].take(place))
            cells = self._cell_of_slot[first:].take(place if len(rows) == len(place) else place.take(rows))
            yield rows if near is None else near.take(rows), cells

    def cells_at(self, slots: Array) -> Array:
        """-1 where a slot is closed."""
        return self._cell_of_slot.take(slots)

    def cells_of(self, group: Array, score: Array) -> Array:
        cells = self.cells_at(self.cells.slots.of_scores(group, score))
        if cells.min() < 0:
            raise source_changed()
        return cells

    def tagged(self, cell: Array, columns: Rows) -> Rows:
        tag = cell.astype(np.uint16) << 1
        tag |= columns.pop("side")
        return {"part": self._part_of_cell.take(cell), "tag": tag, **columns}

    def send(self, tagged: Rows) -> Parcels:
        return split_by(tagged.pop("part"), tagged, self.first_part)

    @cached_property
    def _cell_of_slot(self) -> Array:
        slots = self.cells.slots
        numbers = np.full(slots.grid.count + self.segments * slots.width, -1, dtype=np.int32)
        numbers[self.cells.slot] = np.arange(len(self.cells.slot))
        return numbers

    @cached_property
    def _is_open(self) -> tuple[Array, Array | None]:
        """Per slot; and, where few are, per segment's slot whether it or the pooled group's is."""
        is_open, count = self._cell_of_slot >= 0, self.cells.slots.grid.count
        if self.cells.slots.width < count or is_open[:count].mean() > 0.25:
            return is_open, None
        return is_open, is_open[count:] | np.tile(is_open[:count], self.segments)

    @cached_property
    def _part_of_cell(self) -> Array:
        parts = np.arange(len(self.bounds) - 1)
        return np.repeat(parts.astype(np.min_scalar_type(len(parts))), np.diff(self.bounds))
