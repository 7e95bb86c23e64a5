"""One segment, against the mean of the others."""

import math

import numpy as np
import pytest

from fastlift.findings.finding import Verdict
from fastlift.findings.standing_out import standing_out
from tests.findings.tables import bar


def verdicts(values, errors, is_large=True, least_gap=0):
    values = np.array(values, dtype=float)
    standing = standing_out(
        values, np.broadcast_to(errors, len(values)), np.broadcast_to(is_large, len(values)), least_gap
    )
    by_verdict = {verdict: standing.segments_with(verdict).tolist() for verdict in Verdict}
    return {verdict: segments for verdict, segments in by_verdict.items() if segments}


@pytest.mark.parametrize(
    ("past", "verdict"), [(1.01, "higher"), (0.99, "unclear"), (-0.99, "unclear"), (-1.01, "lower")]
)
def test_the_bar_allows_for_the_others_noise_and_for_the_number_judged(past, verdict):
    """The others' mean, weighted by precision, is 5 with a variance of 1 / (4 + 1). A small segment adds nothing."""
    gap = past * bar(3) * math.sqrt(2**2 + 1 / 5)
    by_verdict = verdicts([5 + gap, 4.9, 5.4, 99], [2, 0.5, 1, 1], [True, True, True, False])
    assert 0 in by_verdict[verdict]
    assert by_verdict["not_judged"] == [3]


def test_the_furthest_come_first():
    assert verdicts([1, -2, 0, 2, -1], 0.01) == {"higher": [3, 0], "lower": [1, 4], "unclear": [2]}


def test_a_small_gap_is_not_reported_however_sure():
    assert verdicts([0, 1], 0.0, least_gap=0.99) == {"higher": [1], "lower": [0]}
    assert verdicts([0, 1], 0.0, least_gap=1.01) == {"unclear": [0, 1]}


def test_it_takes_two_segments_with_a_figure_and_an_error():
    assert verdicts([0, np.nan, 5], [1, 1, np.nan]) == {"not_judged": [0, 1, 2]}
