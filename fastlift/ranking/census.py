"""Run the first pass, check what it found, and lay its cells out in rank order."""

import collections
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import polars as pl

from fastlift import limits
from fastlift.arrays import Array, Runs
from fastlift.engines.engine import Engine
from fastlift.errors import FastliftError
from fastlift.ranking.count import CellTable, Counter
from fastlift.ranking.grid import Grid
from fastlift.ranking.sums import Layout, Sums
from fastlift.ranking.tally import POOLED, Tally
from fastlift.rows.labels import MAX_CLASSES, UnclearLabelsError, count_labels
from fastlift.rows.plan import RowPlan
from fastlift.rows.reader import Findings
from fastlift.rows.scores import needs_position
from fastlift.sources.partitions import lossless_type, parse_as
from fastlift.text import counted, quoted


@dataclass
class Cells:
    """One model's cells that hold rows. A *slot* numbers every possible cell: pooled ones first."""

    grid: Grid
    wide_cell: Array  # a segment's cell for each cell of the grid
    slot: Array
    tally: Tally

    @property
    def width(self) -> int:
        return int(self.wide_cell[-1]) + 1

    def segment_slots(self, segment: Array, cell: Array) -> Array:
        """Slots counted from the first segment's."""
        slots = segment * self.width
        slots += cell if self.width == self.grid.count else self.wide_cell.take(cell)
        return slots

    def slots_of_scores(self, groups: Array, scores: Array) -> Array:
        cell = self.grid.locate(scores.ravel()).reshape(scores.shape).astype(np.intp)
        return np.where(groups == POOLED, cell, self.grid.count + (groups - 1) * self.width + self.wide_cell[cell])

    def only(self, *, pooled: bool) -> "Cells":
        kept = np.flatnonzero((self.tally.group == POOLED) == pooled)
        return replace(self, slot=self.slot[kept], tally=self.tally.take(kept))


@dataclass
class Census:
    plan: RowPlan
    layout: Layout
    keys: pl.DataFrame  # one row per segment, as batches hold them
    segments: pl.DataFrame  # the same, as results show them
    cells: list[Cells]
    totals: Sums  # per group
    left_out: Array  # per group
    findings: Findings
    negative_weight: float = 1.0

    @property
    def groups(self) -> int:
        return self.keys.height + 1


def take_census(engine: Engine, plan: RowPlan, bins: int) -> Census:
    layout = Layout(plan.options)
    rows, sample = engine.survey()
    cells = 1 if rows <= limits.SORT_WHOLE_ROWS else min(int(rows / (8 * limits.ROWS_PER_CELL)) + 2, limits.MAX_CELLS)
    stride = 1 + sample.height // (2 * limits.SAMPLE_ROWS)
    grids = [
        Grid(score.sign * values.cast(pl.Float64).to_numpy()[::stride], cells)
        for score, values in zip(plan.scores, sample, strict=True)
    ]
    try:
        counter = engine.fold("Counting", partial(Counter, plan, layout, grids, rows, bins))
        _check_findings(plan, counter.reader.findings)
    except UnclearLabelsError:
        assert plan.label
        raise plan.label.error(engine.fold("Counting labels", _LabelCounter).counts) from None
    keys = counter.reader.segments.keys
    segments = _as_shown(plan, keys)
    order = np.zeros(0, dtype=np.intp)
    if plan.keys:
        order = segments.select(pl.arg_sort_by(plan.key_names, nulls_last=True)).to_series().to_numpy()
        keys, segments = keys[order], segments[order]
    all_cells = [_occupied_cells(counter.tables.pop(0), order) for _ in grids]
    left_out = np.concatenate([[counter.left_out.sum()], counter.left_out[order]])
    totals = _group_totals(all_cells[0].tally, len(left_out))
    census = Census(plan, layout, keys, segments, all_cells, totals, left_out, counter.reader.findings)
    if plan.options.base_rate:
        _reweight(census, plan.options.base_rate)
    return census


