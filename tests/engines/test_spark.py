"""The Spark engine on real executor processes, against the local engine."""

import os
import shutil
import signal
import subprocess
import sys

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pyspark.sql import SparkSession

import fastlift
from fastlift import FastliftError
from fastlift.engines.spark.engine import SparkEngine
from tests.conftest import skip_or_fail
from tests.helpers import assert_same, cli, scored_rows

pytestmark = pytest.mark.slow

MASTER = "local-cluster[2,1,2048]"
ROWS = scored_rows(60_000).with_columns(
    region=pl.col("region").replace("west", None),
    tied=pl.col("score").round(1).clip(0.05),
    weight=pl.col("id") % 4 / 2,
    chance=0.49 + pl.col("id") % 3 / 100,
    home=pl.format("home {}", pl.col("id") % 9000),
    kind=pl.col("label").replace_strict({1: "score", 0: "tied"}),
)


@pytest.fixture(scope="module")
def spark():
    if not shutil.which("java"):
        skip_or_fail("Spark needs Java 17 or later")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        builder = SparkSession.builder.master(MASTER).config("spark.ui.enabled", "false")
        with builder.config("spark.ui.showConsoleProgress", "false").getOrCreate() as session:
            yield session


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rows")
    for number, part in enumerate(ROWS.iter_slices(20_000)):
        part.write_parquet(folder / f"{number}.parquet")
    return folder


@pytest.fixture(scope="module")
def frame(spark, folder):
    return spark.read.parquet(str(folder))


@pytest.mark.parametrize(
    "options",
    [
        {"score": ["score", "tied"], "by": "region", "weight": "weight", "auc": True},
        {"score": "tied:low", "by": "region", "rank": "overall", "ties": "keep", "where": "id % 3 > 0"},
        {"score": ["score", "tied"], "target": "weight", "auc": True, "calibration": True, "double_lift": True},
        {"treatment": "region", "treated": "north", "control": "south", "propensity": "chance", "auc": True},
        {"score": ["score", "tied"], "by": "region", "cluster": "home", "auc": True, "cost": 1, "value": 4},
        {"score": "{class}", "label": "kind", "classes": "score,tied", "calibration": True},
    ],
)
def test_equals_the_local_engine(frame, options):
    result, expected = fastlift.run(frame, **options), fastlift.run(ROWS, **options)
    assert_same(result, expected)
    assert result.notes == expected.notes


def test_a_repeating_id_is_found_in_a_frame_and_in_files(frame, tmp_path):
    rows = ROWS.rename({"home": "customer"})
    rows.write_parquet(tmp_path / "rows.parquet")
    expected = fastlift.run(rows)
    assert expected.record.options.cluster == "customer"
    assert_same(fastlift.run(frame.withColumnRenamed("home", "customer")), expected)
    assert_same(fastlift.run(tmp_path / "rows.parquet", spark=MASTER), expected)


def test_files_are_read_by_the_executors(spark, folder, set_limits, tmp_path):
    set_limits(PIECE_BYTES=100_000)
    ROWS.write_csv(tmp_path / "rows.csv")
    for source in (folder, tmp_path / "rows.csv"):
        assert_same(fastlift.run(source, by="region", spark=MASTER), fastlift.run(ROWS, by="region"))


def test_a_spark_ml_model(frame, tmp_path):
    from pyspark.ml.classification import LogisticRegression
    from pyspark.ml.feature import VectorAssembler

    features = VectorAssembler(inputCols=["score", "weight"], outputCol="features").transform(frame)
    scored = LogisticRegression(maxIter=3).fit(features).transform(features).select("probability", "label")
    collected = scored.collect()
    expected = fastlift.run({"probability": [row[0][1] for row in collected], "label": [row[1] for row in collected]})
    assert_same(fastlift.run(scored), expected)
    scored.write.parquet(str(tmp_path / "scored"))
    assert_same(fastlift.run(tmp_path / "scored"), expected)


def test_outcomes_and_check(frame):
    local = {"outcomes": ROWS.filter(label=1).select("id"), "id": "id", "unmatched": "negative"}
    baseline = fastlift.run(ROWS.drop("label"), by="region", **local)
    events = frame.filter("label = 1").select("id")
    result = fastlift.check(frame.drop("label"), baseline=baseline, outcomes=events)
    assert_frame_equal(result.checks, fastlift.check(ROWS, baseline=baseline, **local).checks)
    assert result.summary["positives"][0] == ROWS["label"].sum()


