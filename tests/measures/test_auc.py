"""AUC's interval and paired test, against DeLong's placements worked out one by one."""

import pytest
from scipy.stats import norm

import fastlift
from fastlift.measures.distributions import Z
from tests.helpers import assert_columns
from tests.properties.cases import SEEDS
from tests.properties.test_other_outcomes import groups_of, interval, random_case
from tests.reference import definitions as reference


@pytest.mark.parametrize("seed", SEEDS[::12])
def test_the_interval_is_delongs_within_0_and_1(seed):
    frame, options = random_case(seed)
    lines = []
    for rows, _, _ in groups_of(frame, options, "a"):
        has_both = len({row.positive for row in rows}) == 2
        auc, variance = reference.delong(rows, reference.placements(rows)) if has_both else (None, None)
        lines.append(interval("auc", auc, variance, limits=(0, 1)) | {"gini": None if auc is None else 2 * auc - 1})
    assert_columns(fastlift.run(frame, score="a", label="label", auc=True, **options).summary, lines)


def test_the_paired_p_value_is_two_sided():
    frame, _ = random_case(0)
    pair = fastlift.run(frame, score=["a", "b"], label="label", auc=True).comparisons.row(0, named=True)
    error = (pair["auc_diff_high"] - pair["auc_diff"]) / Z
    assert pair["auc_p"] == pytest.approx(2 * norm.sf(abs(pair["auc_diff"]) / error))
