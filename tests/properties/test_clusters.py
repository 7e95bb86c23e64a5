"""On random rows and options, a cluster changes no estimate, and its intervals are the same however it is scanned."""

import random

import polars as pl
import pytest

import fastlift
from tests.helpers import assert_same
from tests.properties import test_other_outcomes as other_outcomes
from tests.properties.cases import SEEDS, random_case, tiny_limits

UNCERTAINTY = pl.selectors.matches("_low$|_high$|_p$|_z$|hosmer|^effective|cluster_df|status|verdict")
OTHER_OUTCOMES = [
    {"label": "label", "calibration": True},
    {"target": "paid", "calibration": True, "double_lift": True},
    {"target": "paid", "treatment": "arm"},
    {"label": "label", "treatment": "arm", "propensity": "chance"},
]


def check_clustered(frame, options, seed, set_limits):
    ids = random.Random(seed).choices([None, *range(1 + frame.height // 3)], k=frame.height)
    frame = frame.with_columns(who=pl.Series(ids, dtype=pl.Int64))
    independent = fastlift.run(frame, **options)
    clustered = fastlift.run(frame, cluster="who", **options)
    if "not_randomized" not in independent.summary["status"]:
        assert_same(clustered, independent, ignoring=UNCERTAINTY)
    assert repr(clustered)
    assert clustered.findings.height
    set_limits(**tiny_limits(seed))
    as_text = frame.with_columns(pl.col("who").cast(pl.String)).sample(fraction=1, shuffle=True, seed=seed)
    assert_same(fastlift.run(as_text, cluster="who", **options), clustered)


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_a_label(seed, set_limits):
    frame, options = random_case(seed)
    check_clustered(frame, options | {"label": "label"}, seed, set_limits)


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_the_other_outcomes(seed, set_limits):
    frame, options = other_outcomes.random_case(seed)
    options |= {"score": ["a", "b"], "auc": True, "cost": 1, "value": 3, **OTHER_OUTCOMES[seed % 4]}
    check_clustered(frame.with_columns(chance=0.3 + pl.col("a") / 3), options, seed, set_limits)
