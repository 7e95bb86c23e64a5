import json

import polars as pl
import pytest

import fastlift
from fastlift import FastliftError
from tests.helpers import cli, scored_rows
from tests.test_properties import SEEDS, random_case

THEN, NOW = scored_rows(20_000), scored_rows(20_000, seed=1)
BASELINE = fastlift.run(THEN, by="region")
SCORE, LABEL = pl.col("score"), pl.col("label")
WEST_IS_RANDOM = NOW.with_columns(label=pl.when(region="west").then(LABEL.reverse()).otherwise(LABEL))


def outcomes(result, outcome):
    return set(result.checks.filter(outcome=outcome).select("region", "test").rows())


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_any_data_passes_against_itself(seed):
    frame, options = random_case(seed)
    frame = pl.concat([frame] * 40)
    result = fastlift.check(frame, baseline=fastlift.run(frame, **options))
    assert result.passed
    assert result.summary["psi"].max() == pytest.approx(0, abs=1e-12)


def test_a_fresh_sample_passes():
    result = fastlift.check(NOW, baseline=BASELINE)
    assert result.checks["outcome"].to_list() == ["passed"] * 10


@pytest.mark.parametrize(
    ("change", "failure"),
    [
        ({"score": SCORE * 10}, (None, "psi")),
        ({"score": 0.3}, (None, "ranking")),
        ({"label": 1 - LABEL}, (None, "ranking")),
        ({"label": LABEL.reverse()}, (None, "lift")),
        ({"score": pl.when(pl.col("id") % 5 > 0).then(SCORE)}, (None, "missing_scores")),
    ],
)
def test_real_changes_fail(change, failure):
    assert failure in outcomes(fastlift.check(NOW.with_columns(**change), baseline=BASELINE), "failed")


def test_limits():
    assert ("west", "lift") in outcomes(fastlift.check(WEST_IS_RANDOM, baseline=BASELINE), "failed")
    assert fastlift.check(WEST_IS_RANDOM, baseline=BASELINE, max_drop="80%").passed
    assert fastlift.check(NOW.with_columns(SCORE * 10), baseline=BASELINE, max_psi=50).passed
    assert (None, "min_lift") in outcomes(fastlift.check(NOW, baseline=BASELINE, min_lift=3), "failed")


def test_small_new_and_vanished_segments_are_never_passed():
    rows = NOW.filter((pl.col("region") != "south") | (pl.col("id") < 100)).with_columns(
        pl.col("region").replace("west", "east")
    )
    result = fastlift.check(rows, baseline=BASELINE)
    assert outcomes(result, "too_small") == {("south", "lift"), ("south", "psi")}
    assert outcomes(result, "new_segment") == {("east", "lift"), ("east", "psi")}
    assert outcomes(result, "vanished") == {("west", "lift")}


@pytest.mark.parametrize(
    "unlabelled",
    [NOW.drop("label"), NOW.with_columns(label=None), NOW.with_columns(label=pl.when(SCORE > 0.5).then(LABEL))],
)
def test_without_labels_drift_is_checked_on_every_row(unlabelled, tmp_path):
    result = fastlift.check(unlabelled, baseline=BASELINE)
    assert result.passed
    assert (result.summary["rows"][0], result.summary["lift_at"][0]) == (20_000, None)
    assert "drift is checked alone" in result.notes[0]
    assert "drift.vl.json" in [path.name for path in result.save(tmp_path, report="html")]
    assert not fastlift.check(unlabelled.with_columns(SCORE * 10), baseline=BASELINE).passed
    with pytest.raises(FastliftError, match="--base-rate"):
        fastlift.check(unlabelled, baseline=fastlift.run(THEN, base_rate=0.05))


def test_columns_and_filters_can_be_given_for_today():
    rows = NOW.rename({"score": "p", "label": "churned", "region": "area"})
    result = fastlift.check(rows, baseline=BASELINE, score="p", label="churned", by="area", where="id < 15000")
    assert (result.passed, result.summary["rows"][0], result.checks.height) == (True, 15_000, 10)


def test_a_baseline_by_date_is_refused_with_its_remedy(in_tmp):
    THEN.with_columns(day=pl.date(2024, 1, 1 + pl.col("id") % 3)).write_parquet("then.parquet")
    fastlift.run("then.parquet", by=["region", "day:week"]).save("base")
    with pytest.raises(FastliftError, match=r"fastlift run then.parquet .*--by region --out DIR"):
        fastlift.check(NOW, baseline="base")


def test_the_command_writes_its_outputs_either_way(in_tmp):
    BASELINE.save("base")
    before = {path: path.read_bytes() for path in (in_tmp / "base").iterdir()}
    NOW.write_parquet("good.parquet")
    WEST_IS_RANDOM.write_parquet("bad.parquet")
    assert json.loads(cli("check", "good.parquet", "--baseline", "base", "--format", "json").stdout)["passed"]
    assert "Check failed" in cli("check", "bad.parquet", "--baseline", "base", "--report", "html", code=3).stdout
    assert not fastlift.load("fastlift-check").passed
    page = (in_tmp / "fastlift-check/report.html").read_text()
    assert page.index("Check failed") < page.index("<h1>")
    cli("check", "good.parquet", "--baseline", "base", "--out", "./base/", code=2)
    assert {path: path.read_bytes() for path in (in_tmp / "base").iterdir()} == before
