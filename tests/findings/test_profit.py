"""The best cut."""

from dataclasses import replace

import polars as pl
import pytest

import fastlift
from fastlift.findings.evidence import Evidence
from fastlift.findings.profit import profit
from tests.checks.days import NOW, THEN
from tests.findings.tables import edited, evidence_of, interval, result_of

FOUR = {"score": [0.9, 0.7, 0.43, 0.1], "label": [1, 0, 1, 0]}


def test_the_best_cut_is_described():
    finding = profit(Evidence(fastlift.run(FOUR, cost=1, value=10)))
    assert finding.best_cut._asdict() == {"profit": 17, "rows": 3, "depth": 0.75, "cutoff": 0.4, "tied_but_left": 0}
    assert (finding.verdict, finding.profit_of_all, finding.typed_cut) == ("unclear", 16, None)


@pytest.mark.parametrize(("options", "column"), [({}, "forecast_profit"), ({"at": "10%"}, "profit_at")])
@pytest.mark.parametrize(
    ("estimate", "verdict"), [((5, 0.1, 9), "higher"), ((5, -0.1, 9), "unclear"), ((-5, -9, -0.1), "lower")]
)
def test_each_verdict(options, column, estimate, verdict):
    finding = profit(evidence_of(result_of(cost=1, value=4, **options), **interval(column, *estimate)))
    assert (finding.verdict, finding.estimate) == (verdict, estimate)


def test_a_typed_cutoff_has_its_own_profit():
    finding = profit(Evidence(fastlift.run(FOUR, cost=1, value=10, cutoffs=0.5)))
    assert (finding.estimate.value, finding.typed_cut) == (8, (0.5, 0.5))


def test_a_result_without_a_forecast_is_not_judged():
    result = fastlift.run(FOUR, cost=1, value=10, at="50%")
    finding = profit(Evidence(replace(result, summary=result.summary.drop(pl.selectors.matches("forecast|^profit")))))
    assert (finding.verdict, finding.estimate, finding.typed_cut) == ("not_judged", (17, None, None), None)


def test_a_loss_has_no_best_cut():
    finding = profit(Evidence(fastlift.run(FOUR, cost=11, value=10)))
    assert (finding.estimate.value, finding.best_cut) == (0, None)


def test_a_summary_of_format_1_gives_the_same_rows():
    result = fastlift.run(FOUR, cost=1, value=10)
    older = replace(result, summary=result.summary.drop("best_profit_rows", "best_profit_cutoff"))
    cut = profit(Evidence(older)).best_cut
    assert (cut.rows, cut.cutoff) == (3, 0.43)


@pytest.mark.parametrize(("surplus", "left"), [(1.5, 1.5), (0.9, 0)])
def test_less_than_a_tied_row_is_not_mentioned(surplus, left):
    result = result_of(treatment="mailed", cost=1, value=4)
    result = edited(result, "gains", cutoff_depth=(result.gains["depth"] + surplus / 3000).to_list())
    assert profit(Evidence(result)).best_cut.tied_but_left == pytest.approx(left)


def test_there_is_none_without_costs_of_classes_or_in_a_check():
    check = fastlift.check(NOW, baseline=fastlift.run(THEN, cost=1, value=4))
    for result in (result_of(), result_of(score="p_{class}", classes="0,1", cost=1, value=4), check):
        assert profit(Evidence(result)) is None
