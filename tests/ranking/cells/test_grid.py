"""Cells must keep the scores' order, and stay small, or the second pass sorts too many rows."""

import doctest

import numpy as np
import polars as pl
import pytest

from fastlift.engines.inputs import open_input
from fastlift.options import Options
from fastlift.ranking.cells.grid import Grid
from fastlift.rows.plan import RowPlan

ROWS = 300_000
SCORES = {
    "uniform": lambda rng: rng.random(ROWS),
    "probabilities": lambda rng: rng.beta(1, 12, ROWS),
    "of both signs": lambda rng: rng.normal(0, 3, ROWS),
    "near one": lambda rng: 1 - rng.random(ROWS) ** 4 * 1e-6,
    "a far-off code": lambda rng: np.where(rng.random(ROWS) < 0.02, -9999, rng.random(ROWS)),
    "narrow clumps": lambda rng: rng.integers(0, 20, ROWS) + rng.beta(1, 9, ROWS) * 1e-3,
    "one large clump among many": lambda rng: rng.integers(-300, 300, ROWS).clip(0) + rng.random(ROWS) * 1e-6,
    "tiny clumps": lambda rng: (rng.integers(-3, 4, ROWS) + rng.random(ROWS) * 1e-7) * 1e-200,
}


@pytest.mark.parametrize("kind", SCORES)
def test_cells_are_small_and_in_order(kind):
    scores = SCORES[kind](np.random.default_rng(0))
    grid = Grid(scores[:60_000], 4096)
    ranked = np.sort([np.inf, 1e300, *scores, -1e300, -np.inf])[::-1]
    cells = grid.locate(ranked).astype(int)
    assert np.diff(cells).min() >= 0
    assert np.bincount(cells, minlength=grid.count)[np.isnan(grid.only_score)].max() < ROWS / 200


@pytest.mark.parametrize("kind", SCORES)
@pytest.mark.parametrize("cells", [2, 3, 5, 16])
def test_a_few_cells_are_in_order_too(kind, cells):
    scores = SCORES[kind](np.random.default_rng(0))[:1000]
    located = Grid(scores[:20], cells).locate(np.sort([np.inf, *scores, -np.inf])[::-1])
    assert np.diff(located.astype(int)).min() >= 0


def test_the_worked_example_runs():
    (example,) = doctest.DocTestFinder(recurse=False).find(Grid)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted > failed == 0


def test_rows_that_repeat_give_a_varied_sample(set_limits):
    set_limits(BATCH_ROWS=1000, SAMPLE_ROWS=16)
    rows = pl.DataFrame({"score": np.tile(np.linspace(0, 1, 1000), 200), "label": 1}).rechunk()
    with open_input(rows, Options.parse({"where": "label = 1"})) as opened:
        _, sample = opened.engine(RowPlan(opened.source, opened.options), []).survey()
    assert sample.n_unique() > 100
