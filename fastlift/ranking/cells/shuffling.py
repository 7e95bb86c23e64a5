"""The second scan: send the rows of open cells to parts of bounded size, and sort each part.

A *part* is some consecutive open cells of one model. The engine's shuffle runs two steps:

1. `route` reads the source, picks the rows that lie in open cells (`lookup`), and sends each to its part (`addresses`).
2. `reduce` sorts a part's rows, and reduces them to a piece of the model's tally (`reducing`).

The first scan counted the rows of every cell. If this one finds other counts, the source has changed in between.

That is all for most runs. Three special cases have a module each:

- `large_cells`: a cell has too many rows to sort at once.
- `segment_reuse`: the segments are read off the pooled group's sorted rows, so that no row is sent twice.
- `pairing`: two models' rank statistics are compared, so each row passes from one model's parts to the next one's.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from fastlift import limits
from fastlift.arrays import Array
from fastlift.engines.engine import Engine, Sending
from fastlift.errors import source_changed
from fastlift.ranking.cells.addresses import Addresses
from fastlift.ranking.cells.large_cells import is_large_cell, reduce_large_cell
from fastlift.ranking.cells.open_cells import OpenCells, Piece
from fastlift.ranking.cells.packing import Rows, concat, unpack
from fastlift.ranking.cells.pairing import Pairing
from fastlift.ranking.cells.reducing import Reduction, sort_and_reduce
from fastlift.ranking.cells.segment_reuse import SegmentReuse, models_that_can_reuse
from fastlift.ranking.groups import Groups
from fastlift.ranking.placements import Pair
from fastlift.ranking.sums import SIDES
from fastlift.rows.batch import Batch
from fastlift.rows.reader import BatchReader
from fastlift.threads import thread_count


class _LinesMet(NamedTuple):
    """What `route` returns: how many lines of the source one thread or task met."""

    read: int
    left_out: int


class _SortedPart(NamedTuple):
    """What `reduce` returns: the pieces that one part adds to its model's tally."""

    number: int
    model_index: int
    pieces: list[Piece]


def sort_open_cells(
    engine: Engine, groups: Groups, cells_by_model: Sequence[OpenCells], pairs: Sequence[Pair]
) -> list[list[Piece]]:
    """Run the second scan, and return each model's pieces. The pieces of any one cell are in rank order."""
    scan = _SecondScan(groups, cells_by_model, pairs)
    pieces_by_model: list[list[Piece]] = [[] for _ in cells_by_model]
    if not scan.part_count:
        return pieces_by_model

    lines_met, parts = engine.shuffle("Finding cut-offs", scan.route, scan.reduce, scan.rounds)
    if (
        sum(lines.read for lines in lines_met) != groups.census.counts.read
        or sum(lines.left_out for lines in lines_met) != groups.census.counts.left_out
        or len(parts) != scan.part_count
    ):
        raise source_changed()
    for part in sorted(parts, key=lambda part: part.number):
        pieces_by_model[part.model_index] += part.pieces
    return pieces_by_model


class _SecondScan:
    """The two steps of the shuffle, and what they need to know. Threads share it, and Spark pickles it."""

    def __init__(self, groups: Groups, cells_by_model: Sequence[OpenCells], pairs: Sequence[Pair]) -> None:
        self._groups = groups
        self._most_rows = max(limits.SORT_ROWS // max(thread_count(), 2), 2)  # that one thread sorts at once
        self._addresses: dict[int, Addresses] = {}  # by model, if it has open cells
        self._segment_reuse: dict[int, SegmentReuse] = {}  # by model, if only its pooled cells are sent rows
        self.part_count = 0

        can_reuse = models_that_can_reuse(cells_by_model, pairs, self._most_rows)
        for model_index, cells in enumerate(cells_by_model):
            if model_index in can_reuse:
                self._segment_reuse[model_index] = SegmentReuse(cells, groups)
                cells = cells.only(pooled=True)
            if len(cells.slot):
                addresses = Addresses(cells, groups, first_part=self.part_count, most_rows=self._most_rows)
                self._addresses[model_index] = addresses
                self.part_count += len(addresses.parts)

        self._pairing = Pairing(pairs, self._addresses, groups.negative_weight)
        self.rounds = self._pairing.rounds  # 1, unless `reduce` sends rows on to another model's parts

    def route(self, batches: Iterator[pl.DataFrame]) -> Sending[_LinesMet]:
        """Send the batches' rows that lie in open cells to their parts, a full buffer at a time."""
        reader = BatchReader(self._groups.plan, self._groups.keys)
        buffers: dict[int, list[Rows]] = {model_index: [] for model_index in self._pairing.models_fed_by_source}
        for batch in map(reader.read, batches):
            for model_index, buffer in buffers.items():
                addresses = self._addresses[model_index]
                buffer += self._rows_in_open_cells(model_index, batch)
                buffered_rows = sum(len(rows["score"]) for rows in buffer)
                if buffered_rows * len(buffers) > addresses.buffer_rows:  # the models share the budget
                    yield addresses.message(concat(buffer))
                    buffer.clear()
        for model_index, buffer in buffers.items():
            if buffer:
                yield self._addresses[model_index].message(concat(buffer))
        return _LinesMet(reader.census.counts.read, reader.census.counts.left_out)

    def reduce(self, part: int, chunks: Iterator[Array]) -> Sending[_SortedPart]:
        """Sort the packed rows that were sent to one part, and reduce them to pieces."""
        model_index = next(index for index, addresses in self._addresses.items() if part in addresses.parts)
        cells = self._addresses[model_index].cells
        part_cells = self._addresses[model_index].cells_in(part)
        segment_reuse = self._segment_reuse.get(model_index)

        pieces = []
        lines = np.zeros((len(SIDES), len(part_cells)))
        for reduction in self._sort(cells, part_cells, chunks):
            pieces.append(reduction.piece)
            lines += reduction.lines_per_cell()
            if model_index in self._pairing.models:
                # This yields messages for the next model's parts, which the engine reduces in its next round.
                pieces += yield from self._pairing.compare_and_pass_on(model_index, reduction, segment_reuse)
            elif segment_reuse:
                pieces += segment_reuse.pieces(reduction)
        if not np.array_equal(lines, cells.lines[:, part_cells]):
            raise source_changed()
        return _SortedPart(part, model_index, pieces)

    def _rows_in_open_cells(self, model_index: int, batch: Batch) -> Iterator[Rows]:
        """The batch's rows that one model must sort, with the columns that it needs and their addresses."""
        score = batch.scores[model_index]
        columns = {"score": score, "side": batch.sides[model_index], **batch.factors}
        columns |= self._pairing.extra_columns(model_index, batch)
        if model_index in self._segment_reuse:
            columns |= self._segment_reuse[model_index].extra_columns(batch)

        addresses = self._addresses[model_index]
        for picked, cell in addresses.lookup.pick(batch.segment, score):
            if not len(picked):
                continue
            if len(picked) == len(score):
                yield addresses.addressed(cell, columns)
            else:
                yield addresses.addressed(cell, {name: column.take(picked) for name, column in columns.items()})

    def _sort(self, cells: OpenCells, part_cells: Array, chunks: Iterator[Array]) -> Iterable[Reduction]:
        """One reduction of the whole part; or several, best first, if it is too large to sort at once."""
        negative_weight = self._groups.negative_weight
        if is_large_cell(cells, part_cells, self._most_rows):
            return reduce_large_cell(cells, part_cells, chunks, self._most_rows, negative_weight)
        start = cells.before.take(part_cells)
        return [sort_and_reduce(cells, part_cells, unpack(list(chunks)), start, negative_weight)]
