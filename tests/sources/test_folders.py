"""Many files as one source."""

import os
import shutil

import duckdb
import polars as pl
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

import fastlift
from fastlift import FastliftError
from fastlift.ranking import cells
from tests.helpers import assert_same, pooled, scored_rows

CODES = ["01", "1", "a/b=c", "50% ü", None]


@pytest.fixture
def parts(rows, in_tmp):
    os.mkdir("parts")
    for number, part in enumerate(rows.iter_slices(200)):
        part.write_parquet(f"parts/part-{number}.parquet")
    return in_tmp / "parts"


@pytest.mark.parametrize(
    "source", ["parts", "parts/", "parts/*.parquet", "**/part-?.parquet", ["parts", "./parts/part-0.parquet"]]
)
def test_paths_globs_and_folders(parts, rows, source):
    assert_same(fastlift.run(source, by="region"), fastlift.run(rows, by="region"))


@pytest.mark.parametrize("source", ["parts", "parts/*", "parts/**"])
def test_spark_bookkeeping_is_skipped(parts, rows, source):
    (parts / "_temporary/0").mkdir(parents=True)
    shutil.copy(parts / "part-0.parquet", parts / "_temporary/0")
    for name in ("_SUCCESS", "_committed_1", ".part-0.parquet.crc"):
        (parts / name).write_text("x")
    (parts / "part-1.parquet").rename(parts / "000001_0")
    (parts / "part-3.parquet").touch()
    rows.clear().write_parquet(parts / "part-4.parquet")
    assert_same(fastlift.run(source), fastlift.run(rows))


@pytest.mark.parametrize("source", ["table", "table/*/*.parquet"])
@pytest.mark.parametrize("writer", ["pyarrow", "duckdb", "polars"])
def test_partition_keys(in_tmp, writer, source):
    rows = scored_rows(500).with_columns(region=pl.Series(CODES * 100))
    if writer == "pyarrow":
        pq.write_to_dataset(rows.to_arrow(), "table", partition_cols=["region"])
    elif writer == "duckdb":
        duckdb.from_arrow(rows.to_arrow()).write_parquet("table", partition_by=["region"])
    else:
        rows.write_parquet("table", partition_by="region")
    assert_same(fastlift.run(source, by="region"), fastlift.run(rows, by="region"))
    assert pooled(fastlift.run(source, where="region = '01'"))["rows"] == 100


def test_many_small_partitions(in_tmp):
    rows = scored_rows(3000).with_columns(day=pl.col("id") % 150)
    pq.write_to_dataset(rows.to_arrow(), "table", partition_cols=["day"])
    assert_same(fastlift.run("table", by="day"), fastlift.run(rows, by="day"))


def test_columns_that_drift(parts, rows):
    first, second, third = rows.iter_slices(200)
    drifted = [
        first.cast({"score": pl.Float32, "region": pl.Categorical}).with_columns(extra=1),
        second.cast({"label": pl.Boolean}).select("label", "score", REGION="region"),
        third.with_columns(score=None, label=None, region=None),
    ]
    for number, part in enumerate(drifted):
        part.write_parquet(parts / f"part-{number}.parquet")
    as_printed = drifted[0].cast({"region": pl.String, "score": pl.String}).cast({"score": pl.Float64})
    same = pl.concat([as_printed, second, drifted[2]], how="diagonal_relaxed")
    assert_same(fastlift.run(parts, by="region"), fastlift.run(same, by="region"))


@pytest.mark.parametrize("damage", [lambda whole: whole[:-20], lambda whole: whole[:4] + bytes(3000) + whole[3004:]])
def test_a_corrupt_part_is_named(parts, damage):
    (parts / "part-1.parquet").write_bytes(damage((parts / "part-1.parquet").read_bytes()))
    with pytest.raises(FastliftError, match=r"part-1\.parquet"):
        fastlift.run(parts)


def test_a_part_without_a_needed_column_is_named(parts, rows):
    rows.drop("label").write_parquet(parts / "part-1.parquet")
    with pytest.raises(FastliftError, match=r'part-1.parquet" has no column "label"'):
        fastlift.run(parts)


def test_a_name_that_looks_like_a_glob(parts):
    (parts / "part-0.parquet").rename("s[1].parquet")
    assert pooled(fastlift.run("s[1].parquet"))["rows"] == 200


def test_results_are_never_read_as_rows(parts):
    first = fastlift.run(parts)
    first.save(parts / "out")
    first.save(parts)
    assert_same(fastlift.run(parts), first)
    with pytest.raises(FastliftError, match="is a fastlift result"):
        fastlift.run(parts / "gains.parquet")


def test_delta_is_read_through_its_log(rows, in_tmp):
    write_deltalake("table", rows.to_arrow(), partition_by=["region"])
    DeltaTable("table").delete("id < 100")
    assert_same(fastlift.run("table", by="region"), fastlift.run(rows[100:], by="region"))
    for source in ("table/**/*.parquet", "table/region=west", "."):
        with pytest.raises(FastliftError, match="Delta table"):
            fastlift.run(source)


@pytest.mark.parametrize(("marker", "kind"), [("metadata/v1.metadata.json", "Iceberg"), (".hoodie/1.commit", "Hudi")])
@pytest.mark.parametrize("source", ["table", "table/data/*.parquet"])
def test_other_table_formats_are_refused(rows, in_tmp, marker, kind, source):
    rows.write_parquet("table/data/0.parquet", mkdir=True)
    (in_tmp / "table" / marker).parent.mkdir()
    (in_tmp / "table" / marker).write_text("{}")
    with pytest.raises(FastliftError, match=kind):
        fastlift.run(source)


@pytest.mark.parametrize("change", [pl.col("score") / 2, pl.col("label").reverse(), pl.lit("east").alias("region")])
def test_a_file_that_changes_between_passes(parts, rows, set_limits, monkeypatch, change):
    def rewrite_then_narrow(*arguments, narrow=cells.sort_open_cells):
        rows.head(200).with_columns(change).write_parquet(parts / "part-0.parquet")
        return narrow(*arguments)

    set_limits(BATCH_ROWS=100, PLAIN_ROWS=0)
    monkeypatch.setattr(cells, "sort_open_cells", rewrite_then_narrow)
    with pytest.raises(FastliftError, match="changed while it was being read"):
        fastlift.run(parts, by="region")


def test_a_lazy_frame_that_samples_is_read_once(rows, set_limits):
    set_limits(BATCH_ROWS=100, PLAIN_ROWS=0)
    result = fastlift.run(rows.lazy().select(pl.struct(pl.all()).sample(300).struct.unnest()))
    assert result.gains["rows"].to_list() == pytest.approx([30] * 10)


def test_copies_of_rows_are_not_counted_twice(parts, rows):
    fastlift.select(parts / "part-0.parquet", top="10%", out=parts / "top.parquet")
    with pytest.raises(FastliftError, match="output of select"):
        fastlift.run(parts)
    rows.write_csv(parts / "all.csv")
    with pytest.raises(FastliftError, match="mixes formats"):
        fastlift.run("parts/*")
    rows.write_delta("table")
    assert pooled(fastlift.run(["table", "./table"]))["rows"] == rows.height


@pytest.mark.parametrize("folder", ["plain", "run=1"])
def test_odd_partition_paths(rows, in_tmp, monkeypatch, folder):
    for key in ("a", ""):
        rows.drop("region").write_parquet(f"{folder}/table/region={key}/0.parquet", mkdir=True)
    monkeypatch.chdir(folder)
    assert fastlift.run("table", by="region").segments["region"].to_list() == ["a", None]
