"""What a report says of the headline cut."""

import re

import polars as pl
import pytest

from tests.report.story.saying import ID, LABEL, ROWS, SCORE, said

DOUBT = "random: no clear gain on a random pick."


def test_a_sound_ranking_is_stated_without_doubt():
    assert said().startswith("The top 10% holds 25% of positives, 2.5x random. That multiple is the lift")


@pytest.mark.parametrize("options", [{}, {"cutoffs": 1}, {"exposure": "coin"}])
def test_a_useless_ranking_is_doubted(options):
    assert DOUBT in said(score="noise", **options)


def test_a_ranking_clearly_below_random_is_not_put_down_to_noise():
    assert re.match(r"The top 10% holds [\d.]+% of positives, 0\.\d+x random\. ", said(score="score:low"))


def test_taking_everyone_is_not_doubted():
    assert said(score="noise", at="100%").startswith("The top 100% holds 100% of positives, 1.00x random. ")


def test_a_loss_has_no_share():
    assert said(ROWS.with_columns(paid=LABEL - 1), target="paid").startswith('No share of "paid" can be given')


def test_the_headline_is_at_the_cutoff_unless_a_depth_is_typed():
    assert said(cutoffs=0.3).startswith("The cut-off score >= 0.3 selects")
    assert said(cutoffs=[0.9, 0.5, 0.1]).startswith("The cut-off score >= 0.5 selects")
    assert said(cutoffs=0.3, at="10%").startswith("The top 10% holds")
    assert "selects all of the rows or none" in said(
        ROWS.with_columns(points=SCORE * 900), score=["points", "score"], cutoffs=560
    )


def test_depth_in_exposure_is_said_to_be():
    assert said(exposure="coin").startswith("The top 10% of exposure holds")


def test_a_peak_is_named_only_where_the_bins_can_show_it():
    assert "Of the bins' ends, the top 10% has the highest lift: 2.5x, with 25% of positives." in said()
    for options in ({"cutoffs": 0.6}, {"bins": 2}, {"score": "score:low", "at": "5%"}):
        assert "the highest lift" not in said(**options)


def test_an_inverted_ranking_has_no_ks_to_quote():
    assert "KS, the widest gap" in said()
    assert "KS, the widest gap" not in said(score="score:low")


def test_each_gini_goes_by_its_own_name():
    assert re.search(r"AUC, the chance .* Gini is 0\.5\d\d\. Average precision", said(auc=True))
    with_exposure = said(auc=True, exposure="coin")
    assert re.search(r"The Gini of the gains curve.*\)\. AUC, the chance [^G]* Average precision", with_exposure)
    of_target = said(ROWS.with_columns(paid=LABEL * (ID % 5)), target="paid", auc=True)
    assert "of what a perfect ranking would reach." in of_target


def test_the_amount_is_of_the_same_rows():
    rows = ROWS.with_columns(spend=pl.when(SCORE > 0.6).then(1))
    assert 'The same rows hold 100.0% of the "spend" of all positives.' in said(rows, amount="spend")
