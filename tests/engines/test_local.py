"""The local engine, and the rows that it sets aside."""

import gc
import os

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fastlift
from fastlift.engines import spill
from fastlift.sources.source import Source
from tests.helpers import assert_same, scored_rows


@pytest.mark.parametrize(("many_names", "scans"), [(1000, 2), (10, 1)])
def test_many_segment_names_are_read_once(many_names, scans, set_limits, monkeypatch):
    rows = scored_rows(3000).drop("id").with_columns(shop=pl.format("shop {}", pl.int_range(pl.len()) % 40))
    expected = fastlift.run(rows, by="shop")
    queries = []
    read_batches = Source.batches

    def note_then_read(*arguments, **keywords):
        queries.append(arguments)
        return read_batches(*arguments, **keywords)

    monkeypatch.setattr(Source, "batches", note_then_read)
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
    names = ["b", None, "a", "b"]
    dtype = pl.Categorical(pl.Categories.random())
    with spill.Spill(budget=0) as aside:
        handle = aside.put(pl.DataFrame({"g": pl.Series(names, dtype=dtype)}))
        gc.collect()
        others = pl.Series(["x", "y"], dtype=dtype)
        assert [*aside.get(handle)["g"], *others] == [*names, "x", "y"]


def test_a_slice_of_carried_rows_is_set_aside_without_the_others_text():
    emails = pl.select(email=pl.format("customer-{}@example.test", pl.int_range(50_000)))
    rows = emails.select(row=pl.struct("email"), order=pl.col("email").hash()).sort("order")
    with spill.Spill(budget=0) as aside:
        handle = aside.put(rows[1000:1100])
        assert aside.get(handle).equals(rows[1000:1100])
        assert handle.file.tell() < 20_000


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("lazy", [False, True])
def test_a_full_temporary_folder_is_named(lazy, set_limits, monkeypatch):
    monkeypatch.setattr(spill, "temporary_file", lambda: open("/dev/full", "r+b"))  # noqa: SIM115
    set_limits(PLAIN_ROWS=0, BATCH_ROWS=200, MEMORY_BYTES=0)
    rows = scored_rows(3000)
    with pytest.raises(OSError, match="set TMPDIR to a larger folder"):
        fastlift.run(rows.lazy() if lazy else rows)
