"""The second scan: send the rows of open cells to parts of bounded size, and reduce each part to pieces.

A rank statistic opens every pooled cell. The segments then *ride along*: they are read off the pooled group's
sorted rows, and need no copy of their own.

To compare two models' rank statistics, a row needs its placement under both. It travels from model to model, a
round each, taking the later scores and the earlier placements along.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from fastlift import limits
from fastlift.arrays import Array, Runs
from fastlift.engines.engine import RESULT, Engine, Message, Parcels
from fastlift.engines.spill import Spill, Ticket
from fastlift.errors import source_changed
from fastlift.ranking.cells.addresses import Addresses
from fastlift.ranking.cells.narrowing import Intervals, SortedRows, find_intervals, narrow
from fastlift.ranking.cells.open_cells import OpenCells, Piece
from fastlift.ranking.cells.sorting import Rows, concat, in_piles, rank_order, unpack
from fastlift.ranking.groups import Groups
from fastlift.ranking.marks import Linear
from fastlift.ranking.placements import Pair, joint_sums, row_placements
from fastlift.ranking.sums import LINES, Sums, row_factors
from fastlift.ranking.tally import POOLED, Tally
from fastlift.rows.reader import Batch, BatchReader
from fastlift.threads import thread_count


def sort_open_cells(
    engine: Engine, groups: Groups, models: Sequence[OpenCells], pairs: Sequence[Pair]
) -> list[list[Piece]]:
    """Each model's pieces. Those of one cell are in rank order."""
    job, pieces = _Job(groups, models, pairs), [list[Piece]() for _ in models]
    if not job.parts:
        return pieces
    results = engine.shuffle("Finding cut-offs", job.route, job.reduce, job.rounds)
    counts = np.sum([own for own in results if isinstance(own, np.ndarray)], axis=0).tolist()
    sorted_parts = [own for own in results if not isinstance(own, np.ndarray)]
    if counts != [groups.census.counts[name] for name in ("read", "left_out")] or len(sorted_parts) != job.parts:
        raise source_changed()
    for _, model, found in sorted(sorted_parts, key=lambda result: result[0]):
        pieces[model] += found
    return pieces


@dataclass(frozen=True)
class _Reduced:
    """What some sorted rows of one scope came to."""

    cells: OpenCells
    intervals: Intervals
    piece: Piece
    placements: dict[str, Linear]

    @classmethod
    def of(cls, cells: OpenCells, intervals: Intervals, start: Sums) -> "_Reduced":
        return cls(cells, intervals, *narrow(cells, intervals, start))

    @property
    def lines(self) -> tuple[Array, Array]:
        """The cells that the rows lay in, and how many of each side."""
        runs = Runs(self.intervals.tally.group)
        return runs.values, runs.sum(self.intervals.tally.sums[LINES])


