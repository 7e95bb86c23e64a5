"""The runs of bins in which the predictions are off."""

from dataclasses import replace

import polars as pl
import pytest

import fastlift
from fastlift.findings.calibration_range import calibration_ranges
from fastlift.findings.evidence import Evidence

SCORES = [0.8, 0.6, 0.4, 0.2, 0.1]


def result_with(rates, rows=10_000, **options):
    counts = [count for rate in rates for count in (rate * rows, (1 - rate) * rows)]
    frame = pl.DataFrame({"score": [score for score in SCORES for _ in "10"], "label": [1, 0] * 5, "n": counts})
    return fastlift.run(frame, count="n", bins=5, calibration=True, **options)


def ranges(result):
    findings = calibration_ranges(Evidence(result), 0)
    return [(each.verdict, each.scores and each.scores[:2]) for each in findings]


@pytest.mark.parametrize(
    ("rates", "expected"),
    [
        (SCORES, [("unclear", None)]),
        ([0.8, 0.6, 0.45, 0.25, 0.1], [("higher", (0.2, 0.4))]),
        ([0.7, 0.55, 0.4, 0.2, 0.15], [("higher", (0.1, 0.1)), ("lower", (0.6, 0.8))]),
    ],
)
def test_each_direction_has_its_surest_range(rates, expected):
    result = result_with(rates)
    assert ranges(result) == expected
    saved_by_format_2 = replace(result, gains=result.gains.drop(pl.selectors.starts_with("actual_to_expected")))
    assert ranges(saved_by_format_2) == expected


def test_the_same_gap_in_few_rows_is_noise():
    assert ranges(result_with([0.8, 0.6, 0.45, 0.25, 0.1], rows=200)) == [("unclear", None)]


def test_the_estimate_is_of_the_whole_range():
    (finding,) = calibration_ranges(Evidence(result_with([0.8, 0.6, 0.45, 0.25, 0.1])), 0)
    assert (finding.estimate.value, *finding.scores[2:]) == pytest.approx((0.7 / 0.6, 0.3, 0.35))
    assert 1 < finding.estimate.low < 0.7 / 0.6 < finding.estimate.high < 1.25
