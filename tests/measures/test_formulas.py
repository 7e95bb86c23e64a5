"""The columns that formulas need are found, and worked out once."""

import math
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from fastlift.measures import formulas
from fastlift.measures.formulas import columns_in, first_that_holds, prerequisites, ratio, reading, remainder, step
from tests.helpers import evaluated

PER_EDGE = reading("per edge", lambda model: np.array([[1.0, 2, 3], [4, np.nan, 6]]) * model)
PER_BIN = reading("per bin", lambda model: np.array([[1.0, 2], [3, 4]]))
PER_GROUP = reading("per group", lambda model: np.array([[7.0], [8]]))


def values_of(column, models=(1,)):
    frame = prerequisites(columns_in([column])).frame(models, groups=2, edges=3)
    return frame.select(column).to_series().to_list()


def test_a_reading_is_spread_over_the_models_groups_and_edges():
    assert values_of(PER_EDGE, models=(1, 10)) == [1, 2, 3, 4, None, 6, 10, 20, 30, 40, None, 60]
    assert values_of(PER_BIN) == [1, 2, 0, 3, 4, 0]
    assert values_of(PER_GROUP) == [7, 7, 7, 8, 8, 8]


def test_steps_build_on_one_another_and_only_what_they_mention_is_read():
    result = step("second", step("first", PER_BIN + 1) * PER_GROUP)
    assert values_of(result) == [14, 21, 7, 32, 40, 8]
    assert set(prerequisites(columns_in([result])).readers) == set(columns_in([PER_BIN, PER_GROUP]))


def test_steps_of_one_name_are_shared_only_if_they_are_equal():
    doubled = step("scaled", PER_GROUP * 2)
    tripled = step("scaled", PER_GROUP * 3)
    assert values_of(tripled)[0] == 21
    assert step("scaled", PER_GROUP * 2).meta.eq(doubled)


def test_a_column_that_nothing_defines_is_named():
    with pytest.raises(LookupError, match="no column 'positives'"):
        prerequisites(["positives"])


def test_what_is_undefined_is_null():
    assert evaluated(ratio, [1, 0, 1], [2, 0, 0]) == [0.5, None, None]
    overflowing = pl.DataFrame({"x": [1, math.inf]}, strict=False)
    assert formulas.evaluated(overflowing, [pl.col("x") - pl.col("x")])["x"].to_list() == [0, None]


def test_a_remainder_that_is_only_rounding_is_zero():
    assert evaluated(remainder, [0.1 + 0.2, 3, -3], [0.3, 1, -1]) == [0, 2, -2]


def test_the_first_condition_that_holds_gives_its_name():
    assert evaluated(lambda x: first_that_holds({"big": x > 5, "some": x > 0}), [9, 1, 0, None]) == [
        "big",
        "some",
        None,
        None,
    ]


def test_the_default_command_does_not_import_scipy(tmp_path):
    rows = pl.DataFrame({"score": range(1000), "label": [0, 0, 0, 1] * 250, "region": ["a", "b", "c", "d", "e"] * 200})
    rows.write_parquet(tmp_path / "scores.parquet")
    command = [sys.executable, "-X", "importtime", "-m", "fastlift", "run", "scores.parquet", "--by", "region"]
    imports = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    assert "polars" in imports
    assert "scipy" not in imports
