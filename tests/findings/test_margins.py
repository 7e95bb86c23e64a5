"""Widening an interval for many tests."""

import numpy as np
import pytest
from scipy import stats

from fastlift.findings.margins import Margins, widening
from fastlift.measures.distributions import student
from tests.findings.tables import Z, bar


@pytest.mark.parametrize("degrees", [5, 12, 63])
@pytest.mark.parametrize("z", [Z, 3])
def test_student_agrees_with_scipy(z, degrees):
    assert student(z, degrees) == pytest.approx(stats.t.isf(stats.norm.sf(z), degrees), rel=0.01)


def test_few_folds_need_more_widening():
    assert widening(20) == pytest.approx(bar(20) / Z)
    assert widening(20, 30) == pytest.approx(stats.t.isf(0.025 / 20, 30) / stats.t.isf(0.025, 30), rel=1e-4)


def test_the_long_side_of_a_counts_interval_grows_as_the_score_interval_does():
    def margins(z, count=6):
        reach = z * np.sqrt(count + z**2 / 4)
        return reach - z**2 / 2, reach + z**2 / 2

    widened = Margins(*margins(Z)).widened(50)
    assert widened.above == pytest.approx(margins(bar(50))[1])
    assert widened.below == pytest.approx(margins(Z)[0] * bar(50) / Z)
