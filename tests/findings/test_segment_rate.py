"""Each segment's rate of positives, against the others'."""

import math
from dataclasses import replace

import pytest

import fastlift
from fastlift.findings.evidence import Evidence
from fastlift.findings.segment_rate import capped_segments, segment_rate
from tests.checks.days import BASELINE, NOW
from tests.findings.tables import Z, bar, evidence_of, interval, result_of

BY_REGION = result_of(by="region")


def sides(rates):
    return rates.standing.lower.tolist(), rates.standing.higher.tolist()


def rates_of(rates, error, **columns):
    ends = (
        [rate + end * Z * each for rate, each in zip(rates, [0, error, error, error], strict=True)] for end in (-1, 1)
    )
    return segment_rate(evidence_of(BY_REGION, **interval("base_rate", rates, *ends), **{"rows": 1000} | columns))


@pytest.mark.parametrize(("past", "expected"), [(1.01, ([], [0])), (0.99, ([], [])), (-1.01, ([0], []))])
def test_each_verdict(past, expected):
    gap = past * bar(3) * 0.02 * math.sqrt(1 + 1 / 2)
    assert sides(rates_of([0.25, 0.25 + gap, 0.25, 0.25], 0.02)) == expected


@pytest.mark.parametrize("is_older_result", [False, True])
@pytest.mark.parametrize(("events", "expected"), [(14, ([], [])), (25, ([], [2]))])
def test_a_segment_with_little_exposure_has_the_noise_of_its_few_events(events, expected, is_older_result):
    """At the others' rate it would have 10 events, in as many rows as they have."""
    rows = {"by": [*"aabbcc"], "label": [1, 0] * 3, "count": [120, 880, 120, 880, events, 1000 - events]}
    result = fastlift.run(**rows, score=[1, 0] * 3, exposure=[1.0] * 4 + [1 / 12] * 2)
    if is_older_result:
        result = replace(result, summary=result.summary.drop("base_rate_low", "base_rate_high"))
    assert sides(segment_rate(Evidence(result))) == expected


@pytest.mark.parametrize(("change", "expected"), [(1.11, ([], [0])), (1.09, ([], []))])
def test_a_gap_must_pass_a_tenth_of_the_rate(change, expected):
    assert sides(rates_of([0.2, 0.2 * change, 0.2, 0.2], 1e-6)) == expected


def test_a_segment_must_expect_five_positives():
    rates = rates_of([0.25] * 4, 0.1, rows=[60, 19, 20, 21], positives=15)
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
