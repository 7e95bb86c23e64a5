"""Whether a campaign's arms are equally mixed, and what is left out where they are not."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import stats

import fastlift
from tests.report.story.saying import COIN, ID, LABEL, ROWS, SCORE, in_west, on_one_line

EFFECTS = pl.selectors.matches("uplift|incremental|over_random|qini|profit") - pl.selectors.ends_with("verdict")
MONEY = {"treatment": "mailed", "by": "region", "cost": 1, "value": 9, "auc": True}
# Nothing works. The west buys more anyway, and was mailed more.
UNEVEN = ROWS.with_columns(chance=in_west(0.9, 0.3), label=in_west(LABEL, LABEL * (ID % 4 == 0)))
UNEVEN = UNEVEN.with_columns(mailed=pl.col("chance") > COIN)


def campaign_with(treated_per_bin, rows_per_bin):
    bins = len(treated_per_bin)
    counts = [count for treated in treated_per_bin for count in (treated, rows_per_bin - treated)]
    rows = pl.DataFrame({"score": np.repeat(range(bins), 2), "arm": [1, 0] * bins, "n": counts, "label": 1})
    return " ".join(fastlift.run(rows, treatment="arm", count="n", bins=bins).notes)


@pytest.mark.parametrize(("gap", "is_noted"), [(31, True), (29, False)])
def test_the_treated_share_is_tested_at_one_in_a_thousand(gap, is_noted):
    treated = [200 + gap, 200 - gap]
    p_value = stats.chi2_contingency([treated, [1000 - count for count in treated]], correction=False).pvalue
    assert (0.0005 < p_value < 0.001) if is_noted else (0.001 < p_value < 0.002)
    assert ("from 16.9% to 23.1% between bins" in campaign_with(treated, 1000)) == is_noted


@pytest.mark.parametrize(
    ("treated", "is_noted"), [([500_000, 511_000], True), ([500_000, 509_000], False), ([990_000, 988_000], True)]
)
def test_the_share_must_vary_by_a_fiftieth_of_the_smaller_arm(treated, is_noted):
    assert ("not look randomized" in campaign_with(treated, 10**6)) == is_noted


def test_uneven_segments_keep_their_effects_but_the_pooled_rows_have_none(tmp_path):
    result = fastlift.run(UNEVEN, score=["score", "weak"], **MONEY)
    assert result.summary["status"].to_list() == ["not_randomized", "ok", "ok", "ok"] * 2
    for table in (result.gains, result.summary, result.comparisons):
        assert sum(table.filter(scope="overall").select(EFFECTS.count()).row(0)) == 0
        assert all(
            table.filter(scope="segment").select((EFFECTS - pl.selectors.matches("score|cutoff")).count()).row(0)
        )
    assert set(result.findings.filter(pl.col("segment").is_null())["verdict"]) == {"not_judged"}
    assert on_one_line(result).startswith("No effect can be stated")
    assert "varies between the segments beyond noise" in result.notes[0]
    assert result.save(tmp_path, report="html,xlsx,md")


def test_a_propensity_explains_the_uneven_segments():
    result = fastlift.run(UNEVEN, propensity="chance", **MONEY)
    assert set(result.summary["status"]) == {"ok"}
    assert result.findings.filter(kind="effect")["verdict"].item() == "unclear"


def test_a_wrong_propensity_explains_nothing():
    result = fastlift.run(UNEVEN.with_columns(chance=0.5), propensity="chance", **MONEY)
    assert result.summary["status"][0] == "not_randomized"


def test_only_the_segment_at_fault_loses_its_effect():
    rows = ROWS.with_columns(mailed=in_west(0.27 + SCORE, 0.5) > COIN)
    assert fastlift.run(rows, **MONEY).summary["status"][1:].to_list() == ["ok", "ok", "not_randomized"]


def test_segments_too_small_to_show_it_alone_lose_theirs_together():
    rows = ROWS.with_columns(mailed=COIN < 0.27 + SCORE, region=ID % 100)
    assert set(fastlift.run(rows, **MONEY).summary["status"]) == {"not_randomized"}


def test_customers_who_are_treated_as_a_whole_are_randomized():
    rows = ROWS.head(2000).with_columns(mailed=COIN < 0.5)
    repeated = pl.concat([rows] * 10)
    assert set(fastlift.run(repeated, **MONEY).summary["status"]) == {"ok"}
    assert fastlift.run(repeated, cluster="none", **MONEY).summary["status"][0] == "not_randomized"


def test_an_older_result_with_uneven_segments_states_no_effect_either(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("fastlift.tables.evaluation.without_unsound_effects", lambda tables, groups: (tables, []))
        result = fastlift.run(UNEVEN, **MONEY)
    older = replace(result, gains=result.gains.drop(pl.selectors.starts_with("cum_over_random")))
    assert result.findings.filter(kind="effect")["verdict"].item() == "higher"
    assert on_one_line(older).startswith("No effect can be stated")
    assert "not_judged" not in older.findings.filter(kind="segment_ranking")["verdict"]
