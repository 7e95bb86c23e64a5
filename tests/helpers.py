import subprocess
import sys

import numpy as np
import polars as pl
from polars.testing import assert_frame_equal

FASTLIFT = [sys.executable, "-m", "fastlift"]


def scored_rows(count, seed=0, regions=("north", "south", "west")):
    random = np.random.default_rng(seed)
    score = random.beta(1.2, 4, count)
    return pl.DataFrame(
        {
            "id": np.arange(count),
            "region": random.choice(regions, count),
            "score": score,
            "label": (random.random(count) < score).astype(np.int64),
        }
    )


def assert_same(actual, expected, *, ignoring=()):
    for name in ("gains", "summary", "comparisons", "double_lift"):
        ours, theirs = getattr(actual, name), getattr(expected, name)
        assert (ours is None) == (theirs is None), name
        if ours is not None:
            assert_frame_equal(ours.drop(ignoring), theirs.drop(ignoring), rel_tol=1e-9, abs_tol=1e-9)


def assert_columns(table, lines, context=""):
    """Every column that the lines have must be in the table, with their values."""
    for name in lines[0]:
        expected = [np.nan if line[name] is None else float(line[name]) for line in lines]
        assert not table[name].is_nan().any(), name
        near_zero = 1e-6 if name.endswith(("_low", "_high")) else 1e-9  # the root of a rounding error is not small
        np.testing.assert_allclose(table[name], expected, rtol=1e-9, atol=near_zero, err_msg=f"{name} {context}")


def cli(*arguments, code=0, **settings):
    """Run the command as a user would, and check its exit code."""
    done = subprocess.run([*FASTLIFT, *map(str, arguments)], capture_output=True, text=True, **settings)
    assert done.returncode == code, done.stderr
    assert "Traceback" not in done.stderr
    return done


def pooled(result):
    return result.summary.row(0, named=True)


def evaluated(formula, *columns):
    """What a function of Polars expressions gives for some lists of numbers."""
    frame = pl.DataFrame({str(number): values for number, values in enumerate(columns)}, strict=False).cast(pl.Float64)
    return frame.select(formula(*map(pl.col, frame.columns))).to_series().to_list()
