"""Rows with a sound, a weak and a twin model, and what a report says of them."""

import numpy as np
import polars as pl

import fastlift
from tests.helpers import scored_rows

RANDOM = np.random.default_rng(5)
SCORE, LABEL, ID, COIN = pl.col("score"), pl.col("label"), pl.col("id"), pl.col("coin")
ROWS = scored_rows(20_000).with_columns(noise=RANDOM.standard_normal(20_000), coin=RANDOM.random(20_000))
ROWS = ROWS.with_columns(weak=SCORE + pl.col("noise") / 5, twin=SCORE + pl.col("noise") / 2000)
# The mail makes the rows' labels happen. Without it, nothing does.
CAMPAIGN = ROWS.with_columns(mailed=COIN < 0.5, label=LABEL * (COIN < 0.5))


def on_one_line(result):
    return " ".join(repr(result).split())


def said(rows=ROWS, **options):
    return on_one_line(fastlift.run(rows, **options))


def in_west(value, elsewhere):
    return pl.when(region="west").then(value).otherwise(elsewhere)
