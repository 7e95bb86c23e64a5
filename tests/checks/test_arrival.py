"""A check before all of its labels have arrived."""

import polars as pl
import pytest

import fastlift
from fastlift import FastliftError
from tests.checks.days import BASELINE, COIN, LABEL, NOW, SCORE, THEN, outcomes


@pytest.mark.parametrize(
    "unlabelled",
    [NOW.drop("label"), NOW.with_columns(label=None), NOW.with_columns(label=pl.when(SCORE > 0.5).then(LABEL))],
)
def test_without_labels_drift_is_checked_on_every_row(unlabelled, tmp_path):
    assert fastlift.check(unlabelled, baseline=BASELINE).outcome == "inconclusive"
    result = fastlift.check(unlabelled, baseline=BASELINE, drift_only=True)
    assert result.passed
    assert (result.summary["rows"][0], result.summary["lift_at"][0]) == (20_000, None)
    assert "The ranking was not judged" in result.verdict
    assert "drift.vl.json" in [path.name for path in result.save(tmp_path, report="html")]
    assert fastlift.check(unlabelled.with_columns(SCORE * 10), baseline=BASELINE).outcome == "failed"
    with pytest.raises(FastliftError, match="reweighted to a base rate"):
        fastlift.check(unlabelled, baseline=fastlift.run(THEN, base_rate=0.05), drift_only=True)


def test_positives_may_be_labelled_first():
    late = NOW.with_columns(label=pl.when((LABEL == 1) | (COIN < 10)).then(LABEL))
    result = fastlift.check(late, baseline=BASELINE)
    assert result.passed
    assert (None, "lift") in outcomes(result, "labels_pending")
    assert fastlift.check(late, baseline=BASELINE, min_lift=2).outcome == "inconclusive"
    assert fastlift.check(late.with_columns(SCORE.shuffle(0)), baseline=BASELINE).outcome == "failed"
    only_positives = NOW.with_columns(label=pl.when(LABEL == 1).then(LABEL))
    assert fastlift.check(only_positives, baseline=BASELINE).outcome == "inconclusive"
