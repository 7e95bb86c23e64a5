"""One segment, against the mean of the others."""

import math

import numpy as np
import pytest

from fastlift.findings.finding import Verdict
from fastlift.findings.margins import Margins
from fastlift.findings.standing_out import Contenders, standing_out
from tests.findings.tables import bar


def verdicts(values, errors, is_large=True, least_gap=0, sizes=1, **more):
    values, errors, is_large, sizes = np.broadcast_arrays(np.array(values, dtype=float), errors, is_large, sizes)
    standing = standing_out(Contenders(values, Margins.of_errors(errors), sizes, is_large), least_gap, **more)
    by_verdict = {verdict: standing.segments_with(verdict).tolist() for verdict in Verdict}
    return {verdict: segments for verdict, segments in by_verdict.items() if segments}


@pytest.mark.parametrize(
    ("past", "verdict"), [(1.01, "higher"), (0.99, "unclear"), (-0.99, "unclear"), (-1.01, "lower")]
)
def test_the_bar_allows_for_the_others_noise_and_for_the_number_judged(past, verdict):
    """The others' mean, weighted by size, is 5 with a variance of 1 / (4 + 1). A small segment adds nothing."""
    gap = past * bar(3) * math.sqrt(2**2 + 1 / 5)
    by_verdict = verdicts([5 + gap, 4.9, 5.4, 99], [2, 0.5, 1, 1], [True, True, True, False], sizes=[1, 4, 1, 1])
    assert 0 in by_verdict[verdict]
    assert by_verdict["not_judged"] == [3]


def test_the_furthest_come_first():
    assert verdicts([2, -3, 0, 3, -2, 0, 0, 0], 0.01) == {"higher": [3, 0], "lower": [1, 4], "unclear": [2, 5, 6, 7]}


def test_a_small_gap_is_not_reported_however_sure():
    assert verdicts([0, 1], 0.0, least_gap=0.99) == {"lower": [0], "unclear": [1]}
    assert verdicts([0, 1], 0.0, least_gap=1.01) == {"unclear": [0, 1]}


def test_it_takes_two_segments_with_a_figure_and_an_error():
    assert verdicts([0, np.nan, 5], [1, 1, np.nan]) == {"not_judged": [0, 1, 2]}


@pytest.mark.parametrize(("sign", "verdict"), [(1, "higher"), (-1, "lower")])
def test_one_outlier_does_not_make_outliers_of_the_rest(sign, verdict):
    assert verdicts([0, 0, 0, sign], 0.01) == {verdict: [3], "unclear": [0, 1, 2]}


def test_of_two_rates_both_are_named():
    assert verdicts([0, 1], 0.01, is_worse_first=False) == {"higher": [1], "lower": [0]}


@pytest.mark.parametrize(("series", "verdict"), [(1, "lower"), (2, "unclear")])
def test_all_series_share_the_risk(series, verdict):
    assert 0 in verdicts([0, 1.01 * bar(2) * math.sqrt(2)], 1.0, series=series)[verdict]
