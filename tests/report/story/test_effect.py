"""What a report says of a campaign."""

import re

import polars as pl
import pytest

from tests.report.story.saying import CAMPAIGN, COIN, ID, LABEL, ROWS, SCORE, said

NO_EFFECT = ROWS.with_columns(mailed=COIN < 0.5)
HARMFUL = CAMPAIGN.with_columns(~pl.col("mailed"))
SIDES = "earns the most|is the best model|better than|causes about"


@pytest.mark.parametrize(
    ("rows", "options", "headline"),
    [
        (CAMPAIGN, {}, r"Treating the top 10% causes about 1,\d\d0 more positives, 2\d% of what treating everyone"),
        (HARMFUL, {}, r"Treating the top 10% causes about 1,\d\d0 fewer positives, 2\d% of what treating everyone"),
        (HARMFUL, {"target": "label"}, r'Treating the top 10% causes about 1,\d\d0 less "label"'),
        (NO_EFFECT, {}, "Treating the top 10% has no clear effect on positives."),
        (
            CAMPAIGN,
            {"at": "1rows"},
            "No effect can be stated for the top 0.005%: it has too few treated or control rows.",
        ),
    ],
)
def test_the_effect_goes_each_way(rows, options, headline):
    assert re.match(headline, said(rows, treatment="mailed", **{"at": "10%"} | options))


@pytest.mark.parametrize("harmed_below", [0.092, 0.3])
def test_an_effect_is_no_share_of_a_total_that_is_nothing_or_opposite(harmed_below):
    is_helped = (SCORE > 0.35) & pl.col("mailed")
    is_harmed = (SCORE < harmed_below) & ~pl.col("mailed")  # noqa: SIM300
    text = said(NO_EFFECT.with_columns(label=is_helped | is_harmed), treatment="mailed", at="10%")
    assert text.startswith("Treating the top 10% causes about 2,000 more positives. ")


def test_treating_everyone_is_no_share_of_itself():
    assert re.match(
        r"Treating the top 100% causes about \S+ more positives\. ", said(CAMPAIGN, treatment="mailed", at=1)
    )


@pytest.mark.parametrize(
    ("score", "verdict"), [("score", "better than"), ("score:low", "worse than"), ("noise", "no clear gain on")]
)
def test_the_qini_verdict_goes_each_way(score, verdict):
    assert f"this ranking is {verdict} a random one." in said(CAMPAIGN, score=score, treatment="mailed", auc=True)


@pytest.mark.parametrize(
    ("options", "headline"),
    [
        (
            {"score": "score"},
            r"Treating the top \d0%, with score >= 0\.\d{1,6}, beats a random pick by most: expect about 1,",
        ),
        (
            {"score": "score", "auc": True},
            r"Treating the top \d0%, with score >= \S+ beats a random pick by most.* The Qini",
        ),
        ({"score": "score:low"}, "No cut clearly beats a random pick of the same size, and some do clearly worse"),
        ({"score": "noise"}, r"No cut clearly beats a random pick of the same size\. Treating the top 10% causes"),
        ({"score": "noise", "auc": True}, "Over all cuts, the ranking does not clearly beat a random pick"),
        ({"score": "score", "bins": 1}, "Treating the top 10% causes"),
    ],
)
def test_unless_a_cut_is_typed_a_campaign_leads_with_its_best(options, headline):
    assert re.match(headline, said(CAMPAIGN, treatment="mailed", **options))


def test_a_campaign_that_is_not_randomized_has_no_effect_to_state():
    options = {"score": ["score", "weak"], "treatment": "mailed", "auc": True, "cost": 1, "value": 4}
    assert len(set(re.findall(SIDES, said(CAMPAIGN, **options)))) == 4
    is_mailed = COIN < SCORE
    text = said(ROWS.with_columns(mailed=is_mailed, label=LABEL * (is_mailed | (ID % 9 == 0))), **options)
    assert text.startswith("No effect can be stated")
    assert not re.search(SIDES, text)


def test_typed_cutoffs_lead_and_are_not_taken_for_every_cut():
    text = said(CAMPAIGN, treatment="mailed", cutoffs=0.3)
    assert text.startswith(f"Treating the top {(CAMPAIGN['score'] >= 0.3).mean():.1%} causes")
    assert "Of the given cut-offs, treating the top" in text
    assert "In hindsight" not in said(CAMPAIGN, treatment="mailed", cutoffs=0.3, cost=1, value=4)
