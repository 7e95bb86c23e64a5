"""The second pass: sort the rows of the open cells, and narrow those cells to the scores that matter."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import polars as pl

from fastlift import limits
from fastlift.arrays import Array, Runs, changes
from fastlift.engines.engine import Engine
from fastlift.errors import FastliftError, source_changed
from fastlift.ranking.blocks import FACTORS, KEY, TAG, as_blocks, blocks_of_huge_cell, sort_rows
from fastlift.ranking.census import Cells, Census
from fastlift.ranking.marks import RANKED_MEASURES, Marks, interval_starts, open_cells
from fastlift.ranking.placements import PLACEMENT_SUMS, placement_sums
from fastlift.ranking.sums import Sums
from fastlift.ranking.tally import Tally
from fastlift.rows.reader import Batch, BatchReader
from fastlift.text import quoted

_ROW_COUNT_PART = 0  # carries the number of rows read, to compare with the first pass


@dataclass
class Ranking:
    """One model's finished tally."""

    tally: Tally
    placements: Array  # PLACEMENT_SUMS x groups, if the marks asked for AUC


def narrow(engine: Engine, census: Census, all_cells: list[Cells], all_marks: list[Marks]) -> list[Ranking]:
    rankings, sieves, pieces = [], [], []
    for cells, marks in zip(all_cells, all_marks, strict=True):
        sieve, settled, placements = _sift(cells, marks, census.totals)
        sieves.append(sieve)
        pieces.append([settled])
        rankings.append(Ranking(settled.tally, placements))
    shared = replace(census, cells=[])  # Spark ships this to every task
    job = _SortJob(shared, sieves)
    if job.parts:
        for model, found in job.run(engine):
            pieces[model] += found
    for ranking, own, score in zip(rankings, pieces, census.plan.scores, strict=True):
        for piece in own:
            if piece.placements is not None:
                ranking.placements[:, piece.placements[0]] += piece.placements[1]
        order = np.concatenate([piece.cell for piece in own]).argsort(kind="stable")
        ranking.tally = Tally.concat([piece.tally for piece in own])
        own.clear()
        ranking.tally = ranking.tally.take(order)
        if score.dtype.is_integer() and np.nanmax(np.abs(ranking.tally.top)) >= 2**53:
            raise FastliftError(
                f"{quoted(score.name)} holds integers beyond 2^53, which cannot all be told apart as scores. "
                "Subtract a constant, or rank them first"
            )
    return rankings


@dataclass
class _Piece:
    """Intervals of the final tally, with the place of the cell that each came from."""

    tally: Tally
    cell: Array
    placements: tuple[Array, Array] | None = None  # groups, and their sums


@dataclass
class _Sieve:
    """One model's cells that need sorting, and what is known about each."""

    cells: Cells  # without the tally
    marks: Marks
    place: Array  # among all the model's cells
    group: Array
    is_cut: Array  # by a depth or a cut-off
    lines: Array  # negative and positive
    before: Sums


class _Lookup:
    """Finds the rows of a batch that lie in a sieve's cells. Built where the rows are, since it is large."""

    def __init__(self, cells: Cells, segments: int, first_number: int) -> None:
        self._cells = cells
        numbers = np.full(cells.grid.count + segments * cells.width, -1, dtype=np.int32)
        numbers[cells.slot] = np.arange(len(cells.slot)) + first_number
        self._pooled, self._own = numbers[: cells.grid.count], numbers[cells.grid.count :]
        self._is_pooled_open, self._is_own_open = self._pooled >= 0, self._own >= 0
        self._has_pooled, self._has_own = self._is_pooled_open.any(), self._is_own_open.any()
        self._is_either_open = None
        if self._has_pooled and self._has_own and cells.width == cells.grid.count:
            self._is_either_open = self._is_own_open | np.tile(self._is_pooled_open, segments)

    def pick(self, segment: Array, score: Array) -> Iterator[tuple[Array, Array]]:
        """The rows to keep and their open cells: once for the pooled group, once for the segments."""
        cell = self._cells.grid.locate(score)
        slot = self._cells.segment_slots(segment, cell) if self._has_own else cell
        near = None
        if self._is_either_open is not None:  # one look-up rules out most rows for both
            near = np.flatnonzero(self._is_either_open.take(slot))
            cell, slot = cell.take(near), slot.take(near)
        scopes = [(cell, self._is_pooled_open, self._pooled)] if self._has_pooled else []
        scopes += [(slot, self._is_own_open, self._own)] if self._has_own else []
        for place, is_open, numbers in scopes:
            rows = np.flatnonzero(is_open.take(place))
            yield rows if near is None else near.take(rows), numbers.take(place.take(rows))


