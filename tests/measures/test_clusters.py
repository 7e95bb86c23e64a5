"""Intervals that allow for clusters, against each row's influence added up per fold."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pytest import approx
from scipy import stats

import fastlift
from fastlift.measures.clusters import equal_clusters
from fastlift.measures.distributions import Z
from fastlift.rows.hashing import hashed
from tests.helpers import pooled
from tests.report.story.saying import COIN, ID, LABEL, ROWS, SCORE

CUSTOMERS = ROWS.head(3000).with_columns(paid=LABEL * 9 - 1, mailed=COIN < 0.5)
REPEATED = pl.concat([CUSTOMERS] * 4).sort("score", descending=True)
FOLD = hashed(REPEATED["id"]).to_numpy() >> 58


def margin_of(influences):
    """The slow and obvious way, with SciPy's t."""
    sizes = np.bincount(FOLD.astype(int))
    folds = sizes.sum() ** 2 / (sizes**2).sum()
    squares = (np.bincount(FOLD.astype(int), influences) ** 2).sum()
    return stats.t.isf(0.025, folds - 1) * np.sqrt(squares * folds / (folds - 1))


def margin_in(row, name):
    return (row[f"{name}_high"] - row[f"{name}_low"]) / 2


def test_the_rate():
    paid = REPEATED["paid"].to_numpy()
    row = pooled(fastlift.run(REPEATED, target="paid"))
    assert margin_in(row, "base_rate") == approx(margin_of((paid - paid.mean()) / len(paid)), rel=1e-6)
    assert (
        row["effective_positives"]
        < pooled(fastlift.run(REPEATED, target="paid", cluster="none"))["effective_positives"] / 3
    )


def test_the_lift():
    paid = REPEATED["paid"].to_numpy()
    is_selected = np.arange(len(paid)) < 1200
    gain = paid[is_selected].sum() / paid.sum()
    rate_at_cut = paid[600:1800].mean()
    influences = (paid * (is_selected - gain) + rate_at_cut * (0.1 - is_selected)) / paid.sum()
    assert margin_in(pooled(fastlift.run(REPEATED, target="paid")), "lift_at") == approx(
        margin_of(influences) / 0.1, rel=1e-6
    )


def test_the_uplift():
    paid, mailed = REPEATED["paid"].to_numpy(), REPEATED["mailed"].to_numpy()
    influences = np.where(
        mailed, (paid - paid[mailed].mean()) / mailed.sum(), (paid[~mailed].mean() - paid) / (~mailed).sum()
    )
    row = pooled(fastlift.run(REPEATED, target="paid", treatment="mailed"))
    assert margin_in(row, "uplift") == approx(margin_of(influences), rel=1e-6)


def auc_influences(score):
    label, score = REPEATED["label"].to_numpy() == 1, REPEATED[score].to_numpy()
    beats = np.searchsorted(np.sort(score[~label]), score[label]) / (~label).sum()
    is_beaten = 1 - np.searchsorted(np.sort(score[label]), score[~label]) / label.sum()
    influences = np.zeros(len(label))
    influences[label] = (beats - beats.mean()) / label.sum()
    influences[~label] = (is_beaten - is_beaten.mean()) / (~label).sum()
    return influences


def test_the_slices_come_close_to_the_exact_placements_of_auc():
    result = fastlift.run(REPEATED, score=["score", "weak"], auc=True)
    assert margin_in(pooled(result), "auc") == approx(margin_of(auc_influences("score")), rel=0.02)
    of_difference = margin_of(auc_influences("weak") - auc_influences("score"))
    assert margin_in(result.comparisons.row(0, named=True), "auc_diff") == approx(of_difference, rel=0.03)


@pytest.mark.parametrize(
    "options",
    [{"calibration": True, "cost": 1, "value": 4}, {"target": "label"}, {"treatment": "mailed", "cost": 1, "value": 4}],
)
def test_repeating_every_customer_adds_no_certainty(options):
    """Without the cluster, sixteen copies would give intervals a quarter as wide."""
    options |= {"score": ["score", "coin"], "auc": True, "at": "20%"}
    once, repeated = (fastlift.run(pl.concat([CUSTOMERS] * times), **options) for times in (1, 16))
    for table in ("gains", "summary", "comparisons"):
        rows_once, rows_repeated = (getattr(result, table).row(0, named=True) for result in (once, repeated))
        for name in [column.removesuffix("_low") for column in rows_once if column.endswith("_low")]:
            scale = 16 if "profit" in name or "over_random" in name else 1
            if rows_once[f"{name}_low"] is not None and name != "forecast_profit":
                assert 0.7 < margin_in(rows_repeated, name) / scale / margin_in(rows_once, name) < 1.5, name
    assert 2000 < pooled(repeated)["effective_rows"] < 4000


