"""Inputs that a reader can check by eye."""

from datetime import date, datetime

import polars as pl
import pytest
from pytest import approx

import fastlift
from tests.helpers import pooled


def run(score, label, columns=None, **options):
    return fastlift.run({"score": score, "label": label, **(columns or {})}, **options)


@pytest.mark.parametrize("label", [[1, 1] + [0] * 8, [0] * 8 + [1, 1]])
def test_a_constant_score_has_lift_one(label):
    result = run([0.5] * 10, label)
    assert result.gains["bin_lift"].to_list() == approx([1] * 10)
    assert pooled(result)["status"] == "constant_score"


def test_a_tie_is_shared_pro_rata():
    gains = run([0.9, 0.5] + [0] * 8, [1, 0, 1] + [0] * 7).gains["cum_gain"]
    assert (len(gains), gains[0], gains[1], gains[5]) == (10, 0.5, 0.5, 0.75)


def test_kept_ties_move_the_edge_and_leave_empty_bins():
    gains = run([0.9] * 3 + [0.2] * 7, [1, 1, 0, 1] + [0] * 6, ties="keep").gains
    assert (gains["depth"][0], gains["cum_lift"][0]) == approx((0.3, 20 / 9))
    assert (gains["rows"][1], gains["rate"][1]) == (0, None)


def test_rows_without_a_score_are_left_out():
    result = run([float("nan"), None, 0.9, 0.1], [0, 0, 1, 0], at="50%")
    assert (pooled(result)["rows_missing"], pooled(result)["lift_at"]) == (2, 2)
    assert 'Left out 2 rows of 4 (50.0%): 2 without "score".' in result.notes


def test_an_inverted_score_is_not_flipped():
    rows = {"score": [520, 580, 700, 760] * 25, "label": [1, 1, 0, 0] * 25}
    top = pooled(fastlift.run(rows, at="50%"))
    assert (top["gain_at"], top["status"], top["ks"]) == (0, "inverted", 0)
    assert pooled(fastlift.run(rows, score="score:low", at="50%"))["gain_at"] == 1


def test_ks_looks_between_bin_edges():
    assert pooled(run([4, 3, 2, 1], [1, 0, 0, 0], bins=2))["ks"] == 1


def test_bins_have_equal_frequency_not_equal_width():
    assert pooled(run([0.0001, 0.0002, 0.0003, 0.0004, 0.99], [0, 0, 0, 1, 1], at=0.4))["gain_at"] == 1


def test_weights():
    assert pooled(run([0.9, 0.5, 0.3, 0.1], [1, 0, 1, 0], {"w": [1, 3, 1, 5]}, weight="w"))["lift_at"] == approx(5)


def test_base_rate():
    gains = run([0.9, 0.7, 0.4, 0.2], [1, 0, 1, 0], base_rate=0.1, depths="5%,10%").gains
    assert gains["cum_lift"].to_list() == approx([10, 5, 1])


def test_amount():
    top = pooled(run([0.9, 0.8, 0.2, 0.1], [1, 0, 1, 0], {"m": [10, 500, 990, 20]}, amount="m", at="25%"))
    assert (top["gain_at"], top["amount_gain_at"]) == (0.5, 0.01)


def test_cutoffs():
    gains = run([0.05, 0.35, 0.5, 0.95], [0, 0, 1, 1], cutoffs=0.3).gains
    assert gains["rows"].to_list() == [3, 1]
    assert (gains["depth"][0], gains["cum_lift"][0]) == approx((0.75, 4 / 3))


def test_a_float32_score_meets_a_cutoff_in_its_own_precision():
    assert run(pl.Series([0.7, 0.1], dtype=pl.Float32), [1, 0], cutoffs=0.7).gains["rows"].to_list() == [1, 1]


def test_a_segment_with_one_class_keeps_its_counts():
    summary = run([0.9, 0.1, 0.8, 0.2], [1, 0, 0, 0], {"g": ["north", "north", "south", "south"]}, by="g").summary
    south = summary.row(2, named=True)
    assert (south["rows"], south["gain_at"], south["lift_at"], south["status"]) == (2, None, None, "no_positives")


def test_depths_are_exact_fractions():
    gains = run(list(range(100)), [0, 1] * 50, depths="7%,0.29", ties="keep").gains
    assert gains["cum_rows"].to_list() == [7, 29, 100]


def test_counts_past_32_bits():
    top = pooled(run([0.9, 0.1], [1, 0], {"n": pl.Series([2**32 - 1] * 2, dtype=pl.UInt32)}, count="n"))
    assert (top["rows"], top["positives"]) == (2**33 - 2, 2**32 - 1)


