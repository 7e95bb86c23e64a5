"""The ranking against a random pick: by the Qini area, or at the bins' ends."""

from dataclasses import replace

import polars as pl
import pytest

import fastlift
from fastlift.findings.evidence import Evidence
from fastlift.findings.targeting import targeting
from tests.findings.tables import Z, bar, edited, evidence_of, interval, result_of
from tests.report.story.saying import CAMPAIGN, COIN


@pytest.mark.parametrize(
    ("qini", "verdict"),
    [
        ((0.02, 0.001, 0.04), "higher"),
        ((-0.02, -0.04, -0.001), "lower"),
        ((0.02, -0.001, 0.04), "unclear"),
        ((None, None, None), "not_judged"),
    ],
)
def test_each_verdict(qini, verdict):
    finding = targeting(evidence_of(result_of(treatment="mailed", auc=True), **interval("qini", *qini)))
    assert (finding.verdict, finding.estimate) == (verdict, qini)


@pytest.mark.parametrize(
    ("past", "verdict"), [(1.01, "higher"), (0.99, "unclear"), (-0.99, "unclear"), (-1.01, "lower")]
)
def test_without_the_area_the_cuts_share_the_risk(past, verdict):
    leads = [0, 0, past * bar(4), 0, 0]
    columns = interval("cum_over_random", leads, [lead - Z for lead in leads], [lead + Z for lead in leads])
    finding = targeting(Evidence(edited(result_of(treatment="mailed", bins=5), "gains", **columns)))
    assert finding.verdict == verdict
    assert (finding.widest_lead.depth == 0.6) == (past > 0)


@pytest.mark.parametrize(("score", "verdict"), [("score", "higher"), ("score:low", "lower"), ("noise", "unclear")])
def test_an_older_result_is_judged_from_its_bins(score, verdict):
    result = result_of(treatment="mailed", score=score)
    older = replace(result, gains=result.gains.drop(pl.selectors.starts_with("cum_over_random")))
    assert targeting(Evidence(older)).verdict == targeting(Evidence(result)).verdict == verdict


def test_the_lead_is_forecast_and_its_cutoff_selects_its_rows():
    result = result_of(treatment="mailed", score="weak")
    lead = targeting(Evidence(result)).widest_lead
    assert lead.extra.low < lead.extra.value <= result.gains["cum_over_random"].max() < lead.extra.high
    assert (CAMPAIGN["weak"].head(3000) >= lead.cutoff).mean() == pytest.approx(lead.depth)


def test_one_bin_has_no_cut_to_judge():
    assert targeting(Evidence(result_of(treatment="mailed", bins=1))).verdict == "not_judged"


def test_there_is_none_without_a_campaign():
    assert targeting(Evidence(result_of(auc=True))) is None


def test_the_lead_of_a_useless_ranking_is_mostly_taken_back():
    results = [
        fastlift.run(CAMPAIGN.with_columns(COIN.shuffle(seed).alias("score")), treatment="mailed") for seed in range(20)
    ]
    in_hindsight = sum(result.gains["cum_over_random"].max() for result in results)
    assert sum(targeting(Evidence(result)).estimate.value for result in results) < in_hindsight / 2


def test_the_leads_interval_reaches_up_to_the_lead_on_these_rows():
    """The lead's own margin is tiny here, so the forecast and that margin alone would stop short of it."""
    leads = [0, 0, 1, 0, 0]
    columns = interval("cum_over_random", leads, [lead - 0.01 for lead in leads], [lead + 0.01 for lead in leads])
    finding = targeting(Evidence(edited(result_of(treatment="mailed", bins=5), "gains", **columns)))
    assert finding.estimate.value < 0.9
    assert finding.estimate.high == 1
