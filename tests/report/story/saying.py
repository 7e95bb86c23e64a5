"""Rows with a sound, a weak and a twin model, and what a report says of them."""

import numpy as np
import polars as pl

import fastlift
from tests.helpers import scored_rows

RANDOM = np.random.default_rng(5)
SCORE, LABEL, ID = pl.col("score"), pl.col("label"), pl.col("id")
ROWS = scored_rows(20_000).with_columns(noise=RANDOM.standard_normal(20_000), coin=RANDOM.random(20_000))
ROWS = ROWS.with_columns(weak=SCORE + pl.col("noise") / 5, twin=SCORE + pl.col("noise") / 2000)


def said(rows=ROWS, **options):
    return " ".join(repr(fastlift.run(rows, **options)).split())
