"""The best cut."""

from dataclasses import replace

import pytest

import fastlift
from fastlift.findings.evidence import Evidence
from fastlift.findings.profit import profit
from tests.checks.days import NOW, THEN
from tests.findings.tables import edited, result_of

FOUR = {"score": [0.9, 0.7, 0.43, 0.1], "label": [1, 0, 1, 0]}


def test_a_profit_is_stated_but_not_judged():
    finding = profit(Evidence(fastlift.run(FOUR, cost=1, value=10)))
    assert (finding.verdict, finding.estimate) == ("not_judged", (17, None, None))
    assert finding.best_cut._asdict() == {
        "profit": 17,
        "rows": 3,
        "depth": 0.75,
        "cutoff": 0.4,
        "tied_but_left": 0,
        "profit_of_all": 16,
    }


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
