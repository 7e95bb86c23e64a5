"""What a report says of segments."""

import re

import polars as pl
import pytest

from tests.report.story.saying import CAMPAIGN, COIN, ID, LABEL, ROWS, SCORE, in_west, said

NONE_DIFFERS = "Of the 3 segments large enough to judge, none is clearly ranked better or worse than the others."
WORSE_IN_WEST = in_west(SCORE.reverse(), SCORE)
BETTER_IN_WEST = in_west(SCORE + LABEL / 4, SCORE)
KINDS = [
    (ROWS, {}, "ranks less well", "ranks better", "AUC over the bins"),
    (ROWS, {"auc": True}, "ranks less well", "ranks better", "AUC"),
    (ROWS, {"target": "label"}, "has a lower lift", "has a higher lift", "lift"),
    (ROWS, {"target": "label", "auc": True}, "has a lower Gini", "has a higher Gini", "Gini"),
    (CAMPAIGN, {"treatment": "mailed"}, "has a lower uplift", "has a higher uplift", "uplift"),
]


@pytest.mark.parametrize(("rows", "options", "worse", "better", "figure"), KINDS)
def test_the_ranking_differs_each_way_or_not_at_all(rows, options, worse, better, figure):
    def sentence(verb):
        return rf'The score {verb} in "west" \(\S+\) than in the other segments, beyond noise. In brackets: {figure}\.'

    def text(score):
        return said(rows.with_columns(score=score), by="region", **options)

    assert re.search(sentence(worse), text(WORSE_IN_WEST))
    assert re.search(sentence(better), text(in_west(SCORE, SCORE.reverse())))
    assert NONE_DIFFERS in text(SCORE)


def test_a_perfect_top_is_not_called_worst():
    text = said(ROWS.with_columns(label=in_west(SCORE > 0.15, LABEL == 1)), by="region")
    assert 'ranks better in "west"' in text
    assert "ranks less well" not in text, "the west alone makes the others look bad"
    assert "In 1 segment, the top 10% is all positives, so no model could do better." in text


def test_the_cap_on_lift_is_explained_only_where_it_holds():
    assert "so a lower lift may only mean more positives. Segment" in said(by="region")
    assert "Lift cannot pass" not in said(by="region", exposure="coin")
    assert "Lift cannot pass" not in said(by="region", target="label")


def test_each_model_is_named_in_its_own_verdict():
    text = said(ROWS.with_columns(local=BETTER_IN_WEST), score=["score", "local"], by="region")
    assert re.findall(r'"(\w+)" ranks better in "(\w+)"', text) == [("local", "west")]
    assert NONE_DIFFERS not in text


def test_small_segments_are_not_compared():
    text = said(ROWS.head(120).with_columns(score=WORSE_IN_WEST), by="region")
    assert "Too few segments can be judged to compare the ranking between them." in text


@pytest.mark.parametrize("options", [{"bins": 4}, {"depths": "1%,2%,5%,9%,20%"}, {"rank": "overall"}])
def test_bins_that_cannot_give_an_area_give_no_verdict(options):
    rows = ROWS.with_columns(score=WORSE_IN_WEST)
    assert "ranks less well" in said(rows, by="region", auc=True, **options)
    assert not re.search("ranks less well|large enough", said(rows, by="region", **options))


def test_a_long_list_is_cut_short():
    rows = ROWS.with_columns(part=ID % 20, score=pl.when(ID % 20 < 7).then(-SCORE).otherwise(SCORE))
    assert re.search(r'ranks less well in ("\d" \(\S+\),? ){5}and 2 more than', said(rows, by="part"))


@pytest.mark.parametrize("options", [{}, {"exposure": "coin"}, {"weight": "coin"}])
@pytest.mark.parametrize(("label", "side"), [(LABEL * (ID % 2), "lower"), ((LABEL == 1) | (ID % 4 == 0), "higher")])
def test_the_rate_differs_each_way(label, side, options):
    text = said(ROWS.with_columns(label=in_west(label, LABEL)), by="region", **options)
    assert re.search(rf'The rate of positives is {side} in "west" \(\S+%\) than elsewhere, beyond noise', text)


@pytest.mark.parametrize("options", [{}, {"exposure": "coin"}, {"weight": "coin"}])
def test_equal_rates_do_not_differ(options):
    assert "The rate of positives is" not in said(by="region", **options)


def test_one_segment_has_no_others():
    assert not re.search("large enough|Lift cannot pass", said(ROWS.with_columns(region=COIN > 2), by="region"))
