"""Values that other tools and textbooks have published, on public data."""

import numpy as np
import polars as pl
import pytest
from pytest import approx
from sklearn.metrics import average_precision_score, roc_auc_score

import fastlift
from fastlift.measures.distributions import Z
from tests.helpers import cli, pooled, scored_rows


def test_breast_cancer(cases, tmp_path):
    source = cases / "breast_cancer_scores.csv"
    printed = cli("run", source, "--at", "50%", "--out", tmp_path).stdout
    assert "The top 50% holds 78% of positives, 1.56x random." in printed
    result = fastlift.load(tmp_path)
    top = pooled(result)
    assert (top["rows"], top["positives"]) == (114, 73)
    assert (top["gain_at"], top["lift_at"]) == approx((0.780822, 1.561644), abs=1e-6)
    deciles = [0.156164, 0.312329, 0.468493, 0.624658, 0.780822, 0.917808, 0.986301, 1, 1, 1]
    assert result.gains["cum_gain"].to_list() == approx(deciles, abs=1e-6)
    assert [fastlift.select(source, top=top).height for top in ("10%", "50%")] == [11, 57]


@pytest.mark.parametrize(
    ("name", "options"), [("15", {"bins": 15}), ("custom", {"depths": [f"{depth}%" for depth in range(1, 92, 15)]})]
)
def test_rocit_gains_tables(cases, name, options):
    gains = fastlift.run(cases / "rocit_loan.csv", label="Status", positive="CO", **options).gains
    expected = pl.read_csv(cases / f"rocit_loan.expected_{name}.csv")
    columns = {"Obs": "rows", "CObs": "cum_rows", "Depth": "depth", "Resp": "positives", "CResp": "cum_positives"}
    columns |= {"RespRate": "rate", "CRespRate": "cum_rate", "CCapRate": "cum_gain"}
    for theirs, ours in (columns | {"Lift": "bin_lift", "CLift": "cum_lift"}).items():
        assert gains[ours].to_list() == approx(expected[theirs].to_list(), abs=5.1e-4), ours


@pytest.mark.parametrize(("weight", "auc"), [(None, 0.939313857389967), ("weight", 0.9324405222925298)])
def test_yardstick_two_classes(cases, weight, auc):
    curve = pl.read_csv(cases / "two_class_example.expected_curve.csv").sort("threshold", descending=True)
    options = {"score": "Class1", "label": "truth", "positive": "Class1", "weight": weight}
    result = fastlift.run(cases / "two_class_example.csv", auc=True, cutoffs=curve["threshold"], **options)
    assert pooled(result)["auc"] == approx(auc, abs=1e-12)
    for theirs, ours in (("recall", "cum_gain"), ("precision", "cum_rate")):
        assert result.gains[ours][:-1].to_list() == approx(curve[theirs + "_weighted" * bool(weight)].to_list())


def test_yardstick_small(cases):
    def run(case, **options):
        source = cases / "yardstick_small.csv"
        return fastlift.run(source, score="estimate", label="truth", where=f""""case" = '{case}'""", **options)

    assert run("basic", bins=5).gains["cum_gain"].to_list() == approx([1 / 3, 2 / 3, 2 / 3, 1, 1])
    weighted = run("weighted", weight="weight", depths="2rows,3rows,4rows,7rows").gains
    assert weighted["cum_rows"].to_list() == approx([2, 3, 4, 7, 9])
    assert weighted["cum_positives"].to_list() == approx([2, 3, 3, 6, 6])
    assert [pooled(run(case, auc=True))["gini"] for case in ("one_out_of_order", "perfect")] == approx([2 / 3, 1])


def test_proc_delong(cases):
    scores = ["wfns", "s100b", "ndka"]
    summary = fastlift.run(cases / "asah.csv", score=scores, label="outcome", positive="Poor", auc=True).summary
    assert summary["auc"].to_list() == approx([0.823678861788618, 0.731368563685637, 0.611957994579946], abs=1e-12)
    variances = ((summary["auc_high"] - summary["auc"]) / Z) ** 2
    assert variances[:2].to_list() == approx([0.00146991470882363, 0.00266868245717244], rel=1e-9)
    assert (summary["auc_low"][2], summary["auc_high"][2]) == approx((0.501244999271703, 0.722670989888189))


