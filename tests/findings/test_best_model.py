"""The leader, against every other model."""

from dataclasses import replace

import polars as pl
import pytest

import fastlift
from fastlift.findings.best_model import best_model
from fastlift.findings.evidence import Evidence
from tests.checks.days import NOW, SCORE, THEN
from tests.findings.tables import Z, bar, edited, interval, result_of


def best_of(result, **comparisons):
    return best_model(Evidence(edited(result, "comparisons", **comparisons)))


# The pairs are twin against score, weak against score, and weak against twin.
THREE = edited(result_of(score=("score", "twin", "weak")), lift_at=[3, 2.5, 2])
DIFFERENCES = interval("lift_diff", [-0.5, -1, -0.5], [-0.7, -1.2, -0.7], [-0.3, -0.8, -0.3])


@pytest.mark.parametrize(
    ("verdicts", "verdict", "beaten", "close"),
    [
        (["worse", "worse", "unclear"], "higher", ("twin", "weak"), ()),
        (["unclear", "worse", "worse"], "unclear", ("weak",), ("twin",)),
        (["unclear", "unclear", "worse"], "unclear", (), ("twin", "weak")),
    ],
)
def test_the_leader_must_beat_every_other(verdicts, verdict, beaten, close):
    best = best_of(THREE, lift_verdict=verdicts, **DIFFERENCES)
    assert (best.series, best.verdict, best.beaten, best.close, best.untested) == (0, verdict, beaten, close, ())
    assert best.estimate == (0.5, 0.3, 0.7)
    assert not best.is_level


def test_a_pair_without_a_difference_is_untested():
    best = best_of(THREE, lift_verdict="worse", lift_diff=[None, -1, -0.5])
    assert (best.verdict, best.beaten, best.close, best.untested) == ("unclear", ("weak",), (), ("twin",))
    untested = best_of(THREE, lift_diff=None)
    assert (untested.series, untested.verdict) == (0, "not_judged")


def test_a_leader_is_level_only_with_the_runner_up():
    assert best_model(Evidence(edited(THREE, lift_at=[3, 3, 2]))).is_level
    assert not best_model(Evidence(edited(THREE, lift_at=[3, 2, 2]))).is_level


@pytest.mark.parametrize(
    ("overall", "lead", "rivals"),
    [
        ("worse", 1.01 * Z, ("weak",)),
        ("worse", 0.99 * Z, ()),
        ("unclear", 0.99 * bar(10), ()),
        ("unclear", 1.01 * bar(10), ("weak",)),
    ],
)
def test_a_rival_that_is_better_at_the_cut_needs_more_where_no_model_wins(overall, lead, rivals):
    at_cut = interval("lift_diff", lead, lead - Z, lead + Z)
    best = best_of(result_of(score=("score", "weak"), auc=True), auc_verdict=overall, lift_verdict="better", **at_cut)
    assert best.better_at_cut == rivals


@pytest.mark.parametrize(("scores", "sign"), [(("score", "weak"), 1), (("weak", "score"), -1)])
def test_a_reversal_allows_for_all_segments(scores, sign):
    """The rival is ahead by just over the bar in north, by just under it in south, and by far in a thin west."""
    leads = [sign * z / 10 for z in (-9, 1.01 * bar(3), 0.99 * bar(3), 9)]
    differences = interval("lift_diff", leads, [lead - Z / 10 for lead in leads], [lead + Z / 10 for lead in leads])
    ahead, behind = ("better", "worse")[::sign]
    best = best_of(result_of(score=scores, by="region"), lift_verdict=[behind, ahead, ahead, "unclear"], **differences)
    assert best.reversals == (("weak", (1,)),)


@pytest.mark.parametrize(("options", "column"), [({}, "forecast_profit"), ({"at": "20%"}, "profit_at")])
def test_with_money_the_model_that_earns_most_leads(options, column):
    result = edited(result_of(score=("score", "weak"), cost=1, value=4, auc=True, **options), **{column: [5, 6]})
    best = best_of(result, profit_verdict="better")
    assert (best.series, best.figure, best.verdict) == (1, "profit", "higher")


def test_money_that_was_saved_without_a_test_crowns_no_model():
    result = result_of(score=("score", "weak"), cost=1, value=4)
    newer = pl.selectors.matches("forecast|^profit")
    older = replace(result, summary=result.summary.drop(newer), comparisons=result.comparisons.drop(newer))
    best = best_model(Evidence(edited(older, best_profit=[5, 6])))
    assert (best.series, best.verdict) == (1, "not_judged")


def test_there_is_none_of_one_model_or_in_a_check():
    baseline = fastlift.run(THEN.with_columns(twin=SCORE), score=["score", "twin"])
    for result in (result_of(), fastlift.check(NOW.with_columns(twin=SCORE), baseline=baseline)):
        assert best_model(Evidence(result)) is None
