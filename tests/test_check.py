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


@pytest.mark.parametrize(("score", "label", "failure"), [(None, 0, "missing_scores"), (0.99, None, "psi")])
def test_counts_are_rows_when_values_are_missing(score, label, failure):
    counted = THEN.select("region", "score", "label", n=1)
    today = counted.vstack(pl.DataFrame([("west", score, label, 15_000)], schema=counted.schema, orient="row"))
    result = fastlift.check(today, baseline=fastlift.run(counted, by="region", count="n"))
    assert (None, failure) in outcomes(result, "failed")


@pytest.mark.parametrize("types", [(pl.Float32, pl.Float64), (pl.Float64, pl.Float32)])
@pytest.mark.parametrize("score", ["score", "score:low"])
def test_tied_scores_may_change_precision(types, score):
    then, now = (THEN.with_columns(SCORE.round(1).cast(dtype)) for dtype in types)
    baseline = fastlift.run(then, score=score)
    assert fastlift.check(now, baseline=baseline).summary["psi"][0] == pytest.approx(0)
    assert len({fastlift.select(rows, top="10%", cutoffs_from=baseline).height for rows in (then, now)}) == 1


@pytest.mark.parametrize("segment", [pl.col("id") % 2 == 0, pl.when(pl.col("id") % 3 > 0).then(pl.col("id") % 3)])
def test_segments_match_across_formats(tmp_path, segment):
    rows = THEN.with_columns(region=segment)
    rows.to_pandas().to_csv(tmp_path / "today.csv")
    assert set(fastlift.check(tmp_path / "today.csv", baseline=fastlift.run(rows, by="region")).checks["outcome"]) == {
        "passed"
    }


def test_changed_labels_are_not_taken_for_late_ones():
    with pytest.raises(FastliftError, match="the baseline never saw"):
        fastlift.check(
            NOW.with_columns(label=LABEL.replace_strict({1: "bad", 0: "good"})), baseline=fastlift.run(THEN, positive=1)
        )
    with pytest.raises(FastliftError, match='If "target" is the label now'):
        fastlift.check(NOW.rename({"label": "target"}), baseline=BASELINE)
    assert fastlift.check(NOW.with_columns(label=0), baseline=BASELINE).passed


def test_a_baseline_of_few_labelled_rows_cannot_judge_all_rows():
    baseline = fastlift.run(THEN.with_columns(label=pl.when(SCORE > 0.2).then(LABEL)))
    with pytest.raises(FastliftError, match="had labels for only"):
        fastlift.check(THEN.drop("label"), baseline=baseline)


def test_too_few_rows_are_inconclusive():
    assert "Check inconclusive" in repr(fastlift.check(NOW.head(20), baseline=BASELINE))