def test_a_cluster_never_narrows_an_interval():
    rows = CUSTOMERS.with_columns(who=ID // 2)
    clustered, independent = (fastlift.run(rows, cluster=name, by="region").gains for name in ("who", "none"))
    for name in ("rate", "cum_lift"):
        widths = [gains[f"{name}_high"] - gains[f"{name}_low"] for gains in (clustered, independent)]
        assert (widths[0] >= widths[1] - 1e-12).all()


def test_rows_without_an_id_stay_and_count_as_independent():
    result = fastlift.run(CUSTOMERS.with_columns(who=pl.lit(None, pl.Int64)), cluster="who")
    assert margin_in(pooled(result), "lift_at") == approx(margin_in(pooled(fastlift.run(CUSTOMERS)), "lift_at"))
    assert pooled(result)["rows"] == 3000


def test_a_single_cluster_has_no_intervals_and_no_verdict():
    result = fastlift.run(CUSTOMERS.with_columns(who=1), cluster="who", calibration=True, cost=1, value=4)
    assert pooled(result)["lift_at_low"] is None
    assert set(result.findings["verdict"]) == {"not_judged"}
    assert any(note.startswith('"who" has only a few values') for note in result.notes)


def test_a_handful_of_clusters_is_thin():
    row = pooled(fastlift.run(CUSTOMERS.with_columns(who=ID % 4), cluster="who"))
    assert (row["status"], row["effective_rows"] < 5) == ("few_positives", True)
    assert margin_in(row, "lift_at") > Z * 0.05


def test_too_many_segments_are_not_judged_and_refuse_nothing(set_limits, tmp_path):
    whole = fastlift.run(REPEATED, by="region", calibration=True)
    set_limits(FOLD_SUMS=10_000, TABLE_ROWS=20)
    result = fastlift.run(REPEATED, by="region", calibration=True)
    assert result.summary.head(1).equals(whole.summary.head(1))
    assert result.summary["lift_at"].to_list() == whole.summary["lift_at"].to_list()
    assert result.summary["lift_at_low"].null_count() == 3
    assert set(result.findings.drop_nulls("segment")["verdict"]) == {"not_judged"}
    assert any("too many segments to allow for" in note for note in result.notes)
    assert result.save(tmp_path, report="html,xlsx,md")
    check = fastlift.check(REPEATED.with_columns(SCORE + 1e-9), baseline=result)
    assert (check.outcome, set(check.checks.filter(scope="segment")["outcome"])) == ("passed", {"no_interval"})
    assert check.save(tmp_path, report="html")


def test_too_many_bins_leave_the_summary_its_intervals(set_limits, tmp_path):
    set_limits(CLUSTERED_BINS=5)
    result = fastlift.run(REPEATED, bins=7, calibration=True)
    assert result.gains["cum_lift_low"][:-1].null_count() == 6
    assert result.findings.select("kind", "verdict").rows()[::3] == [("capture", "higher"), ("bin_order", "not_judged")]
    assert result.save(tmp_path, report="html,xlsx,md")


def test_an_id_that_holds_half_of_the_rows_is_taken_for_a_placeholder():
    guests, without_id = (
        REPEATED.with_columns(id=pl.when(ID % 2 == 1).then(ID).otherwise(value)) for value in (0, None)
    )
    result = fastlift.run(guests)
    assert margin_in(pooled(result), "lift_at") == approx(
        margin_in(pooled(fastlift.run(without_id)), "lift_at"), rel=0.05
    )
    assert any("like a placeholder for unknown customers" in note for note in result.notes)


@pytest.mark.parametrize("missing", ["score", "label"])
@pytest.mark.parametrize("empty_month", [0, 1, 2])
@pytest.mark.parametrize("options", [{}, {"auc": True, "cost": 1, "value": 4}, {"treatment": "mailed", "auc": True}])
def test_a_segment_without_a_usable_row_changes_nothing_for_the_others(missing, empty_month, options):
    rows = REPEATED.with_columns(month=ID % 3)
    is_usable = pl.col("month") != empty_month
    with_gap = fastlift.run(rows.with_columns(pl.when(is_usable).then(missing)), by="month", **options)
    without = fastlift.run(rows.filter(is_usable), by="month", **options)
    intervals = pl.selectors.matches("_at_low$|_at_high$")
    assert_frame_equal(with_gap.summary.filter(pl.col("rows") > 0).select(intervals), without.summary.select(intervals))


@pytest.mark.parametrize("customers", [20, 200, 2000])
def test_the_degrees_of_freedom_tell_how_many_clusters_there_are(customers):
    rows = REPEATED.with_columns(id=pl.int_range(pl.len()) % customers)
    summary = fastlift.run(rows, cluster="id").summary
    assert summary.select(equal_clusters(pl.col("cluster_df"))).item() == approx(customers, rel=0.4)


@pytest.mark.parametrize(("unscored", "outcome"), [(28, "passed"), (50, "failed")])
def test_customers_who_lack_a_score_count_once_each(unscored, outcome):
    """The baseline has 20 such customers in 100. Scores and labels vary freely within a customer."""

    def day(customers, unscored):
        rows = ROWS.head(12 * customers).with_columns(id=pl.int_range(pl.len()) // 12)
        return rows.with_columns(score=pl.when(unscored <= ID % 100).then(SCORE))

    checks = fastlift.check(day(100, unscored), baseline=fastlift.run(day(1000, 20))).checks
    assert checks.filter(test="missing_scores")["outcome"].item() == outcome


def test_perfectly_even_folds_give_no_count_of_clusters():
    degrees = pl.Series([63.0, 63 + 1e-12])  # rounding can put it just past the most that 64 folds allow
    assert pl.select(equal_clusters(pl.lit(degrees))).to_series().to_list() == [None, None]
