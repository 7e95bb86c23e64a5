"""Find the open cell that a row lies in, if there is one."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from fastlift.arrays import Array
from fastlift.errors import source_changed
from fastlift.ranking.cells.open_cells import OpenCells

CLOSED = -1  # in place of an open cell's index

_FEW_OPEN = 0.25  # of the pooled group's cells


class OpenCellLookup:
    """Tables from the slots of one model to the indices of its open cells.

    Every cell that the model could have has a *slot*: the pooled group's cells come first, and then each segment's.
    """

    def __init__(self, cells: OpenCells, segment_count: int) -> None:
        self._cells = cells
        self._segment_count = segment_count
        self._pooled_slots = cells.slots.grid.count

    def __getstate__(self) -> dict[str, Any]:
        """The tables are large, so they are not pickled, but built where the rows are."""
        tables = ("_cell_of_slot", "_is_open", "_is_open_in_either")
        return {name: member for name, member in vars(self).items() if name not in tables}

    def pick(self, segment: Array, score: Array) -> Iterator[tuple[Array, Array]]:
        """Yield the indices of the rows that lie in open cells, and each such row's cell.

        That is done once for the pooled group and once for the segments, where they have open cells.
        """
        slots = self._cells.slots
        has_pooled = self._cells.slot[0] < self._pooled_slots
        has_segments = self._cells.slot[-1] >= self._pooled_slots
        pooled_slot = slots.grid.locate(score)
        if not has_segments:
            yield self._pick_by_slot(pooled_slot, first_slot=0)
            return

        segment_slot = slots.among_segments(segment, pooled_slot)
        candidates = None
        if has_pooled and self._is_open_in_either is not None:  # one look-up rules out most rows for both
            candidates = np.flatnonzero(self._is_open_in_either.take(segment_slot))
            pooled_slot = pooled_slot.take(candidates)
            segment_slot = segment_slot.take(candidates)
        if has_pooled:
            yield self._pick_by_slot(pooled_slot, first_slot=0, candidates=candidates)
        yield self._pick_by_slot(segment_slot, first_slot=self._pooled_slots, candidates=candidates)

    def cells_at(self, slots: Array) -> Array:
        """Return the open cell at each slot, or CLOSED."""
        return self._cell_of_slot.take(slots)

    def cells_of(self, group: Array, score: Array) -> Array:
        """Return each row's open cell, for a model whose every cell that holds rows is open."""
        cells = self.cells_at(self._cells.slots.of_scores(group, score))
        if cells.min() == CLOSED:
            raise source_changed()
        return cells

    def _pick_by_slot(self, slot: Array, first_slot: int, candidates: Array | None = None) -> tuple[Array, Array]:
        """`slot` counts from `first_slot`. It has an entry for every row, or for each row that `candidates` names."""
        picked = np.flatnonzero(self._is_open[first_slot:].take(slot))
        if len(picked) < len(slot):
            slot = slot.take(picked)
        if candidates is not None:
            picked = candidates.take(picked)
        return picked, self._cell_of_slot[first_slot:].take(slot)

    @cached_property
    def _cell_of_slot(self) -> Array:
        slot_count = self._pooled_slots + self._segment_count * self._cells.slots.width
        cell_of_slot = np.full(slot_count, CLOSED, dtype=np.int32)
        cell_of_slot[self._cells.slot] = np.arange(len(self._cells.slot))
        return cell_of_slot

    @cached_property
    def _is_open(self) -> Array:
        is_open: Array = self._cell_of_slot != CLOSED
        return is_open

    @cached_property
    def _is_open_in_either(self) -> Array | None:
        """For each slot of a segment, whether it or the pooled group's slot for the same scores is open.

        There is no such table if the segments' cells are wider, or if it would rule out too few rows.
        """
        in_pooled = self._is_open[: self._pooled_slots]
        in_segments = self._is_open[self._pooled_slots :]
        if self._cells.slots.width < self._pooled_slots or in_pooled.mean() > _FEW_OPEN:
            return None
        in_either: Array = in_segments | np.tile(in_pooled, self._segment_count)
        return in_either