def test_select_returns_a_spark_frame(frame):
    options = {"score": "tied", "by": "region", "top": "7%"}
    assert_frame_equal(
        pl.from_pandas(fastlift.select(frame, **options).toPandas()),
        fastlift.select(ROWS, **options),
        check_dtypes=False,
    )


def test_large_float_ids_match(frame):
    rows = frame.selectExpr("cast(id + 10000000 as double) as id", "score")
    result = fastlift.run(rows, outcomes=frame.selectExpr("id + 10000000 as id", "label"), id="id")
    assert_same(result, fastlift.run(ROWS))


def test_days_do_not_depend_on_the_sessions_zone(spark, tmp_path):
    rows = ROWS.head(5000).with_columns(at=pl.from_epoch(pl.col("id") * 60).dt.replace_time_zone("UTC"))
    rows.write_parquet(tmp_path / "rows.parquet")
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    try:
        result = fastlift.run(spark.read.parquet(str(tmp_path)), by="at:day")
    finally:
        spark.conf.unset("spark.sql.session.timeZone")
    assert_same(result, fastlift.run(rows, by="at:day"))


def test_the_top_rows_keep_their_timestamps(frame):
    top = fastlift.select(frame.filter("id < 100").selectExpr("*", "timestamp_seconds(id) as at"), top="10%")
    assert top.filter("unix_seconds(at) = id").count() == 10


@pytest.mark.parametrize("share", [0.5, 0])
def test_top_rows_that_went_missing_are_an_error(spark, tmp_path, share):
    def cut_once_armed(batches):
        yield from (batch[: int(len(batch) * share)] if (tmp_path / "armed").exists() else batch for batch in batches)

    rows = spark.range(1000).selectExpr("id", "id % 97 + id / 1000 as score")
    top = fastlift.select(rows.mapInArrow(cut_once_armed, rows.schema), top="10%")
    (tmp_path / "armed").touch()
    with pytest.raises(Exception, match="changed"):
        top.collect()


def test_bad_rows_raise_the_usual_error(frame):
    with pytest.raises(FastliftError, match="Say which is the event"):
        fastlift.run(frame, label="region")


def test_the_command(spark, folder, tmp_path):
    cli("run", folder, "--by", "region", "--spark", MASTER, "--out", tmp_path / "run")
    assert_same(fastlift.load(tmp_path / "run"), fastlift.run(ROWS, by="region"))
    assert "passed" in cli("check", folder, "--baseline", "run", "--spark", "local[1]", cwd=tmp_path).stdout


def test_a_killed_executor_changes_nothing(frame, tmp_path):
    def kill_once_while_counting(batches):
        yield from batches
        if (tmp_path / "armed").exists():
            (tmp_path / "armed").rename(tmp_path / "fired")
            with open(f"/proc/{os.getppid()}/stat") as daemon:  # this worker's parent, whose parent is the executor
                os.kill(int(daemon.read().split()[3]), signal.SIGKILL)

    def arm_then_fold(engine, *arguments):
        engine.survey()
        (tmp_path / "armed").touch()
        return fold(engine, *arguments)

    fold = SparkEngine.fold
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(SparkEngine, "fold", arm_then_fold)
        result = fastlift.run(frame.mapInArrow(kill_once_while_counting, frame.schema), by="region")
    assert (tmp_path / "fired").exists()
    assert_same(result, fastlift.run(ROWS, by="region"))


ON_SPARK_CONNECT = """
import sys, fastlift
from pyspark.sql import SparkSession
builder = SparkSession.builder.remote("local[1]").config("spark.connect.grpc.binding.address", "127.0.0.1")
frame = builder.config("spark.ui.enabled", "false").getOrCreate().read.parquet(sys.argv[1])
assert "connect" in type(frame).__module__
fastlift.run(frame, by="region").save(sys.argv[2])
print(fastlift.select(frame, top="1%").count())
"""


def test_spark_connect(spark, folder, tmp_path):
    done = subprocess.run([sys.executable, "-c", ON_SPARK_CONNECT, folder, tmp_path], capture_output=True, text=True)
    assert done.stdout.split()[-1:] == ["600"], done.stderr
    assert_same(fastlift.load(tmp_path), fastlift.run(ROWS, by="region"))
