"""Numbering the values of a column."""

import random

import numpy as np
import polars as pl
import pytest

from fastlift.rows.value_index import ValueIndex

KEYS = {
    "few": (pl.Int8, lambda r: r.randint(0, 5)),
    "negative": (pl.Int8, lambda r: r.randint(-128, 127)),
    "with gaps": (pl.UInt32, lambda r: r.randint(0, 400) ** 2),
    "rarely huge": (pl.UInt64, lambda r: r.randint(0, 9) if r.random() < 0.999 else 2**64 - r.randint(1, 3)),
    "rarely negative": (pl.Int64, lambda r: r.randint(0, 9) if r.random() < 0.999 else -1),
    "rarely null": (pl.Int32, lambda r: r.randint(0, 9) if r.random() < 0.999 else None),
    "alike in their low bits": (pl.Int64, lambda r: r.randint(0, 300) << 32),
    "text": (pl.String, lambda r: f"name {r.randint(0, 300)}"),
}


@pytest.mark.parametrize("seed", range(40))
def test_values_are_numbered_as_they_are_met(seed):
    r = random.Random(seed)
    kinds = r.sample(list(KEYS), r.randint(1, 3))
    rows = pl.DataFrame([pl.Series(kind, [KEYS[kind][1](r) for _ in range(4000)], KEYS[kind][0]) for kind in kinds])
    rows, index, numbers = pl.concat([rows, rows.reverse()]), ValueIndex(), {}
    found = np.concatenate([index.encode(batch.get_columns()) for batch in rows.iter_slices(r.choice([50, 1000]))])
    assert found.tolist() == [numbers.setdefault(row, len(numbers)) for row in rows.rows()]
    assert index.keys.rows() == list(numbers)
