"""Each segment's rate of positives, against the others'."""

import math

import pytest

import fastlift
from fastlift.findings.evidence import Evidence
from fastlift.findings.segment_rate import capped_segments, segment_rate
from tests.checks.days import BASELINE, NOW
from tests.findings.tables import Z, bar, evidence_of, result_of

BY_REGION = result_of(by="region")


def sides(rates):
    return rates.standing.lower.tolist(), rates.standing.higher.tolist()


@pytest.mark.parametrize(("past", "expected"), [(1.01, ([], [0])), (0.99, ([], [])), (-1.01, ([0], []))])
def test_each_verdict(past, expected):
    """The root of a binomial rate p has a variance of (1 - p) / 4n."""
    error = math.sqrt((1 - 0.25) / (4 * 300))
    root = 0.5 + past * bar(3) * error * math.sqrt(1 + 1 / 2)
    rates = segment_rate(evidence_of(BY_REGION, base_rate=[0.25, root**2, 0.25, 0.25], rows=300))
    assert sides(rates) == expected
    assert (rates.low[1], rates.estimate[1], rates.high[1]) == pytest.approx(
        [(0.5 + ends * Z * error) ** 2 for ends in (-1, 0, 1)]
    )


def test_per_unit_of_exposure_the_noise_is_that_of_a_count():
    """With 100 events, a rate's root is known to a twentieth."""
    counts = {"effective_positives": 100, "effective_rows": 700, "base_rate": 4}
    rates = segment_rate(evidence_of(result_of(by="region", exposure="coin"), **counts))
    assert (rates.low[0], rates.high[0]) == pytest.approx([4 * (1 + end * Z / 20) ** 2 for end in (-1, 1)])


def test_an_interval_ends_at_0_and_1():
    rates = segment_rate(evidence_of(BY_REGION, base_rate=[0.5, 0, 1, 0.5]))
    assert (rates.low[0], rates.high[1]) == (0, 1)


@pytest.mark.parametrize(("change", "expected"), [(1.11, ([], [0])), (1.09, ([], []))])
def test_a_gap_must_pass_about_a_tenth_of_the_rate(change, expected):
    assert sides(segment_rate(evidence_of(BY_REGION, base_rate=[0.2, 0.2 * change, 0.2, 0.2], rows=1e9))) == expected


def test_a_segment_must_expect_five_positives():
    rates = segment_rate(evidence_of(BY_REGION, base_rate=0.25, rows=[99, 19, 20, 21]))
    assert rates.standing.is_judged.tolist() == [False, True, True]


def test_a_top_that_is_all_positives_is_at_its_cap():
    assert capped_segments(evidence_of(BY_REGION, base_rate=0.25, lift_at=[4, 4, 3.99, 4])) == 2


def test_two_segments_are_enough():
    assert segment_rate(Evidence(result_of(by="region", where="region <> 'west'"))).standing.is_judged.all()


def test_there_is_none_of_other_outcomes_or_without_labels():
    others = [{"target": "label"}, {"treatment": "mailed"}, {"score": "p_{class}", "classes": "0,1"}]
    results = [result_of(by="region", **options) for options in others]
    for result in (*results, result_of(), fastlift.check(NOW, baseline=BASELINE, drift_only=True)):
        assert (segment_rate(Evidence(result)), capped_segments(Evidence(result))) == (None, None)
