"""The shortcuts that a scan takes must give what the long way gives."""

import random

import numpy as np
import polars as pl
import pytest

import fastlift
from tests.helpers import assert_same


@pytest.mark.parametrize(
    ("dtype", "values", "positive"),
    [
        (pl.Boolean, [False, True], None),
        (pl.Int8, [0, 1], None),
        (pl.Int8, [-1, 1], None),
        (pl.UInt64, [0, 1], 0),
        (pl.Int32, [0, 1, 2], 2),
        (pl.Int32, [1, 2], 1),
    ],
)
def test_rows_with_nulls_count_for_nothing(dtype, values, positive, set_limits):
    generator = random.Random(0)
    rows = pl.DataFrame(
        {
            "score": [generator.random() if generator.random() < 0.8 else None for _ in range(500)],
            "label": pl.Series(generator.choices([*values, None], k=500), dtype=dtype),
            "w": generator.choices([0.0, 1.0, 2.5], k=500),
            "g": generator.choices("abc", k=500),
        }
    )
    options = {"by": "g", "weight": "w", "positive": positive}
    expected = fastlift.run(rows.drop_nulls(), **options)
    set_limits(PLAIN_ROWS=0, BATCH_ROWS=40)
    result = fastlift.run(rows, **options)
    assert_same(result, expected, ignoring=pl.selectors.matches("rows_missing"))
    lacking = rows.filter(pl.col("w") > 0, pl.any_horizontal(pl.col("score", "label").is_null()))
    assert result.summary["rows_missing"].to_list() == [lacking.height, *lacking.group_by("g").len().sort("g")["len"]]


def test_more_open_cells_than_a_tag_can_number(set_limits):
    generator = np.random.default_rng(0)
    rows = {"score": generator.random(200_000), "label": generator.integers(0, 2, 200_000)}
    rows["g"] = generator.integers(0, 70_000, 200_000)
    in_cells = fastlift.run(rows, by="g", bins=2)
    set_limits(PLAIN_ROWS=10**6)
    assert_same(in_cells, fastlift.run(rows, by="g", bins=2))
