"""No measure depends on the unit of a weight or a target, and rounding noise is never shown as a figure."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fastlift
from tests.helpers import pooled
from tests.report.story.saying import CAMPAIGN, COIN, ID, LABEL, ROWS, SCORE, in_west

MORE = {"w": 1 + ID % 3, "years": 1 + ID % 4, "paid": LABEL * (1 + ID % 7), "score": in_west(1 - SCORE, SCORE).round(2)}
JOBS = {
    "label": (ROWS, {"calibration": True}),
    "per year": (ROWS, {"exposure": "years"}),
    "target": (ROWS, {"target": "paid", "exposure": "years"}),
    "campaign": (CAMPAIGN, {"treatment": "mailed"}),
    "campaign with a target": (CAMPAIGN, {"treatment": "mailed", "target": "paid"}),
    "uneven campaign": (ROWS.with_columns(mailed=COIN < SCORE), {"treatment": "mailed"}),
}
# The columns that have each column's unit.
_ENDINGS = "(_(at|diff|treated|control|both|only|low|high).*)?$"
IN_UNITS_OF = {
    "w": "^(cum_)?(rows|positives|total|exposure|expected|incremental|over_random)" + _ENDINGS,
    "paid": "^(cum_|base_|rest_)?(total|rate|uplift|incremental|over_random|qini)" + _ENDINGS,
}


@pytest.mark.parametrize("unit", [2.0**-24, 2.0**24])
@pytest.mark.parametrize(
    ("job", "column"), [*((job, "w") for job in JOBS), ("target", "paid"), ("campaign with a target", "paid")]
)
def test_a_unit_scales_its_own_columns_and_nothing_else(job, column, unit):
    rows, options = JOBS[job]
    rows = rows.head(2000).with_columns(**MORE, weak=pl.col("weak").clip(0, 1))
    options = options | {"score": ["score", "weak"], "weight": "w", "by": "region", "auc": True, "bins": 4}
    plain, scaled = (fastlift.run(rows.with_columns(pl.col(column) * factor), **options) for factor in (1.0, unit))
    for table in ("gains", "summary", "comparisons"):
        unscaled = getattr(scaled, table).with_columns(pl.selectors.matches(IN_UNITS_OF[column]) / unit)
        if column == "paid" and table != "gains":  # a difference under a billionth gets no verdict
            unscaled = unscaled.with_columns(getattr(plain, table).select(pl.selectors.matches("verdict|_p$")))
        assert_frame_equal(unscaled, getattr(plain, table), rel_tol=1e-9, abs_tol=1e-9)
    assert [note.kind for note in scaled.record.notes] == [note.kind for note in plain.record.notes]


WEIGHTS = np.random.default_rng(0).uniform(1e5, 1e6, 200)


def test_a_constant_target_has_no_spread():
    columns = {"score": range(200), "target": [1e9 / 3] * 200, "weight": WEIGHTS}
    gains = fastlift.run(**columns).gains
    assert gains["rate_low"].to_list() == gains["rate_high"].to_list()
    campaign = fastlift.run(**columns, treatment=[0, 1] * 100).gains
    assert campaign["uplift_low"].to_list() == campaign["uplift_high"].to_list()


def test_what_is_left_below_a_cut_is_exactly_nothing():
    gains = fastlift.run(score=range(200), label=[0] * 150 + [1] * 50, weight=WEIGHTS, by=np.arange(200) % 7).gains
    assert set(gains.filter(bin=9)["rest_rate"]) == {0}
    assert set(gains.filter(bin=10)["rest_rate"]) == {None}


def test_models_that_rank_alike_swap_nothing_and_differ_by_nothing():
    scores = {"a": np.arange(200), "b": np.arange(200) * 2}
    pairs = fastlift.run(score=scores, label=np.arange(200) % 3 == 0, weight=WEIGHTS, auc=True, at="50%").comparisons
    assert pairs.select("auc_diff_low", "auc_diff_high", "auc_p").row(0) == (0, 0, 1)
    whole = fastlift.run(score=scores, label=np.arange(200) % 3 == 0, weight=WEIGHTS, at="100%").comparisons
    assert whole.select("rows_only_model", "positives_only_against").row(0) == (0, 0)


def test_a_low_score_of_0_has_no_sign():
    assert str(pooled(fastlift.run(score={"points:low": [0, 1]}, label=[1, 0]))["score_at"]) == "0.0"
