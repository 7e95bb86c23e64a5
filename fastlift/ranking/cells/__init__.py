"""Ranking in bounded memory.

1. `grid`: a sample of the scores shapes cells of about equal frequency. It affects speed, never results.
2. `counting`: one scan sums every row into its group's cell.
3. `open_cells`: a cell is *open* if a mark could lie inside it. The others are finished.
4. `shuffling`: a second scan sends the rows of open cells to parts of bounded size. Each part is sorted, and
   `narrowing` reduces it to the few intervals that the marks need.

The finished cells and the parts each give *pieces* of a model's tally, which are then put in order.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from fastlift import limits
from fastlift.engines.engine import Engine
from fastlift.ranking.cells.counting import CellCounter, Cells, pooled_cell_count
from fastlift.ranking.cells.grid import Grid
from fastlift.ranking.cells.open_cells import Piece, split_cells
from fastlift.ranking.cells.shuffling import sort_open_cells
from fastlift.ranking.curve import Curve
from fastlift.ranking.groups import Groups, MarksFor
from fastlift.ranking.marks import Marks
from fastlift.ranking.paired import paired_models
from fastlift.ranking.placements import Pair, gathered
from fastlift.ranking.sums import Layout
from fastlift.ranking.tally import Tally
from fastlift.rows.numbers import as_floats
from fastlift.rows.plan import RowPlan


def rank_in_cells(
    engine: Engine,
    plan: RowPlan,
    layouts: Sequence[Layout],
    marks_for: MarksFor,
    bins: int,
    pairs: Sequence[Pair],
    row_count: int,
    sample: pl.DataFrame,
) -> tuple[Groups, list[Tally]]:
    """Do the work of `rank` in bounded memory. `row_count` and `sample` come from the engine's survey."""
    grids = _fit_grids(plan, layouts, row_count, sample)
    groups, cells = _settle(engine.fold("Counting", partial(CellCounter, plan, layouts, grids, row_count, bins)))
    marks = marks_for(groups)

    if plan.keys and not marks[0].has_segments:
        pieces = _pieces(engine, groups, _only(cells, pooled=True), marks, pairs)
    elif plan.keys and marks[0].pooled_depths is not None:
        pieces = _pieces_of_pooled_then_segments(engine, groups, cells, marks, pairs)
    else:
        pieces = _pieces(engine, groups, cells, marks, pairs)
    return groups, [_joined(of_model, groups) for of_model in pieces]


def _fit_grids(plan: RowPlan, layouts: Sequence[Layout], row_count: int, sample: pl.DataFrame) -> list[Grid]:
    sample = sample.gather_every(1 + sample.height // (2 * limits.SAMPLE_ROWS))
    scores_by_model = plan.model_scores({column.name: as_floats(column) for column in sample})
    cell_count = pooled_cell_count(plan, layouts, row_count)
    return [Grid(scores, cell_count) for scores in scores_by_model]


def _settle(counter: CellCounter) -> tuple[Groups, list[Cells]]:
    """The groups that the first scan met, and each model's cells that hold rows."""
    order = counter.row_counter.order()
    cells_by_model = [table.occupied(order) for table in counter.tables]
    groups, tallies = counter.row_counter.settle_groups(order, [cells.tally for cells in cells_by_model])
    return groups, [replace(cells, tally=tally) for cells, tally in zip(cells_by_model, tallies, strict=True)]


def _only(cells_by_model: Sequence[Cells], *, pooled: bool) -> list[Cells]:
    return [cells.only(pooled=pooled) for cells in cells_by_model]


def _pieces(
    engine: Engine, groups: Groups, cells: Sequence[Cells], marks: Sequence[Marks], pairs: Sequence[Pair]
) -> list[list[Piece]]:
    """For each model, the piece that its finished cells make, and the pieces from a second scan of its open ones."""
    # Comparing two models' statistics takes every row's placement under both.
    compared = {model_index for model_index in paired_models(pairs) if marks[model_index].statistics}
    open_by_model = []
    finished_by_model = []
    for model_index, totals in enumerate(groups.totals):
        sorts_every_row = model_index in compared
        open_cells, finished = split_cells(
            cells[model_index], marks[model_index], totals, sorts_every_row=sorts_every_row
        )
        open_by_model.append(open_cells)
        finished_by_model.append(finished)
    sorted_by_model = sort_open_cells(engine, groups, open_by_model, pairs if compared else ())
    return [[finished, *pieces] for finished, pieces in zip(finished_by_model, sorted_by_model, strict=True)]


def _pieces_of_pooled_then_segments(
    engine: Engine, groups: Groups, cells: Sequence[Cells], marks: Sequence[Marks], pairs: Sequence[Pair]
) -> list[list[Piece]]:
    """Segments that are cut at the pooled group's scores must wait for those, so they take a scan of their own."""
    of_pooled = _pieces(engine, groups, _only(cells, pooled=True), marks, pairs)
    segment_marks = [
        _with_pooled_cutoffs(model_marks, _joined(pieces, groups))
        for model_marks, pieces in zip(marks, of_pooled, strict=True)
    ]
    of_segments = _pieces(engine, groups, _only(cells, pooled=False), segment_marks, pairs)
    return [pooled + segments for pooled, segments in zip(of_pooled, of_segments, strict=True)]


def _with_pooled_cutoffs(marks: Marks, pooled: Tally) -> Marks:
    """Add the scores that the pooled group has at `pooled_depths` to every group's cut-offs."""
    if marks.pooled_depths is None:
        return marks
    curve = Curve(pooled)
    scores = curve.score_at(curve.at_sizes(marks.pooled_depths[None, :]))
    for_every_group = np.repeat(scores, len(marks.cutoffs), axis=0)
    return replace(marks, cutoffs=np.hstack([marks.cutoffs, for_every_group]))


def _joined(pieces: list[Piece], groups: Groups) -> Tally:
    """One model's tally: its pieces' intervals in the order of their cells, and the total of their rank sums."""
    tally = Tally.interleaved([piece.tally for piece in pieces], np.concatenate([piece.slot for piece in pieces]))
    rank_sums = gathered(((piece.groups, piece.rank_sums) for piece in pieces), groups.count)
    return replace(tally, rank_sums=rank_sums)
