"""The paired tests between models."""

import polars as pl
import pytest

import fastlift
from tests.helpers import scored_rows

SCORE = pl.col("score")


def test_verdicts_compare_with_the_first_model():
    rows = scored_rows(5000).with_columns(
        weak=SCORE + pl.col("id") % 10 / 10, leak=SCORE + pl.col("label") / 4, same=SCORE
    )
    summary = fastlift.run(rows, score=["score", "weak", "leak", "same"]).summary
    assert summary["verdict"].to_list() == [None, "worse", "better", "unclear"]
    assert summary["lift_diff_high"][3] == pytest.approx(0, abs=1e-6)
