"""Scores inside vectors, lists and structs."""

import numpy as np
import polars as pl
import pytest

import fastlift
from fastlift import FastliftError
from tests.helpers import assert_same, scored_rows

ROWS = scored_rows(300).with_columns(pl.col("score").round(1))
SCORES = ROWS["score"].to_list()
WORDS = pl.col("label").replace_strict({1: "churn", 0: "stay"})


def spark_vector(place, score):
    """Odd rows are dense, and even rows are sparse."""
    if place % 2:
        return {"type": 1, "size": None, "indices": None, "values": [1 - score, score]}
    listed = {position: element for position, element in enumerate([1 - score, score]) if element}
    return {"type": 0, "size": 2, "indices": list(listed), "values": list(listed.values())}


def by_label(place, score):
    churn = {"label": "churn", "prob": score}
    stay = {"label": "stay", "prob": 1 - score}
    return [churn, stay] if place % 2 else [stay, churn]


SPARK_VECTORS = [spark_vector(place, score) for place, score in enumerate(SCORES)]
LISTS_BY_LABEL = [by_label(place, score) for place, score in enumerate(SCORES)]


def assert_same_numbers(result):
    assert_same(result, fastlift.run(ROWS, by="region"), ignoring=["model", "region"])


@pytest.mark.parametrize(
    ("values", "score"),
    [
        (SPARK_VECTORS, None),
        (SPARK_VECTORS, "probability[1]"),
        ([[1 - score, score] for score in SCORES], None),
        ([[0.0, 0.0, score] for score in SCORES], "probability[2]"),
        (np.array([[1 - score, score] for score in SCORES]), None),
        ([{"a": {"b": score}} for score in SCORES], "probability.a.b"),
        (LISTS_BY_LABEL, "probability[churn]"),
        (ROWS["score"].cast(pl.Decimal(5, 2)), None),
    ],
    ids=range(8),
)
def test_scores_inside_other_values(tmp_path, values, score):
    ROWS.drop("score").with_columns(probability=pl.Series(values)).write_parquet(tmp_path / "rows.parquet")
    assert_same_numbers(fastlift.run(tmp_path / "rows.parquet", score=score, by="region"))


def test_a_list_by_label_follows_the_positive_class():
    rows = ROWS.with_columns(WORDS, score=pl.Series(LISTS_BY_LABEL))
    assert_same_numbers(fastlift.run(rows, positive="churn", by="region"))
    with pytest.raises(FastliftError, match="Pick one"):
        fastlift.run(rows, score="score[1]", positive="churn")


def test_a_vector_beside_named_classes_needs_its_position():
    with pytest.raises(FastliftError, match=r"score\[1\]"):
        fastlift.run(ROWS.with_columns(WORDS, score=pl.concat_list(1 - pl.col("score"), "score")), positive="churn")
