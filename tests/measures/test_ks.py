"""KS, and where it lies."""

import numpy as np

import fastlift


def test_a_group_of_one_class_has_none():
    result = fastlift.run(score=[4, 3, 2, 1, 9, 8, 7], label=[1, 0, 1, 0, 1, 1, 0], by=list("aaaabbc"))
    assert result.summary.select("ks", "ks_depth", "ks_gain").rows()[1:] == [(0.5, 0.25, 0.5), (None,) * 3, (None,) * 3]


def test_rounding_never_takes_it_past_1():
    random = np.random.default_rng(0)
    rows = {"score": np.arange(4000), "label": np.arange(4000) >= 2000, "by": np.arange(4000) % 100}
    assert fastlift.run(**rows, weight=random.random(4000)).summary["ks"].max() == 1