def _sift(cells: Cells, marks: Marks, totals: Sums) -> tuple[_Sieve, _Piece, Array]:
    """Part the cells into those that need sorting and those that are settled."""
    tally = cells.tally
    before = tally.sums.only(*RANKED_MEASURES).before(Runs(tally.group))
    is_open, is_cut = open_cells(cells, before, totals, marks)
    needs_sorting = is_open & np.isnan(tally.top)
    place, rest = np.flatnonzero(needs_sorting), np.flatnonzero(~needs_sorting)
    bare = replace(cells, slot=cells.slot[place], tally=tally.take(place[:0]))
    lines = tally.sums["lines"][:, place]
    sieve = _Sieve(bare, marks, place, tally.group[place], is_cut[place], lines, before.take(place))

    settled = tally.take(rest)
    placements = np.zeros((len(PLACEMENT_SUMS), len(totals.size) if marks.auc else 0))
    if not len(rest):
        return sieve, _Piece(settled, rest), placements
    if marks.auc:
        runs = Runs(settled.group)
        placements[:, runs.values] = placement_sums(settled.sums, before.take(rest), totals.take(settled.group), runs)
    starts = is_open | changes(is_open)  # each group's ends are open, so no run of closed cells spans two
    first = np.flatnonzero(starts[rest])
    return sieve, _Piece(settled.merged(first), rest[first]), placements