class _Job:
    def __init__(self, groups: Groups, models: Sequence[OpenCells], pairs: Sequence[Pair]) -> None:
        self._groups, self._pairs = groups, pairs
        self._paired = {model for pair in pairs for model in pair}
        self._most_rows = max(limits.SORT_ROWS // max(thread_count(), 2), 2)
        self._addresses: dict[int, Addresses] = {}
        self._riders: dict[int, Addresses] = {}
        self.parts = 0
        for model, cells in enumerate(models):
            if all(self._can_ride(models[own]) for own in (self._paired if model in self._paired else [model])):
                self._riders[model] = Addresses.of(cells.only(pooled=False), groups.count - 1, 0, self._most_rows)
                cells = cells.only(pooled=True)
            if len(cells.slot):
                self._addresses[model] = own = Addresses.of(cells, groups.count - 1, self.parts, self._most_rows)
                self.parts += len(own.bounds) - 1
        # For each model that starts a journey, the later ones that its rows visit.
        starting = self._addresses.keys() - {later for _, later in pairs}
        self._journeys = {model: sorted(b for a, b in pairs if a == model) for model in starting}
        self.rounds = 1 + max(map(len, self._journeys.values()), default=0)

    def route(self, batches: Iterator[pl.DataFrame]) -> Iterator[Message | Parcels]:
        reader = BatchReader(self._groups.plan, self._groups.keys)
        held: dict[int, list[Rows]] = {model: [] for model in self._journeys}
        for batch in map(reader.read, batches):
            for model, chunks in held.items():
                chunks += self._picked(model, batch)
                if sum(len(rows["tag"]) for rows in chunks) * len(held) > self._addresses[model].buffer_rows:
                    yield self._addresses[model].send(concat(chunks))
                    chunks.clear()
        yield from (self._addresses[model].send(concat(chunks)) for model, chunks in held.items() if chunks)
        yield RESULT, np.array([reader.census.counts[name] for name in ("read", "left_out")])

    def reduce(self, part: int, chunks: Iterator[Array]) -> Iterator[Message | Parcels]:
        model, addresses = next(item for item in reversed(self._addresses.items()) if item[1].first_part <= part)
        cells, own = addresses.cells, np.arange(*addresses.bounds[part - addresses.first_part :][:2])
        pieces: list[Piece] = []
        lines, start = np.zeros((2, len(own))), cells.before.take(own)
        with Spill(limits.MEMORY_BYTES / 8) as spill:
            is_huge = len(own) == 1 and cells.lines[:, own].sum() > self._most_rows
            whole: list[Ticket] = [] if is_huge else list(chunks)
            for pile, is_tie in in_piles(chunks, self._most_rows, spill) if is_huge else [(whole, False)]:
                if is_tie:
                    found, visits = self._reduce_tie(cells, pile, spill, own, start)
                else:
                    found, visits = self._reduce_rows(cells, unpack(list(map(spill.get, pile))), own, start)
                piece = found.piece
                for rows, lengths in visits:
                    piece, placed = self._placed(model, replace(found, piece=piece), rows, lengths, "")
                    if model in self._riders:
                        placed |= self._ride(model, rows, pieces)
                    yield from self._passed_on(model, rows, placed)
                pieces.append(piece)
                lines += found.lines[1]
                if is_huge:
                    start += piece.tally.sums.map(lambda values: values.sum(axis=1, keepdims=True))
        if not np.array_equal(lines, cells.lines[:, own]):
            raise source_changed()
        yield RESULT, (part, model, pieces)

    def _can_ride(self, cells: OpenCells) -> bool:
        is_pooled = cells.group == POOLED
        has_both = bool(cells.marks.statistics) and 0 < is_pooled.sum() < len(is_pooled)
        return (
            has_both
            and cells.slots.width == cells.slots.grid.count
            and cells.lines.sum(axis=0).max() <= self._most_rows
        )

    def _picked(self, model: int, batch: Batch) -> Iterator[Rows]:
        later = {f"score/{other}": batch.scores[other] for other in self._journeys[model]}
        columns = {"score": batch.scores[model], "side": batch.sides[model], **batch.factors, **later}
        if model in self._riders:
            columns["segment"] = batch.segment.astype(np.min_scalar_type(self._groups.count))
        addresses = self._addresses[model]
        for rows, cell in addresses.pick(batch.segment, batch.scores[model]):
            if len(rows):
                is_all = len(rows) == len(batch.segment)
                yield addresses.tagged(cell, {name: own if is_all else own.take(rows) for name, own in columns.items()})

    def _reduce_rows(self, cells: OpenCells, rows: Rows, own: Array, start: Sums) -> tuple[_Reduced, "_Visits"]:
        group = None  # within one group, the scores are in cell order already
        if cells.group[own[0]] != cells.group[own[-1]]:
            group = (cells.group[own] - cells.group[own[0]]).take(_place_in_part(rows["tag"], own))
        order = rank_order(group, rows["score"])
        ranked = _untagged({name: rows.pop(name).take(order) for name in list(rows)}, own)
        if len(ranked.cells.first) != len(own):
            raise source_changed()
        intervals = find_intervals(cells, ranked, start, self._groups.negative_weight)
        return _Reduced.of(cells, intervals, start), [(ranked, intervals.lengths)]

    def _reduce_tie(
        self, cells: OpenCells, pile: list[Ticket], spill: Spill, own: Array, start: Sums
    ) -> tuple[_Reduced, "_Visits"]:
        """Rows of one score are read a chunk at a time: once for their sums, and again to pass them on."""

        def chunks() -> Iterator[SortedRows]:
            return (_untagged(unpack([spill.get(ticket)]), own) for ticket in pile)

        first = np.zeros(1, dtype=np.intp)
        parts = [find_intervals(cells, rows, start, self._groups.negative_weight).tally for rows in chunks()]
        tally = Tally.concat(parts).merged(first)
        tie = Intervals(tally, np.ones(1, dtype=bool), tally.sums.total(LINES).astype(np.intp))
        visits = ((rows, np.array([len(rows.score)])) for rows in chunks()) if self._pairs else ()
        return _Reduced.of(cells, tie, start), visits

    def _ride(self, model: int, pooled: SortedRows, pieces: list[Piece]) -> Rows:
        """Add the segments' piece of the pooled group's sorted rows. Returns the rows' placements in it."""
        riders, segment = self._riders[model], pooled.factors["segment"]
        cells, order = riders.cells, segment.argsort(kind="stable")
        slots = self._addresses[model].cells.slot.take(pooled.cells.values).astype(np.uint16)
        in_grid, segments = pooled.cells.spread(slots).take(order), segment.take(order)
        runs = Runs(in_grid, segments)
        slots = cells.slots.among_segments(segments.take(runs.first).astype(np.intp), runs.values)
        cell = riders.cells_at(cells.slots.grid.count + slots)
        is_open = cell >= 0
        order = order if is_open.all() else order[runs.spread(is_open)]
        if not len(order):
            return {}
        factors = {name: values.take(order) for name, values in pooled.factors.items() if name != "segment"}
        is_finite = pooled.factors["score"] is pooled.score  # `row_factors` copies the scores only to cap infinities
        runs = Runs.of_lengths(cell[is_open], runs.lengths[is_open])
        rows = SortedRows(runs, factors["score"] if is_finite else pooled.score.take(order), factors)
        start = cells.before.take(runs.values)
        found = _Reduced.of(cells, find_intervals(cells, rows, start, self._groups.negative_weight), start)
        own, lines = found.lines
        if not np.array_equal(lines, cells.lines[:, own]):
            raise source_changed()
        piece, placed = self._placed(model, found, rows, found.intervals.lengths, "/segment")
        pieces.append(piece)
        for name, values in placed.items():  # back in the pooled order
            placed[name] = np.empty(len(segment))
            placed[name][order] = values
        return placed

    def _placed(self, model: int, found: _Reduced, rows: SortedRows, lengths: Array, scope: str) -> tuple[Piece, Rows]:
        """The piece with its products with earlier models' placements, and the placements that later ones need."""
        piece, factors, layout = found.piece, rows.factors, found.cells.totals.layout
        if model not in self._paired:
            return piece, {}
        of_row = np.repeat(np.arange(len(lengths)), lengths)
        placed = {name: row_placements(own, of_row, factors, layout) for name, own in found.placements.items()}
        if others := {
            (name, a): factors[f"{name}/{a}{scope}"] for a, b in self._pairs if b == model for name in placed
        }:
            first, weight = piece.groups[0], self._groups.negative_weight
            group = rows.cells.spread(found.cells.group.take(rows.cells.values) - first)
            joint = joint_sums(placed, others, group, piece.groups[-1] - first + 1, factors, layout, weight)
            sums = {name: own[:, piece.groups - first] + piece.rank_sums.get(name, 0) for name, own in joint.items()}
            piece = replace(piece, rank_sums=piece.rank_sums | sums)
        is_needed = any(a == model for a, _ in self._pairs)
        return piece, {f"{name}/{model}{scope}": values for name, values in placed.items() if is_needed}

    def _passed_on(self, model: int, rows: SortedRows, placed: Rows) -> list[Parcels]:
        later = [int(name.partition("/")[2]) for name in rows.factors if name.startswith("score/")]
        if not later:
            return []
        columns, addresses = {**rows.factors, **placed}, self._addresses[later[0]]
        columns["score"] = columns.pop(f"score/{later[0]}")
        group = rows.cells.spread(self._addresses[model].cells.group.take(rows.cells.values))
        return [addresses.send(addresses.tagged(addresses.cells_of(group, columns["score"]), columns))]


_Visits = Iterable[tuple[SortedRows, Array]]  # some rows, and how many of them each interval has


def _place_in_part(tag: Array, cells: Array) -> Array:
    """Tags wrap around at 16 bits, and so does this difference."""
    return (tag - np.uint16(2 * cells[0] % 2**16)) >> 1


def _untagged(rows: Rows, cells: Array) -> SortedRows:
    tag, score = rows.pop("tag"), rows.pop("score")
    runs = Runs(_place_in_part(tag, cells))
    runs.values = cells.take(runs.values)
    return SortedRows(runs, score, row_factors(score, (tag & 1).astype(bool), rows))
