"""Matching a baseline's cut-offs to today's models and segments."""

from dataclasses import replace

import polars as pl
import pytest

import fastlift
from tests.checks.days import BASELINE, ID, NOW, SCORE, THEN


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


def test_finer_segments_keep_their_baselines_bands():
    rows = THEN.with_columns(score=pl.when(region="west").then(SCORE / 3).otherwise(SCORE), day=ID % 2)
    result = fastlift.run(rows, by="day,region", cutoffs_from=fastlift.run(rows, by="region"))
    assert result.summary["psi"].max() < 0.01


def test_a_reordered_table_is_still_read_by_its_keys():
    with pytest.raises(AttributeError):
        BASELINE.summary = BASELINE.summary.sort("lift_at")
    reordered = replace(BASELINE, summary=BASELINE.summary.reverse(), gains=BASELINE.gains.reverse())
    assert fastlift.check(NOW, baseline=reordered).checks.equals(fastlift.check(NOW, baseline=BASELINE).checks)
