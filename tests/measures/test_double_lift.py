"""Bins of one prediction over another."""

import fastlift


def test_each_bin_has_both_predictions_per_unit_of_exposure():
    scores = {"old": [1, 2, 4, 8], "new": [8, 4, 4, 2]}
    result = fastlift.run(score=scores, target=[6, 2, 3, 1], exposure=[1, 3, 2, 2], double_lift=True, bins=2)
    assert result.double_lift.drop("scope").rows() == [(1, 2, 8, 2, 4, 2, 7 / 4, 5), (2, 0.25, 1, 2, 4, 1, 6, 3)]


def test_an_empty_bin_has_no_ratios():
    result = fastlift.run(score={"old": [1, 1], "new": [2, 2]}, label=[1, 0], double_lift=True, bins=2, ties="keep")
    assert result.double_lift.select("ratio_min", "ratio_max").rows() == [(2, 2), (None, None)]


def test_half_a_row_has_its_ratio():
    result = fastlift.run(score={"old": [1, 1], "new": [2, 3]}, label=[1, 0], double_lift=True, bins=4)
    assert result.double_lift.select("ratio_min", "ratio_max").rows() == [(3, 3), (3, 3), (2, 2), (2, 2)]
