"""How well each segment is ranked, against the others."""

import math

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import fastlift
from fastlift.findings.evidence import Evidence
from fastlift.findings.segment_ranking import auc_error, segment_ranking
from tests.checks.days import BASELINE, NOW
from tests.findings.tables import Z, bar, evidence_of, interval, result_of
from tests.report.story.saying import ROWS, SCORE


def hanley_mcneil(auc, positives, negatives):
    """Their formula 1, for large samples."""
    q1, q2 = auc / (2 - auc), 2 * auc**2 / (1 + auc)
    return math.sqrt((q1 - auc**2) / negatives + (q2 - auc**2) / positives)


def sides(ranking):
    return ranking.standing.lower.tolist(), ranking.standing.higher.tolist()


def test_the_error_is_hanley_and_mcneils_and_a_perfect_segment_takes_the_usual_one():
    errors = auc_error(np.array([0.8, 1, np.nan]), np.array([300, 100, 77]), np.array([900, 500, 0]))
    assert errors[:2] == pytest.approx([hanley_mcneil(0.8, 300, 900), hanley_mcneil(0.85, 100, 500)])


def test_auc_over_the_bins_is_the_auc_of_the_bin_numbers():
    rows = ROWS.head(600).with_columns(region=pl.col("id") % 2)
    ranking = segment_ranking(Evidence(fastlift.run(rows, by="region", bins=5)), 0)
    for segment, (_, of_segment) in enumerate(rows.group_by("region", maintain_order=True)):
        bins = of_segment.select((SCORE.rank("ordinal") - 1) // 60).to_series()
        assert ranking.estimate[segment] == pytest.approx(roc_auc_score(of_segment["label"], bins))
    positives = rows.group_by("region", maintain_order=True).agg(pl.sum("label"))["label"].to_numpy()
    margin = Z * auc_error(ranking.estimate, positives, 300 - positives)
    assert np.allclose([ranking.low, ranking.high], [ranking.estimate - margin, ranking.estimate + margin])


def test_an_interval_over_the_bins_ends_at_0_and_1():
    rows = ROWS.head(600).with_columns(region=pl.col("id") % 2)
    rows = rows.with_columns(label=pl.when(region=0).then(SCORE > 0.3).otherwise(SCORE < 0.15))
    ranking = segment_ranking(Evidence(fastlift.run(rows, by="region")), 0)
    assert (ranking.high[0], ranking.low[1]) == (1, 0)


@pytest.mark.parametrize(("gap", "expected"), [(0.021, ([], [0])), (0.019, ([], [])), (-0.021, ([0], []))])
def test_a_gap_in_auc_must_pass_two_hundredths(gap, expected):
    aucs = [0.7, 0.7 + gap, 0.7, 0.7]
    columns = interval("auc", aucs, [auc - 1e-4 for auc in aucs], [auc + 1e-4 for auc in aucs])
    ranking = segment_ranking(evidence_of(result_of(by="region", auc=True), **columns, rows=2e8, positives=1e8), 0)
    assert sides(ranking) == expected
    assert ranking.low.tolist() == columns["auc_low"][1:]


def test_each_class_needs_twenty_rows():
    counts = {"rows": [999, 119, 120, 120], "positives": [999, 100, 100, 20]}
    ranking = segment_ranking(evidence_of(result_of(by="region"), **counts), 0)
    assert ranking.standing.is_judged.tolist() == [False, True, True]


def test_weighted_rows_count_by_their_effective_number():
    """Half of the weight is the negatives', so 38 effective rows hold 19."""
    counts = {"rows": 1000, "positives": 500, "effective_positives": 50, "effective_rows": [999, 38, 40, 42]}
    ranking = segment_ranking(evidence_of(result_of(by="region", weight="coin"), **counts), 0)
    assert ranking.standing.is_judged.tolist() == [False, True, True]


def lifts(values, error):
    columns = interval("lift_at", values, [lift - Z * error for lift in values], [lift + Z * error for lift in values])
    return segment_ranking(evidence_of(result_of(by="region", exposure="coin"), **columns, exposure=1), 0)


@pytest.mark.parametrize(("past", "expected"), [(1.01, ([], [2])), (0.99, ([], [])), (-1.01, ([2], []))])
def test_another_figure_takes_its_error_from_its_interval(past, expected):
    assert sides(lifts([2, 2, 2, 2 + past * bar(3) * 0.2 * math.sqrt(1 + 1 / 2)], error=0.2)) == expected


@pytest.mark.parametrize(("gap", "expected"), [(0.31, ([], [2])), (0.29, ([], []))])
def test_a_gap_in_another_figure_must_pass_a_tenth_of_the_pooled_one(gap, expected):
    assert sides(lifts([3, 2, 2, 2 + gap], error=1e-4)) == expected


def test_without_a_pooled_figure_any_sure_gap_counts():
    evidence = evidence_of(result_of(by="region", target="label"), **interval("lift_at", *[[None, 2, 2, 2.01]] * 3))
    assert 2 in segment_ranking(evidence, 0).standing.higher


@pytest.mark.parametrize(
    ("options", "figure"),
    [
        ({"bins": 5}, "binned_auc"),
        ({"bins": 4}, None),
        ({"cutoffs": "0.1,0.2,0.3,0.4,0.5"}, None),
        ({"auc": True, "exposure": "coin"}, "lorenz_gini"),
        ({"exposure": "coin"}, "lift"),
        ({"target": "label", "auc": True}, "lorenz_gini"),
        ({"treatment": "mailed", "auc": True}, "uplift"),
    ],
)
def test_which_figure_is_compared(options, figure):
    ranking = segment_ranking(Evidence(result_of(by="region", **options)), 0)
    assert (ranking.figure, ranking.standing.is_judged.all()) == (figure, figure is not None)


def test_there_is_none_without_segments_or_labels():
    for result in (result_of(), fastlift.check(NOW, baseline=BASELINE, drift_only=True)):
        assert segment_ranking(Evidence(result), 0) is None


def test_a_segment_that_lacks_the_large_values_is_held_to_the_pooled_noise():
    """Its own interval is narrow. The pooled one says that a third of the rows has an error of 0.5."""
    margins = [Z * 0.5 / math.sqrt(3), 0.01, 0.01, 0.01]

    def judged(lowest):
        values = [4, 4, 4, lowest]
        ends = ([value + end * margin for value, margin in zip(values, margins, strict=True)] for end in (-1, 1))
        columns = interval("lift_at", values, *ends)
        return sides(
            segment_ranking(evidence_of(result_of(by="region", target="label"), **columns, total=9, rows=9), 0)
        )

    needed = bar(3) * 0.5 * math.sqrt(1 + 1 / 2)
    assert (judged(4 - 0.99 * needed), judged(4 - 1.01 * needed)) == (([], []), ([2], []))
