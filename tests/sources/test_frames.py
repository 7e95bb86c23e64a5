"""Frames, as other tools hand them over."""

import pandas as pd
import polars as pl
import pytest

import fastlift
from tests.helpers import assert_same, scored_rows

ROWS = scored_rows(300).with_columns(pl.col("score").round(1))


def assert_same_numbers(result):
    assert_same(result, fastlift.run(ROWS, by="region"), ignoring=["model", "region"])


@pytest.mark.parametrize(
    "source",
    [
        ROWS.lazy(),
        ROWS.to_arrow(),
        ROWS.to_pandas().set_index("region").assign(unused=[1, "a", None] * 100),
        ROWS.to_pandas().astype({"region": "category", "label": "category"}),
        {name: ROWS[name].to_numpy() for name in ROWS.columns},
        ROWS.to_pandas().to_dict("series"),
        ROWS.cast({"label": pl.Decimal(3, 1), "region": pl.Enum(["north", "south", "west"])}),
        ROWS.with_columns(pl.col("label").cast(pl.Boolean).cast(pl.String).cast(pl.Categorical)),
        ROWS.rename({"score": "SCORE ", "label": "Y_TRUE"}),
    ],
    ids=range(9),
)
def test_kinds_of_frame(source):
    assert_same_numbers(fastlift.run(source, by="region"))


def test_pandas_bands_and_periods():
    rows = ROWS.to_pandas()
    rows["band"] = pd.cut(rows["id"], [0, 5, 20, 300])
    rows["size"] = pd.cut(rows["id"], 3, labels=["low", "mid", "high"])
    rows["month"] = pd.period_range("2025-01", periods=2, freq="M").repeat(150)
    assert [fastlift.run(rows, by=name).segments[name].to_list() for name in ("band", "size", "month")] == [
        ["(0, 5]", "(5, 20]", "(20, 300]", None],
        ["low", "mid", "high"],
        ["2025-01", "2025-02"],
    ]