class _SortJob:
    """Routes the open cells' rows to parts of bounded size, and reduces each part to a few intervals.

    Open cells are numbered through all the models. A part is a range of those numbers within one model.
    """

    def __init__(self, census: Census, sieves: list[_Sieve]) -> None:
        self._census, self._sieves = census, sieves
        self._roles = list(census.plan.factors)
        self._offsets = np.cumsum([0] + [len(sieve.place) for sieve in sieves])
        self._most_rows = limits.SORT_ROWS
        self._is_cut = np.concatenate([sieve.is_cut for sieve in sieves])
        lines = np.concatenate([sieve.lines.sum(axis=0) for sieve in sieves])
        # Small parts sort within the processor's cache, but each costs a read per buffer that was sent.
        part_rows = np.clip(lines.sum() / 1000, self._most_rows / 32, self._most_rows / 2)
        budget_rows = limits.MEMORY_BYTES / (8 * (FACTORS + len(self._roles)))
        self._buffer_rows = np.clip(lines.sum() / 50, budget_rows / 50, budget_rows / 3)
        starts = changes((np.cumsum(lines) - lines) // part_rows) | (lines > part_rows)
        starts[::60_000] = starts[self._offsets[self._offsets < len(lines)]] = True
        self.parts = list(pairwise([*np.flatnonzero(starts).tolist(), len(lines)]))
        self._part_of_cell = np.cumsum(starts).astype(np.uint16 if len(self.parts) < 2**16 else np.intp)

    def run(self, engine: Engine) -> list[tuple[int, list[_Piece]]]:
        """Each part's model and pieces, in rank order."""
        results = list(engine.shuffle("Finding cut-offs", self.route, self.reduce))
        if len(results) != len(self.parts) + 1:
            raise source_changed()
        return sorted(filter(None, results), key=lambda result: result[1][0].cell[0])

    def route(self, batches: Iterator[pl.DataFrame]) -> Iterator[tuple[int, Array]]:
        reader = BatchReader(self._census.plan, self._census.keys)
        segments = self._census.keys.height
        lookups = {m: _Lookup(s.cells, segments, self._offsets[m]) for m, s in enumerate(self._sieves) if len(s.place)}
        held: list[Array] = []
        for rows in batches:
            batch = reader.read(rows)
            for model, lookup in lookups.items():
                score = batch.scores[model]
                held += [self._pack(batch, score, *picked) for picked in lookup.pick(batch.segment, score)]
            if sum(map(len, held)) >= self._buffer_rows:
                yield from self._send(held)
        yield from self._send(held)
        counts = reader.findings.counts
        yield _ROW_COUNT_PART, np.array([[counts["read"], counts["left_out"]]], dtype=float)

    def reduce(self, part: int, chunks: Iterator[Array]) -> tuple[int, list[_Piece]] | None:
        census = self._census
        if part == _ROW_COUNT_PART:
            expected = [census.findings.counts["read"], census.findings.counts["left_out"]]
            if np.concatenate(list(chunks)).sum(axis=0).tolist() != expected:
                raise source_changed()
            return None
        first, end = self.parts[part - 1]
        model = int(self._offsets.searchsorted(first, side="right")) - 1
        sieve, offset = self._sieves[model], self._offsets[model]
        expected_lines = sieve.lines[:, first - offset : end - offset]
        if expected_lines.sum() > self._most_rows and end - first == 1:
            stream = blocks_of_huge_cell(chunks, census.layout, self._roles, self._most_rows)
        else:
            is_one_group = sieve.group[first - offset] == sieve.group[end - offset - 1]
            rows = sort_rows(np.concatenate(list(chunks)), first, is_one_group=is_one_group)
            stream = iter([as_blocks(rows, census.layout, self._roles, self._is_cut)])
        pieces: list[_Piece] = []
        lines = np.zeros_like(expected_lines)
        for blocks in stream:
            cells = Runs(blocks.group - offset)
            lines[:, cells.values + offset - first] += cells.sum(blocks.sums["lines"])
            pieces.append(self._narrow_blocks(blocks, cells, sieve, pieces))
        if not np.array_equal(lines, expected_lines):
            raise source_changed()
        return model, pieces

    def _narrow_blocks(self, blocks: Tally, cells: Runs, sieve: _Sieve, earlier: list[_Piece]) -> _Piece:
        start = sieve.before.take(cells.values)
        for piece in earlier:  # only a huge cell comes in several pieces
            start += piece.tally.sums.map(lambda values: values.sum(axis=1, keepdims=True))
        place = cells.spread(sieve.place[cells.values])
        group = cells.spread(sieve.group[cells.values])
        blocks = Tally(group, blocks.top, blocks.bottom, blocks.sums.reweighted(self._census.negative_weight))
        before = blocks.sums.only(*RANKED_MEASURES).before(cells) + start.map(cells.spread)
        runs = Runs(group)
        totals = self._census.totals.only("rows").take(runs.values).map(runs.spread)
        first = interval_starts(blocks, place, before, totals, sieve.marks)
        placements = (runs.values, placement_sums(blocks.sums, before, totals, runs)) if sieve.marks.auc else None
        return _Piece(blocks.merged(first), place[first], placements)

    def _pack(self, batch: Batch, score: Array, rows: Array, cell: Array) -> Array:
        packed = np.empty((len(rows), FACTORS + len(self._roles)))
        packed[:, TAG] = 2 * cell + batch.positive.take(rows)
        packed[:, KEY] = -score.take(rows)
        for place, role in enumerate(self._roles):
            packed[:, FACTORS + place] = batch.factors[role].take(rows)
        return packed

    def _send(self, held: list[Array]) -> Iterator[tuple[int, Array]]:
        if not any(map(len, held)):
            return
        rows = np.concatenate(held)
        held.clear()
        if len(self.parts) == 1:
            yield 1, rows
            return
        part = self._part_of_cell.take(rows[:, TAG].astype(np.intp) >> 1)
        order = part.argsort(kind="stable")
        runs = Runs(part.take(order))
        for number, first, last in zip(runs.values.tolist(), runs.first, runs.last, strict=True):
            yield number, rows.take(order[first : last + 1], axis=0)
