"""A baseline, and a later day's rows for tests to spoil."""

import polars as pl

import fastlift
from tests.helpers import scored_rows

THEN, NOW = scored_rows(20_000), scored_rows(20_000, seed=1)
BASELINE = fastlift.run(THEN, by="region")
SCORE, LABEL = pl.col("score"), pl.col("label")
WEST_IS_RANDOM = NOW.with_columns(label=pl.when(region="west").then(LABEL.reverse()).otherwise(LABEL))


def outcomes(result, outcome):
    return set(result.checks.filter(outcome=outcome).select("region", "test").rows())


ID = pl.col("id")
COIN = ID.hash(0) % 100
