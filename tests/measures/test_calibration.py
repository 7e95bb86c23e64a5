"""Observed over predicted, and the tests of probabilities, against SciPy's distributions."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import fastlift
from tests.helpers import pooled

# Three grades, with 100 rows each.
GRADES = {"score": [0.5, 0.5, 0.2, 0.2, 0.1, 0.1], "label": [1, 0] * 3, "count": [60, 40, 15, 85, 12, 88]}


def test_the_ratios_interval_rests_on_what_the_score_does_not_explain():
    row = pooled(fastlift.run(**GRADES, calibration=True))
    grades = zip(*GRADES.values(), strict=True)
    variance = sum(count * (label - score * 87 / 80) ** 2 for score, label, count in grades)
    # The positives alone give another estimate of it, and the larger counts.
    variance = max(variance, 60 * 0.5 + 15 * 0.8 + 12 * 0.9)
    z = stats.norm.isf(0.025)
    ends = [87 - z * variance**0.5, 87 + z**2 / 2 + z * (variance + z**2 / 4) ** 0.5]
    assert [row[f"actual_to_expected{end}"] for end in ("", "_low", "_high")] == approx(
        [87 / 80, *(end / 80 for end in ends)]
    )


def test_costs_with_little_noise_show_a_small_error():
    costs = [1.1**step for step in range(60)]
    predicted = [1.07 * cost * (1 + 0.02 * (-1) ** step) for step, cost in enumerate(costs)]
    row = pooled(fastlift.run(score=predicted, target=costs, calibration=True))
    assert 0.92 < row["actual_to_expected_low"] < 1 / 1.07 < row["actual_to_expected_high"] < 0.95


@pytest.mark.parametrize("points", ["points", "score:low"])
def test_a_score_that_is_no_probability_is_left_out_if_another_remains(points):
    rows = GRADES | {"points": [700, 700, 600, 600, -5, -5]}
    result = fastlift.run(rows, score=[points, "score"], count="count", calibration=True)
    assert result.summary.select("actual_to_expected", "brier").null_count().row(0) == (1, 1)
    assert result.summary["actual_to_expected"][1] == approx(87 / 80)
    assert f'"{points}" is no probability or predicted rate, so its calibration is left out.' in result.notes


@pytest.mark.parametrize("scores", [["points"], ["points", "score:low"]])
def test_calibration_is_refused_if_no_probability_remains(scores):
    with pytest.raises(fastlift.FastliftError, match="--calibration needs probabilities"):
        fastlift.run(GRADES | {"points": [700, 700, 600, 600, 5, 5]}, score=scores, calibration=True)


def test_jeffreys_test_is_one_sided():
    result = fastlift.run(**GRADES, calibration=True, bins=3)
    positives, rows = np.array([60, 15, 12, 87]), np.array([100, 100, 100, 300])
    expected = stats.beta.cdf([0.5, 0.2, 0.1, 80 / 300], positives + 0.5, rows - positives + 0.5)
    assert [*result.gains["jeffreys_p"], *result.summary["jeffreys_p"]] == approx(expected)


@pytest.mark.parametrize("bins", [3, 10])
def test_hosmer_and_lemeshows_test_has_a_degree_of_freedom_per_grade(bins):
    statistic = 10**2 / 25 + 5**2 / 16 + 2**2 / 9
    row = pooled(fastlift.run(**GRADES, calibration=True, bins=bins))
    assert (row["hosmer_lemeshow"], row["hosmer_lemeshow_p"]) == approx((statistic, stats.chi2.sf(statistic, 3)))


def test_one_grade_has_one_degree_of_freedom():
    row = pooled(fastlift.run(score=[0.5, 0.5], label=[1, 0], count=[60, 40], calibration=True))
    assert row["hosmer_lemeshow_p"] == approx(stats.chi2.sf(4, 1))


@pytest.mark.parametrize(("label", "statistic"), [([1, 1, 0, 0], 0), ([1, 0, 0, 0], np.inf)])
def test_a_certain_score_is_right_or_cannot_be_excused(label, statistic):
    row = pooled(fastlift.run(score=[1, 1, 0, 0], label=label, calibration=True))
    assert row["hosmer_lemeshow"] == statistic
    assert row["log_loss"] == approx(-np.log(2**-52) / 4 if statistic else 0)


def test_a_chance_times_its_exposure_stops_at_1():
    row = pooled(fastlift.run(score=[0.8, 0.1], label=[1, 0], exposure=[2, 3], calibration=True))
    assert row["brier"] == approx(0.3**2 / 2)


def test_a_target_has_the_ratio_but_no_test_of_probabilities():
    row = pooled(fastlift.run(score=[30, 10], target=[45, 15], calibration=True))
    assert (row["actual_to_expected"], "brier" in row) == (1.5, False)


def test_jeffreys_test_takes_a_predicted_rate_above_1_for_1():
    assert pooled(fastlift.run(score=[0.9, 0.8], label=[1, 0], exposure=[2, 2], calibration=True))["jeffreys_p"] == 1
