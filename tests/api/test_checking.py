"""How a check reads today's rows, and which baselines it takes."""

import json

import polars as pl
import pytest

import fastlift
from fastlift import FastliftError
from tests.checks.days import BASELINE, LABEL, NOW, SCORE, THEN, WEST_IS_RANDOM, outcomes
from tests.helpers import cli


def test_columns_and_filters_can_be_given_for_today():
    rows = NOW.rename({"score": "p", "label": "churned", "region": "area"})
    result = fastlift.check(rows, baseline=BASELINE, score="p", label="churned", by="area", where="id < 15000")
    assert (result.passed, result.summary["rows"][0], result.checks.height) == (True, 15_000, 22)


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
    assert '<h1 class="verdict failed">Check failed' in page
    assert "in &#34;west&#34;, lift fell from" in page
    assert "Check failed" in cli("check", "bad.parquet", "--baseline", "base", "--quiet", code=3).stderr
    assert "inconclusive" in cli("check", "good.parquet", "--baseline", "base", "--where", "id < 30", code=4).stdout
    cli("check", "good.parquet", "--baseline", "base", "--out", "./base/", code=2)
    assert {path: path.read_bytes() for path in (in_tmp / "base").iterdir()} == before


def test_changed_labels_are_not_taken_for_late_ones():
    with pytest.raises(FastliftError, match="the baseline never saw"):
        fastlift.check(
            NOW.with_columns(label=LABEL.replace_strict({1: "bad", 0: "good"})), baseline=fastlift.run(THEN, positive=1)
        )
    with pytest.raises(FastliftError, match='If "target" is the label now'):
        fastlift.check(NOW.rename({"label": "target"}), baseline=BASELINE)
    assert (None, "base_rate") in outcomes(fastlift.check(NOW.with_columns(label=0), baseline=BASELINE), "failed")


def test_a_baseline_of_few_labelled_rows_cannot_judge_all_rows():
    baseline = fastlift.run(THEN.with_columns(label=pl.when(SCORE > 0.2).then(LABEL)))
    with pytest.raises(FastliftError, match="had labels for only"):
        fastlift.check(THEN.drop("label"), baseline=baseline, drift_only=True)


def test_a_list_of_events_serves_as_the_labels():
    events = {"outcomes": NOW.filter(label=1).select("id"), "id": "id", "unmatched": "negative"}
    result = fastlift.check(NOW.drop("label"), baseline=BASELINE, **events)
    assert result.checks.equals(fastlift.check(NOW, baseline=BASELINE).checks)


def test_names_that_could_collide():
    rows = THEN.with_columns(P=SCORE, p=SCORE * 9, scored_share=pl.col("region"))
    assert fastlift.check(rows, baseline=fastlift.run(rows, score=["P", "p"], by="scored_share")).passed


def test_baselines_that_cannot_serve():
    unlabelled = fastlift.check(NOW, baseline=BASELINE, drift_only=True)
    with pytest.raises(FastliftError, match="--target and --label do not combine"):
        fastlift.check(NOW, baseline=BASELINE, target="id")
    with pytest.raises(FastliftError, match="has no labels"):
        fastlift.check(NOW, baseline=unlabelled)
    with pytest.raises(FastliftError, match="measures uplift, which check cannot judge"):
        fastlift.check(NOW, baseline=fastlift.run(THEN.with_columns(arm=pl.col("id") % 2), treatment="arm"))


def test_a_target_cannot_be_checked_as_a_label():
    with pytest.raises(
        FastliftError, match=r"has a target, not a label\. Use --target, or make a baseline with --label"
    ):
        fastlift.check(NOW, baseline=fastlift.run(THEN, target="label"), target="")
