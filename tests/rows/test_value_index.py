"""Numbering the values of a column."""

import random

import numpy as np
import polars as pl
import pytest

from fastlift.rows.value_index import ValueIndex

# Each kind of column, with its type and a way to draw a value.
KEYS = {
    "few": (pl.Int8, lambda rng: rng.randint(0, 5)),
    "negative": (pl.Int8, lambda rng: rng.randint(-128, 127)),
    "with gaps": (pl.UInt32, lambda rng: rng.randint(0, 400) ** 2),
    "rarely huge": (pl.UInt64, lambda rng: rng.randint(0, 9) if rng.random() < 0.999 else 2**64 - rng.randint(1, 3)),
    "rarely negative": (pl.Int64, lambda rng: rng.randint(0, 9) if rng.random() < 0.999 else -1),
    "rarely null": (pl.Int32, lambda rng: rng.randint(0, 9) if rng.random() < 0.999 else None),
    "alike in their low bits": (pl.Int64, lambda rng: rng.randint(0, 300) << 32),
    "text": (pl.String, lambda rng: f"name {rng.randint(0, 300)}"),
}


def random_column(kind, rng):
    dtype, draw = KEYS[kind]
    return pl.Series(kind, [draw(rng) for _ in range(4000)], dtype)


@pytest.mark.parametrize("seed", range(40))
def test_values_are_numbered_as_they_are_met(seed):
    rng = random.Random(seed)
    kinds = rng.sample(list(KEYS), rng.randint(1, 3))
    rows = pl.DataFrame([random_column(kind, rng) for kind in kinds])
    rows = pl.concat([rows, rows.reverse()])
    batches = rows.iter_slices(rng.choice([50, 1000]))

    index = ValueIndex()
    codes = np.concatenate([index.encode(batch.get_columns()) for batch in batches])

    distinct_rows = list(dict.fromkeys(rows.rows()))
    expected_codes = {row: code for code, row in enumerate(distinct_rows)}
    assert codes.tolist() == [expected_codes[row] for row in rows.rows()]
    assert index.keys.rows() == distinct_rows