class _LabelCounter:
    def __init__(self) -> None:
        self.counts = collections.Counter[str]()

    def add(self, rows: pl.DataFrame) -> None:
        if len(self.counts) <= MAX_CLASSES:
            self.counts.update(count_labels(rows["label"]))

    def merge(self, other: Self) -> None:
        self.counts.update(other.counts)


class NoLabelsError(FastliftError):
    """No row has a label yet, or none is positive."""

    labels: frozenset[str] = frozenset()  # the classes that did occur


def _check_findings(plan: RowPlan, findings: Findings) -> None:
    counts = findings.counts
    if not counts["read"]:
        cause = "--where matches none, or the source is empty" if plan.where else "the source is empty"
        weightless = ", or every weight is 0" if {"weight", "count"} & plan.factors.keys() else ""
        raise FastliftError(f"There are no rows: {cause}{weightless}. Check the source")
    if counts["unmatched"] == counts["read"]:
        raise NoLabelsError("No scored row has an outcome. Check that both tables write --id the same way")
    if counts["left_out"] == counts["read"]:
        role = max([*plan.numbers, "label"], key=lambda role: counts[role])
        raise (NoLabelsError if role == "label" else FastliftError)(
            f"There are no rows to evaluate: {quoted(plan.name_of(role))} is missing in "
            f"{counted(counts[role], 'row')} of {counts['read']:,}. Check the source, or name another column"
        )
    if plan.label:
        if not plan.label.are_clear(findings.labels):
            raise UnclearLabelsError
        for score in plan.scores:
            if score.assumes_second and findings.labels.keys() - {"0", "1", "-1"}:
                raise needs_position(score.name)


def _as_shown(plan: RowPlan, keys: pl.DataFrame) -> pl.DataFrame:
    columns = []
    for key, values in zip(plan.keys, keys, strict=True):
        if not key.period:
            values = values.cast(key.dtype)
            values = parse_as(values, lossless_type(values)) if key.untyped else values
        columns.append(values)
    return pl.DataFrame(columns)


def _occupied_cells(table: CellTable, order: Array) -> Cells:
    grid, width = table.grid, len(table.starts)
    pooled, products = table.pooled, table.layout.products
    is_used = pooled[0].any(axis=0)
    pooled_cell, (segment, cell) = np.flatnonzero(is_used), np.nonzero(table.sums[0].any(axis=1)[order])
    places = (2 * order[segment].astype(np.intp) + np.array([[0], [1]])) * width + cell
    sums = {
        product: np.hstack([of_pooled[:, pooled_cell], of_segments.take(places)])
        for product, of_pooled, of_segments in zip(products, pooled, table.sums, strict=True)
    }

    # A wide cell has a single score if the only narrow cell in it that holds rows does.
    only_score = np.fmax.reduceat(np.where(is_used, grid.only_score, np.nan), table.starts)
    only_score[np.add.reduceat(is_used, table.starts, dtype=np.intp) > 1] = np.nan
    slot = np.concatenate([pooled_cell, grid.count + segment * width + cell])
    score = np.concatenate([grid.only_score[pooled_cell], only_score[cell]])
    group = np.concatenate([np.full(len(pooled_cell), POOLED), segment + 1])
    return Cells(grid, table.wide_cell, slot, Tally(group, score, score, Sums(table.layout, sums)))


def _group_totals(tally: Tally, groups: int) -> Sums:
    runs = Runs(tally.group)

    def per_group(values: Array) -> Array:
        totals = np.zeros((2, groups))
        totals[:, runs.values] = runs.sum(values)
        return totals

    return tally.sums.map(per_group)


def _reweight(census: Census, base_rate: float) -> None:
    totals = census.totals
    if not totals.positives[POOLED] or not totals["size"][0, POOLED]:
        return
    negative_size, positive_size = totals["size"][:, POOLED]
    weight = (totals.positives[POOLED] / base_rate - positive_size) / negative_size
    if weight <= 0:
        raise FastliftError(f"--base-rate {base_rate:g} is above the rate of the positives' own exposure. Lower it")
    census.negative_weight = weight
    census.totals = totals.reweighted(weight)
    for cells in census.cells:
        cells.tally.sums = cells.tally.sums.reweighted(weight)
