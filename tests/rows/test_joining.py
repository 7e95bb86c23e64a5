"""Labels that arrive in a table of their own."""

import polars as pl
import pytest

import fastlift
from fastlift import FastliftError
from tests.helpers import assert_same, pooled, scored_rows

ROWS = scored_rows(300).with_columns(pl.col("score").round(1))


def assert_same_numbers(result):
    assert_same(result, fastlift.run(ROWS, by="region"), ignoring=["model", "region"])


@pytest.mark.parametrize("id_type", [pl.Int32, pl.Float64, pl.String])
def test_outcomes(tmp_path, id_type):
    ROWS.select(pl.col("id").cast(id_type), "label").reverse().write_parquet(tmp_path / "outcomes.parquet")
    outcomes = tmp_path / "outcomes.parquet"
    assert_same_numbers(fastlift.run(ROWS.drop("label"), outcomes=outcomes, id="id", by="region"))


def test_outcomes_that_list_only_events():
    scores = ROWS.drop("label")
    events = ROWS.filter(label=1).select("id")
    assert_same_numbers(fastlift.run(scores, outcomes=events, id="id", unmatched="negative", by="region"))
    with pytest.raises(FastliftError, match="--unmatched negative"):
        fastlift.run(scores, outcomes=events, id="id")


def test_rows_without_an_outcome_are_left_out():
    result = fastlift.run(ROWS.drop("label"), outcomes=ROWS.select("id", "label").head(200), id="id")
    assert (pooled(result)["rows"], pooled(result)["rows_missing"]) == (200, 100)


def test_repeated_outcomes_are_refused():
    with pytest.raises(FastliftError, match='repeat 1 value of "id", such as "7"'):
        fastlift.run(ROWS.drop("label"), outcomes=ROWS[[*range(300), 7], ["id", "label"]], id="id")


def test_an_unnamed_label_in_the_outcomes_is_not_ignored():
    options = {"outcomes": ROWS.select("id", churned="label").head(200), "id": "id", "unmatched": "negative"}
    with pytest.raises(FastliftError, match='"churned" in the outcomes looks like a label'):
        fastlift.run(ROWS.drop("label"), **options)
    assert pooled(fastlift.run(ROWS.drop("label"), label="has_outcome", **options))["positives"] == 200
