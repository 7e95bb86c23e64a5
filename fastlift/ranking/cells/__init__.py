"""Ranking in bounded memory.

1. `grid`: a sample of the scores shapes cells of about equal frequency. It affects speed, never results.
2. `counting`: one scan sums every row into its group's cell.
3. `open_cells`: a cell is *open* if a mark could lie inside it. The others are finished.
4. `shuffling`: a second scan sends the rows of open cells to parts of bounded size. `sorting` orders each part,
   and `narrowing` reduces it to the few intervals that the marks need.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from fastlift import limits
from fastlift.arrays import Runs
from fastlift.engines.engine import Engine
from fastlift.ranking.cells.counting import CellCounter, Cells, pooled_cell_count
from fastlift.ranking.cells.grid import Grid
from fastlift.ranking.cells.open_cells import Piece, split_cells
from fastlift.ranking.cells.shuffling import sort_open_cells
from fastlift.ranking.curve import Curve
from fastlift.ranking.groups import Groups
from fastlift.ranking.marks import Marks
from fastlift.ranking.placements import Pair, gathered
from fastlift.ranking.sums import Layout
from fastlift.ranking.tally import Tally
from fastlift.rows.numbers import as_floats
from fastlift.rows.plan import RowPlan


def rank_in_cells(
    engine: Engine,
    plan: RowPlan,
    layouts: Sequence[Layout],
    marks_for: Callable[[Groups], Sequence[Marks]],
    bins: int,
    pairs: Sequence[Pair],
    rows: int,
    sample: pl.DataFrame,
) -> tuple[Groups, list[Tally]]:
    sample = sample.gather_every(1 + sample.height // (2 * limits.SAMPLE_ROWS))
    scores = plan.model_scores({values.name: as_floats(values) for values in sample})
    grids = [Grid(own, pooled_cell_count(plan, layouts, rows)) for own in scores]
    groups, cells = _count(engine.fold("Counting", partial(CellCounter, plan, layouts, grids, rows, bins)))
    marks = marks_for(groups)

    def narrowed(own_cells: Sequence[Cells], own_marks: Sequence[Marks]) -> list[list[Piece]]:
        paired = {model for pair in pairs for model in pair if own_marks[model].statistics}
        split = [
            split_cells(*own, sorts_every_row=model in paired)
            for model, own in enumerate(zip(own_cells, own_marks, groups.totals, strict=True))
        ]
        found = sort_open_cells(engine, groups, [open_cells for open_cells, _ in split], pairs if paired else ())
        return [[closed, *pieces] for (_, closed), pieces in zip(split, found, strict=True)]

    if not plan.keys or (marks[0].has_segments and marks[0].pooled_depths is None):
        return groups, [_joined(pieces, groups) for pieces in narrowed(cells, marks)]
    pieces = narrowed([own.only(pooled=True) for own in cells], marks)
    if marks[0].has_segments:
        marks = [_following(own, _joined(pooled, groups)) for own, pooled in zip(marks, pieces, strict=True)]
        of_segments = narrowed([own.only(pooled=False) for own in cells], marks)
        pieces = [first + second for first, second in zip(pieces, of_segments, strict=True)]
    return groups, [_joined(own, groups) for own in pieces]


def _count(counter: CellCounter) -> tuple[Groups, list[Cells]]:
    order = counter.rows.order()
    cells = [table.occupied(order) for table in counter.tables]
    groups = counter.rows.groups(
        order, [own.tally.sums.per_run(Runs(own.tally.group), len(order) + 1) for own in cells]
    )
    tallies = [replace(own.tally, sums=own.tally.sums.reweighted(groups.negative_weight)) for own in cells]
    return groups, [replace(own, tally=tally) for own, tally in zip(cells, tallies, strict=True)]


def _following(marks: Marks, pooled: Tally) -> Marks:
    """The segments' marks, once the pooled group's scores are known."""
    if marks.pooled_depths is None:
        return marks
    curve = Curve(pooled)
    scores = curve.score_at(curve.at_sizes(marks.pooled_depths[None, :]))
    return replace(marks, cutoffs=np.hstack([marks.cutoffs, np.repeat(scores, len(marks.cutoffs), axis=0)]))


def _joined(pieces: list[Piece], groups: Groups) -> Tally:
    tally = Tally.interleaved([piece.tally for piece in pieces], np.concatenate([piece.slot for piece in pieces]))
    return replace(tally, rank_sums=gathered(((piece.groups, piece.rank_sums) for piece in pieces), groups.count))