@pytest.mark.parametrize(
    ("period", "starts"),
    [
        ("day", [date(2024, 3, 31), date(2024, 5, 2)]),
        ("week", [date(2024, 3, 25), date(2024, 4, 29)]),
        ("month", [date(2024, 3, 1), date(2024, 5, 1)]),
        ("quarter", [date(2024, 1, 1), date(2024, 4, 1)]),
        ("year", [date(2024, 1, 1)]),
    ],
)
@pytest.mark.parametrize("when", [[datetime(2024, 5, 2, 23), datetime(2024, 3, 31)], ["2024-05-02", "2024/03/31"]])
def test_periods(period, starts, when):
    assert run([0.9, 0.1], [1, 0], {"when": when}, by=f"when:{period}").segments["when"].to_list() == starts


@pytest.mark.parametrize(
    "when", [[date(2024, 5, 2), None], [20240502, None], ["2024-05-02T10:00", "NA"], ["2024-05", None]]
)
def test_a_missing_date_is_a_segment(when):
    assert run([0.9, 0.1], [1, 0], {"when": when}, by="when:month").segments["when"].to_list() == [
        date(2024, 5, 1),
        None,
    ]


def test_more_rows_than_days():
    days = [date(2024, 1, 31), date(2024, 2, 1), None, date(2024, 2, 2)] * 3
    summary = run(range(12), [1, 0, 0] * 4, {"day": days}, by="day:month").summary
    assert summary.select("day", "rows").rows()[1:] == [(date(2024, 1, 1), 3), (date(2024, 2, 1), 6), (None, 3)]


def test_float_segments():
    result = run(range(6), [1, 0] * 3, {"g": [0.0, -0.0, float("nan"), None, 1.5, -1.5]}, by="g")
    assert result.summary.select("g", "rows").rows()[1:] == [(-1.5, 1), (0, 2), (1.5, 1), (None, 2)]


def test_segment_columns_keep_their_types_and_null_is_a_segment():
    columns = {
        "rows": pl.Series([10, None, 9, 9], dtype=pl.Int16),
        "kind": pl.Series(list("abab"), dtype=pl.Categorical),
    }
    summary = run([0.9, 0.1, 0.5, 0.4], [1, 0, 1, 0], columns, by="rows,kind").summary
    assert (summary["by_rows"].dtype, summary["kind"].dtype) == (pl.Int16, pl.Categorical)
    assert summary[:, 1:4].rows() == [
        ("overall", None, None),
        *(("segment", *keys) for keys in [(9, "a"), (9, "b"), (10, "a"), (None, "b")]),
    ]


@pytest.mark.parametrize("name", ["a.b", "a,b", "x:low", "^a$", "*", "a[1]", "score0", "key0", "row"])
def test_any_column_name_works(name):
    rows = {name: [0.9, 0.1], "a": [0.1, 0.9], "label": [1, 0]}
    result = fastlift.run(rows, score=name, by=name, at="50%")
    assert (pooled(result)["gain_at"], result.segments[name].to_list()) == (1, [0.1, 0.9])
    assert fastlift.select(rows, score=name, top="50%").row(0) == (0.9, 0.1, 1, 1, 5)


@pytest.mark.parametrize(
    "labels", [[True, False], [1.0, 0.0], [1, -1], ["TRUE", "false"], [" Yes", "no "], ["Y", "N"], ["1.0", "0"]]
)
def test_usual_labels_need_no_positive(labels):
    assert pooled(run([0.9, 0.1], labels, at="50%"))["gain_at"] == 1


def test_several_labels_can_be_positive():
    assert pooled(run([4, 3, 2, 1], ["late", "lost", "paid", "open"], positive=["late", "lost"]))["positives"] == 2


def test_a_segment_that_the_baseline_lacks_uses_its_pooled_cutoffs():
    baseline = run([4, 3, 2, 1], [1, 0, 1, 0], {"g": list("aabb")}, by="g", bins=2)
    result = run([4, 3, 3, 1], [1, 0, 1, 0], {"g": list("aacc")}, by="g", cutoffs_from=baseline)
    assert result.gains.filter(bin=1)["cutoff"].to_list() == [3, 4, 3]
    assert result.summary["psi"].to_list() == approx([0.274653, 0, 0], abs=1e-6)
    assert any('pooled cut-offs and shares stand in for 1 segment: "c"' in note for note in result.notes)
