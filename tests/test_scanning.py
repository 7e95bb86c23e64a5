"""The shortcuts that a scan takes must give what the long way gives."""

import gc
import os
import random

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fastlift
from fastlift.engines import spill
from fastlift.rows.value_index import ValueIndex
from fastlift.sources.source import Source
from tests.helpers import assert_same, scored_rows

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


@pytest.mark.parametrize(
    ("dtype", "values", "positive"),
    [
        (pl.Boolean, [False, True], None),
        (pl.Int8, [0, 1], None),
        (pl.Int8, [-1, 1], None),
        (pl.UInt64, [0, 1], 0),
        (pl.Int32, [0, 1, 2], 2),
        (pl.Int32, [1, 2], 1),
    ],
)
def test_rows_with_nulls_count_for_nothing(dtype, values, positive, set_limits):
    r = random.Random(0)
    rows = pl.DataFrame(
        {
            "score": [r.random() if r.random() < 0.8 else None for _ in range(500)],
            "label": pl.Series(r.choices([*values, None], k=500), dtype=dtype),
            "w": r.choices([0.0, 1.0, 2.5], k=500),
            "g": r.choices("abc", k=500),
        }
    )
    options = {"by": "g", "weight": "w", "positive": positive}
    expected = fastlift.run(rows.drop_nulls(), **options)
    set_limits(PLAIN_ROWS=0, BATCH_ROWS=40)
    result = fastlift.run(rows, **options)
    assert_same(result, expected, ignoring=pl.selectors.matches("rows_missing"))
    lacking = rows.filter(pl.col("w") > 0, pl.any_horizontal(pl.col("score", "label").is_null()))
    assert result.summary["rows_missing"].to_list() == [lacking.height, *lacking.group_by("g").len().sort("g")["len"]]


def test_more_open_cells_than_a_tag_can_number(set_limits):
    generator = np.random.default_rng(0)
    rows = {"score": generator.random(200_000), "label": generator.integers(0, 2, 200_000)}
    rows["g"] = generator.integers(0, 70_000, 200_000)
    in_cells = fastlift.run(rows, by="g", bins=2)
    set_limits(PLAIN_ROWS=10**6)
    assert_same(in_cells, fastlift.run(rows, by="g", bins=2))


@pytest.mark.parametrize(("many_names", "scans"), [(1000, 2), (10, 1)])
def test_many_segment_names_are_read_once(many_names, scans, set_limits, monkeypatch):
    rows = scored_rows(3000).with_columns(shop=pl.format("shop {}", pl.int_range(pl.len()) % 40))
    expected, queries, batches = fastlift.run(rows, by="shop"), [], Source.batches
    monkeypatch.setattr(Source, "batches", lambda *given, **more: queries.append(1) or batches(*given, **more))
    set_limits(PLAIN_ROWS=0, BATCH_ROWS=200, SAMPLE_ROWS=2000, MEMORY_BYTES=0, MANY_NAMES=many_names)
    assert_same(fastlift.run(rows, by="shop"), expected)
    assert len(queries) == scans


def test_named_categories_change_nothing(set_limits, tmp_path):
    rows = scored_rows(3000)
    expected = fastlift.run(rows, by="region")
    named = rows.cast({"region": pl.Categorical(pl.Categories("regions", physical=pl.UInt8))})
    named.write_parquet(tmp_path / "rows.parquet", row_group_size=100)
    set_limits(PLAIN_ROWS=0, BATCH_ROWS=200, MEMORY_BYTES=0)
    for source in (named, named.lazy(), tmp_path / "rows.parquet"):
        gains = fastlift.run(source, by="region").gains
        assert_frame_equal(gains.cast({"region": pl.String}), expected.gains)


def test_categories_outlive_the_frame_that_was_set_aside():
    names, dtype = ["b", None, "a", "b"], pl.Categorical(pl.Categories.random())
    with spill.Spill(budget=0) as aside:
        ticket = aside.put(pl.DataFrame({"g": pl.Series(names, dtype=dtype)}))
        gc.collect()
        others = pl.Series(["x", "y"], dtype=dtype)
        assert [*aside.get(ticket)["g"], *others] == [*names, "x", "y"]


def test_a_slice_of_carried_rows_is_set_aside_without_the_others_text():
    emails = pl.select(email=pl.format("customer-{}@example.test", pl.int_range(50_000)))
    rows = emails.select(row=pl.struct("email"), order=pl.col("email").hash()).sort("order")
    with spill.Spill(budget=0) as aside:
        ticket = aside.put(rows[1000:1100])
        assert aside.get(ticket).equals(rows[1000:1100])
        assert ticket[0].tell() < 20_000


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("lazy", [False, True])
def test_a_full_temporary_folder_is_named(lazy, set_limits, monkeypatch):
    monkeypatch.setattr(spill, "temporary_file", lambda: open("/dev/full", "r+b"))  # noqa: SIM115
    set_limits(PLAIN_ROWS=0, BATCH_ROWS=200, MEMORY_BYTES=0)
    rows = scored_rows(3000)
    with pytest.raises(OSError, match="set TMPDIR to a larger folder"):
        fastlift.run(rows.lazy() if lazy else rows)
