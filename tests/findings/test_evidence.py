"""The order of the models, and which figures stand for the headline."""

import pytest

from fastlift.findings.evidence import Evidence
from tests.findings.tables import evidence_of, result_of

THREE = ("weak", "score", "twin")


@pytest.mark.parametrize(
    ("lifts", "models", "series"),
    [
        ([1, 2, 3], ["twin", "score", "weak"], [2, 1, 0]),
        ([2, 2 - 1e-12, 2], ["score", "twin", "weak"], [1, 2, 0]),
        ([2, 2 - 1e-7, 2], ["twin", "weak", "score"], [2, 0, 1]),
        ([0.5, None, 0.7], ["twin", "weak", "score"], [2, 0, 1]),
    ],
)
def test_models_go_by_their_figure_and_then_by_name(lifts, models, series):
    evidence = evidence_of(result_of(score=THREE), lift_at=lifts)
    assert (evidence.models, evidence.series, evidence.lead) == (models, series, series[0])


def test_a_models_merit_is_summed_over_its_classes():
    evidence = evidence_of(result_of(score=("p_{class}", "q_{class}"), classes="0,1"), lift_at=[3, 1, None, 4.5])
    assert evidence.merit == {"p_{class}": 4, "q_{class}": 4.5}
    assert (evidence.series, evidence.lead) == ([2, 3, 0, 1], 3)


def test_without_any_figure_the_first_series_leads():
    assert evidence_of(result_of(score=THREE), lift_at=None).lead == 1


def test_a_segment_is_thin_under_twenty_positives_or_without_a_figure():
    by_region = result_of(by="region")
    assert evidence_of(by_region, positives=[99, 19, 20, None]).is_thin().tolist() == [True, False, True]
    assert evidence_of(by_region, lift_at=[2, 2, None, 2]).is_thin().tolist() == [False, True, False]
    weighted = evidence_of(result_of(by="region", weight="coin"), effective_positives=[99, 19, 20, 21])
    assert weighted.is_thin().tolist() == [True, False, False]
    campaign = evidence_of(
        result_of(by="region", treatment="mailed"), status=["ok", "inverted", "not_randomized", "no_control"]
    )
    assert campaign.is_thin().tolist() == [False, True, True]


def test_the_headline_cut_of_a_depth_is_that_bin():
    evidence = Evidence(result_of(at="20%", by="region"))
    for group in (0, 2):
        cut, second = evidence.headline_cut(group=group), evidence.bins(group=group)[1]
        known = {name: value for name, value in cut.items() if value is not None}
        assert len(known) == 10
        assert known == pytest.approx({name: second[name] for name in known})


@pytest.mark.parametrize(
    ("cutoffs", "nearest"), [("0.7,0.45,0.2", 0.45), ("9,0.01", 0.01), ("0.9,0.8", 0.8), ("9,-9", None)]
)
def test_the_headline_cut_of_cutoffs_is_the_nearest_that_selects_some(cutoffs, nearest):
    evidence = Evidence(result_of(cutoffs=cutoffs, by="region"))
    assert [evidence.headline_cut(group=group).get("cutoff") for group in (0, 3)] == [nearest, nearest]


def test_many_bins_are_thinned_evenly():
    assert [row["bin"] for row in Evidence(result_of()).bins(most=4)] == [1, 4, 7, 10]