def test_sas_shares_ties(cases):
    expected = pl.read_csv(cases / "sas_assess_hmeq.expected.csv")["_NEvents_"]
    depths = [f"{90 * step}rows" for step in range(1, len(expected))]
    gains = fastlift.run(cases / "sas_assess_hmeq.csv", count="count", depths=depths).gains
    assert gains["positives"].to_list() == approx(expected.to_list())


def test_scipy_ks_with_ties(cases):
    summary = fastlift.run(cases / "scipy_ks_ties.csv", score=["score", "score:low"], by="case").summary
    assert summary.filter(case="x2233_x3344")["ks"].max() == approx(5 / 16)
    assert sorted(summary.filter(case="x2356_x3467")["ks"]) == approx([70 / 546, 190 / 546])


def test_chemmodlab_paired_difference(cases):
    result = fastlift.run(cases / "pparg.csv", score=["surf_scores", "maxz_scores"], label="active", at="321rows")
    row = result.summary.row(1, named=True)
    assert row["lift_diff"] * row["at_depth"] == approx(0.05882353)
    assert (row["lift_diff_high"] - row["lift_diff"]) / Z * row["at_depth"] == approx(0.0254, rel=0.1)


def test_optbinning_psi(cases):
    bands = pl.read_csv(cases / "optbinning_psi.csv").with_row_index("score")
    rows = bands.join(pl.DataFrame({"label": [0, 1]}), how="cross")
    baseline = fastlift.run(rows, count="count_expected", cutoffs=bands["score"][1:])
    assert pooled(fastlift.run(rows, count="count_actual", cutoffs_from=baseline))["psi"] == approx(0.004776, abs=1e-6)


def test_churn_profit(cases):
    result = fastlift.run(cases / "mlc_churn.parquet", score="score_gbm", label="churn", by="state", cost=15, value=60)
    top = pooled(result)
    assert result.summary.height == 52
    assert (top["positives"], top["gain_at"] * 707, top["lift_at"]) == approx((707, 474, 6.704), abs=5e-4)
    assert (top["best_profit"], top["best_profit_depth"] * top["rows"]) == approx((23_745, 693))


def test_car_insurance(cases):
    rows = pl.read_parquet(cases / "datacar.parquet")
    for order in (rows, rows.sort("clm"), rows.sort("clm", descending=True)):
        result = fastlift.run(order, score="score_tree", label="clm")
        assert pooled(result)["lift_at"] == approx(1.173, abs=5e-4)
    assert "tie of 6,966 rows" in result.notes[0]
    assert pooled(fastlift.run(rows, score="score_tree", label="clm", exposure="exposure"))["lift_at"] == approx(
        1.187, abs=5e-4
    )
    top = pooled(fastlift.run(rows, score="score_gbm", label="clm", amount="claimcst0"))
    assert (top["gain_at"], top["amount_gain_at"]) == approx((0.132, 0.170), abs=5e-4)


def test_random_halves_of_the_loans_pass_a_check(cases):
    rows = pl.read_parquet(cases / "loans_2018q1.parquet")
    late = [status for status in rows["loan_status"].unique() if status not in ("Current", "Fully Paid")]
    passes = 0
    for seed in range(60):
        then, now = rows.sample(fraction=1, shuffle=True, seed=seed).iter_slices(rows.height // 2)
        baseline = fastlift.run(then, score="score_gbm", label="loan_status", positive=late, by="state")
        passes += fastlift.check(now, baseline=baseline).passed
    assert passes >= 57


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("digits", [1, 3, 16])
def test_auc_and_average_precision_equal_scikit_learns(digits, weighted):
    rows = scored_rows(120_000).with_columns(pl.col("score").round(digits), weight=1 + pl.col("id") % 7 / 3)
    summary = fastlift.run(rows, by="region", auc=True, weight="weight" if weighted else None).summary
    for line in summary.iter_rows(named=True):
        own = rows.filter(region=line["region"]) if line["region"] else rows
        weights = np.asarray(own["weight"]) if weighted else None
        for name, metric in (("auc", roc_auc_score), ("average_precision", average_precision_score)):
            assert line[name] == approx(metric(own["label"], own["score"], sample_weight=weights), abs=1e-12)
