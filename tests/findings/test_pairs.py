"""A pair reads the same whichever model was typed first."""

from dataclasses import replace

import pytest

from fastlift.findings import pairs
from fastlift.findings.evidence import Evidence
from tests.findings.tables import result_of


def without_series(pair):
    return {column: value for column, value in pair.items() if column != "series"}


def test_a_turned_pair_is_the_pair_typed_the_other_way():
    (turned,) = pairs.pooled_pairs(Evidence(result_of(score=("score", "weak"), auc=True, by="region")))
    (as_typed,) = pairs.pooled_pairs(Evidence(result_of(score=("weak", "score"), auc=True, by="region")))
    assert (turned["model"], turned["auc_verdict"]) == ("score", "better")
    assert without_series(turned) == pytest.approx(without_series(as_typed))


def test_a_summary_of_format_1_gives_the_pairs_with_the_first_model():
    older = Evidence(replace(result_of(score=("weak", "score", "coin"), auc=True), comparisons=None))
    verdicts = [(pair["model"], pair["against"], pair["lift_verdict"]) for pair in pairs.pooled_pairs(older)]
    assert verdicts == [("score", "weak", "better"), ("weak", "coin", "better")]
    assert pairs.tested_figure(older) == "lift"
