"""A special case of the second scan: the segments reuse the pooled group's sorted rows.

A row is in two groups, so it is usually sent twice: to its pooled cell, and to its segment's cell. But a rank statistic
opens every pooled cell, and then the pooled group's parts get all the rows anyway. So each row is sent there alone,
with its segment. Once a part is sorted, a stable sort by segment puts each segment's rows in rank order too.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastlift.arrays import Array, Runs
from fastlift.errors import source_changed
from fastlift.ranking.cells.lookup import CLOSED, OpenCellLookup
from fastlift.ranking.cells.narrowing import SortedRows
from fastlift.ranking.cells.open_cells import OpenCells, Piece
from fastlift.ranking.cells.packing import Rows
from fastlift.ranking.cells.reducing import Reduction, reduce_sorted
from fastlift.ranking.groups import Groups
from fastlift.ranking.paired import paired_models
from fastlift.ranking.placements import Pair
from fastlift.ranking.tally import POOLED
from fastlift.rows.batch import Batch

_SEGMENT = "segment"  # the column


def models_that_can_reuse(cells_by_model: Sequence[OpenCells], pairs: Sequence[Pair], most_rows: int) -> set[int]:
    """Return the indices of the models whose segments can be read off the pooled group's rows."""
    able = {model_index for model_index, cells in enumerate(cells_by_model) if _can_reuse(cells, most_rows)}
    # Paired models hand the same rows on to one another, so either all of them do it or none.
    paired = paired_models(pairs)
    return able if paired <= able else able - paired


def _can_reuse(cells: OpenCells, most_rows: int) -> bool:
    is_pooled = cells.group == POOLED
    if not cells.marks.statistics or not is_pooled.any() or is_pooled.all():
        return False
    # Each cell of a segment must lie whole in the rows that are sorted together.
    segments_have_pooled_cells = cells.slots.width == cells.slots.grid.count
    has_large_cell = cells.lines.sum(axis=0).max() > most_rows
    return segments_have_pooled_cells and not has_large_cell


class SegmentRows(NamedTuple):
    """Those of a pooled part's rows that lie in their segments' open cells, sorted by segment and reduced."""

    reduction: Reduction
    rows: SortedRows
    pooled_index: Array  # where each of them is among the pooled part's sorted rows


class SegmentReuse:
    """Makes one model's pieces for the segments out of its pooled group's sorted rows."""

    def __init__(self, cells: OpenCells, groups: Groups) -> None:
        """`cells` are the model's open cells of all groups."""
        self._cells = cells.only(pooled=False)
        self._lookup = OpenCellLookup(self._cells, segment_count=groups.count - 1)
        self._slot_of_pooled_cell = cells.slot[cells.group == POOLED].astype(np.uint16)
        self._segment_type = np.min_scalar_type(groups.count)
        self._negative_weight = groups.negative_weight

    def extra_columns(self, batch: Batch) -> Rows:
        """Return what a batch's rows must take along to their pooled cells."""
        return {_SEGMENT: batch.segment.astype(self._segment_type)}

    def pieces(self, pooled: Reduction) -> list[Piece]:
        """Return the piece that a pooled part's rows make of the segments, if they make one."""
        (pooled_rows,) = pooled.chunks
        in_segments = self.reduce(pooled_rows)
        return [in_segments.reduction.piece] if in_segments else []

    def reduce(self, pooled: SortedRows) -> SegmentRows | None:
        """Sort a pooled part's rows by segment, and reduce them. Returns None if none is in a segment's open cell."""
        order, cell_runs = self._order_by_segment(pooled)
        if not len(order):
            return None
        factors = {name: column.take(order) for name, column in pooled.factors.items() if name != _SEGMENT}
        # `row_factors` copies the scores only to replace infinities. Without any, one array serves as both.
        is_finite = pooled.factors["score"] is pooled.score
        score = factors["score"] if is_finite else pooled.score.take(order)
        rows = SortedRows(cell_runs, score, factors)

        start = self._cells.before.take(cell_runs.values)
        reduction = reduce_sorted(self._cells, rows, start, self._negative_weight)
        if not np.array_equal(reduction.lines_per_cell(), self._cells.lines[:, cell_runs.values]):
            raise source_changed()
        return SegmentRows(reduction, rows, order)

    def _order_by_segment(self, pooled: SortedRows) -> tuple[Array, Runs]:
        """The indices of the rows in the segments' open cells, by segment and then by rank; and those cells."""
        order = pooled.factors[_SEGMENT].argsort(kind="stable")
        segment = pooled.factors[_SEGMENT].take(order)
        pooled_slot = pooled.cells.spread(self._slot_of_pooled_cell.take(pooled.cells.values)).take(order)

        # Rows that share their segment and their pooled cell are one cell of that segment.
        runs = Runs(pooled_slot, within=segment)
        slots = self._cells.slots
        segment_slot = slots.among_segments(segment.take(runs.first).astype(np.intp), runs.values)
        cell = self._lookup.cells_at(slots.grid.count + segment_slot)

        is_open = cell != CLOSED
        if not is_open.all():
            order = order[runs.spread(is_open)]
        return order, Runs.of_lengths(cell[is_open], runs.lengths[is_open])
