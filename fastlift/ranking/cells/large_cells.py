"""A special case of the second scan: a cell with too many rows to sort at once.

Such a cell has a part to itself. Its rows are set aside and split into ranges of scores, as in a quicksort, until each
range is small enough. The ranges are then sorted one by one, best first. A range that cannot be split is a single
tie, which needs no sorting: it is only summed, a chunk at a time.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from fastlift import limits
from fastlift.arrays import Array
from fastlift.engines.spill import Handle, Spill
from fastlift.ranking.cells.narrowing import Intervals, SortedRows, find_intervals
from fastlift.ranking.cells.open_cells import OpenCells
from fastlift.ranking.cells.packing import pack_by_part, unpack
from fastlift.ranking.cells.reducing import Reduction, sort_and_reduce
from fastlift.ranking.cells.tags import untagged
from fastlift.ranking.sums import LINES, Sums
from fastlift.ranking.tally import Tally

_SHARE_OF_MEMORY = 1 / 8  # of MEMORY_BYTES, for one cell
_SAMPLED_PER_CHUNK = 64
_PIVOTS_PER_SORT = 4  # for each time that the rows exceed what can be sorted at once
_MOST_PIVOTS = 100  # so that one byte numbers the ranges at and between them


class _ScoreRange(NamedTuple):
    """The rows of a cell that lie between two scores, set aside in packed chunks."""

    chunks: list[Handle]
    is_large_tie: bool  # they are too many to sort at once, but all have one score


def is_large_cell(cells: OpenCells, part_cells: Array, most_rows: int) -> bool:
    """Tell whether a part is a single cell with more rows than can be sorted at once."""
    return len(part_cells) == 1 and cells.lines[:, part_cells].sum() > most_rows


def reduce_large_cell(
    cells: OpenCells, part_cells: Array, chunks: Iterable[Array], most_rows: int, negative_weight: float
) -> Iterator[Reduction]:
    """Yield a reduction for each range of the cell's scores, best first. `part_cells` holds the cell's index alone."""
    start = cells.before.take(part_cells)
    with Spill(limits.MEMORY_BYTES * _SHARE_OF_MEMORY) as spill:
        for score_range in _split_into_ranges(chunks, most_rows, spill):
            if score_range.is_large_tie:
                reduction = _reduce_tie(cells, part_cells, score_range.chunks, spill, start, negative_weight)
            else:
                rows = unpack([spill.get(handle) for handle in score_range.chunks])
                reduction = sort_and_reduce(cells, part_cells, rows, start, negative_weight)
            yield reduction
            # The next range starts where this one ends.
            start += reduction.piece.tally.sums.map(lambda sums: sums.sum(axis=1, keepdims=True))


def _reduce_tie(
    cells: OpenCells, part_cells: Array, handles: list[Handle], spill: Spill, start: Sums, negative_weight: float
) -> Reduction:
    """Sum the chunks into one interval. They are read a second time only if the reduction's `chunks` are."""

    def read_chunks() -> Iterator[SortedRows]:
        for handle in handles:
            yield untagged(unpack([spill.get(handle)]), part_cells)

    chunk_tallies = [find_intervals(cells, rows, start, negative_weight).tally for rows in read_chunks()]
    tally = Tally.concat(chunk_tallies).merged(first=np.zeros(1, dtype=np.intp))
    is_marked = np.ones(1, dtype=bool)
    lengths = tally.sums.total(LINES).astype(np.intp)
    return Reduction(cells, Intervals(tally, is_marked, lengths), start, read_chunks())


def _split_into_ranges(chunks: Iterable[Array], most_rows: int, spill: Spill) -> Iterator[_ScoreRange]:
    """Split packed rows until each range is small enough or a single tie, and yield the ranges best first."""
    handles, row_count, sample = _set_aside(chunks, most_rows, spill)
    if row_count <= most_rows:
        yield _ScoreRange(handles, is_large_tie=False)
    elif sample[0] == sample[-1]:
        yield _ScoreRange(handles, is_large_tie=True)
    else:
        pivot_count = min(_PIVOTS_PER_SORT * row_count // most_rows, _MOST_PIVOTS)
        pivots = np.unique(sample[:: 1 + len(sample) // pivot_count])
        ranges = _split_at(pivots, handles, spill)
        for number in sorted(ranges, reverse=True):
            yield from _split_into_ranges(map(spill.get, ranges.pop(number)), most_rows, spill)


def _set_aside(chunks: Iterable[Array], most_rows: int, spill: Spill) -> tuple[list[Handle], int, Array]:
    """Returns the handles, the number of rows, and an ascending sample of their scores that has both extremes."""
    handles = []
    row_count = 0
    samples = []
    for chunk in _regrouped(chunks, least_rows=most_rows // 2):
        handles.append(spill.put(chunk))
        row_count += len(chunk)
        stride = 1 + len(chunk) // _SAMPLED_PER_CHUNK
        samples.append(chunk["score"][::stride].copy())  # a view would keep the whole chunk in memory
        samples.append(np.array([chunk["score"].min(), chunk["score"].max()]))
    return handles, row_count, np.sort(np.concatenate(samples))


def _split_at(pivots: Array, handles: list[Handle], spill: Spill) -> dict[int, list[Handle]]:
    """Set the rows aside again, by the number of their range. The numbers ascend with the scores.

    Each pivot is a range to itself, so every range either has fewer rows than were split, or has one score.
    """
    ranges = defaultdict(list)
    for chunk in map(spill.get, handles):
        range_of_row = pivots.searchsorted(chunk["score"]) + pivots.searchsorted(chunk["score"], side="right")
        by_range = pack_by_part(range_of_row.astype(np.uint8), unpack([chunk]))
        for number, span in by_range.slice_by_part().items():
            ranges[number].append(spill.put(by_range.rows[span]))
    return ranges


def _regrouped(chunks: Iterable[Array], least_rows: int) -> Iterator[Array]:
    """Join consecutive chunks until they have this many rows."""
    held = []
    held_rows = 0
    for chunk in chunks:
        held.append(chunk)
        held_rows += len(chunk)
        if held_rows >= least_rows:
            yield np.concatenate(held)
            held = []
            held_rows = 0
    if held:
        yield np.concatenate(held)
