"""Uplift, targets, classes, paired tests and calibration, against the outside values that come with the data sets."""

import re

import numpy as np
import polars as pl
import pytest

import fastlift
from fastlift.measures.distributions import Z
from tests.helpers import pooled
from tests.reference import definitions


@pytest.fixture(scope="module")
def published(cases):
    """The page's tables whose header starts with some text, as lists of lines of cells."""
    page = (cases / "more-measures.md").read_text()

    def cell(text):
        return float(text) if re.fullmatch(r"-?[\d.]+(e-\d+)?", text) else text.replace("`", "")

    def tables(start):
        found = [block.splitlines()[2:] for block in page.split("\n\n") if block.startswith(f"| {start}")]
        assert found
        return [[[cell(own.strip()) for own in line.split("|")[1:-1]] for line in lines] for lines in found]

    return tables


def close(actual, expected):
    np.testing.assert_allclose(np.array(actual, float), np.array(expected, float), rtol=2e-9, atol=1e-13)


def with_error(row, name):
    return row[name], (row[f"{name}_high"] - row[name]) / Z


def uplift_margin(textbook_error, mailing, target, treated_rows, control_rows):
    """How far our interval reaches above an uplift. It allows for one more event of a typical size in each arm."""
    outcome = pl.col(target)
    deviation = outcome - outcome.mean().over("treated")
    typical_event = mailing.select((deviation**2).sum() / outcome.sum()).item()
    if_treated = typical_event / np.array(treated_rows)
    if_control = typical_event / np.array(control_rows)
    variance = np.array(textbook_error) ** 2 + if_treated**2 + if_control**2
    shift = Z**2 / 2 * np.maximum(if_treated - if_control, 0)
    return shift + np.sqrt(Z**2 * variance + shift**2)


def tail_factor(policies, target, exposure):
    """How many times the textbook's standard error ours is, since it allows for a skewed target's unseen values."""
    outcomes = policies[target].to_list()
    exposures = policies[exposure].to_list() if exposure else [1.0] * len(outcomes)
    rows = [
        definitions.Row(score=0, positive=outcome, exposure=size, weight=1.0, count=1.0)
        for outcome, size in zip(outcomes, exposures, strict=True)
    ]
    return definitions.tail_allowance(rows) ** 0.5


@pytest.fixture(scope="module")
def mailing(cases):
    return pl.read_parquet(cases / "hillstrom_uplift.parquet")


def test_uplift_by_depth(published, mailing):
    intervals = {"score_logit": (0.0262559455, 0.06935947716), "score_tree": (0.0322303226, 0.07024603766)}
    for (score, interval), table in zip(intervals.items(), published("depth | N_T"), strict=True):
        depth, treated, _, _, uplift, cumulative, error, incremental, _ = zip(*table, strict=True)
        gains = fastlift.run(mailing, score=score, label="visit", treatment="treated").gains
        close(gains["rows_treated"].cum_sum(), treated)
        close([gains["uplift"], gains["cum_uplift"], gains["cum_incremental"]], [uplift, cumulative, incremental])
        close(gains.select("cum_uplift_low", "cum_uplift_high").rows()[::9], [interval, (0.03888901722, 0.05156845685)])
        control = np.array(depth) * mailing.height - treated
        plain = fastlift.run(mailing, score=score, target="visit", treatment="treated").gains
        close(plain["cum_uplift_high"] - plain["cum_uplift"], uplift_margin(error, mailing, "visit", treated, control))
    spend = pooled(fastlift.run(mailing, score="score_tree", target="spend", treatment="treated"))
    margin = uplift_margin(0.1303298072, mailing, "spend", treated[-1], control[-1])
    close([spend["uplift"], spend["uplift_high"] - spend["uplift"]], [0.4244122159, margin])


def test_the_campaigns_sentence(mailing):
    options = {"score": "score_logit", "label": "visit", "treatment": "treated", "names": "customers,visits"}
    sentence = "Treating the top 50% causes about 1,590 more visits, 82% of what treating everyone would."
    assert sentence in repr(fastlift.run(mailing, at="50%", **options))


def test_qini_areas(published, mailing):
    (table,) = published("outcome | score")
    small_control = mailing.filter((pl.col("treated") == 1) | (pl.int_range(pl.len()) % 5 == 0))
    visit = {"label": "visit"}
    runs = [
        (mailing, visit),
        (mailing, {"target": "spend"}),
        (mailing, visit | {"weight": "weight"}),
        (small_control, visit),
    ]
    found = []
    for rows, options in runs:
        result = fastlift.run(rows, score=["score_tree", "score_logit"], treatment="treated", auc=True, **options)
        found += [with_error(row, "qini") for row in result.summary.reverse().to_dicts()]
        found.append(with_error(result.comparisons.row(0, named=True), "qini_diff"))
    close(found, [line[2:4] for line in table])


@pytest.fixture(scope="module")
def policies(cases):
    cost, age, years = pl.col("pred_cost"), pl.col("pred_age"), pl.col("exposure")
    rows = pl.read_parquet(cases / "datacar_cost.parquet")
    return rows.with_columns(premium=age * years, ratio=cost / age, total=cost * years)


def test_lorenz_ginis(published, policies):
    scores = [*["score_untied"] * 4, "pred_cost", "pred_age", "pred_age", "pred_freq", "ratio", "total"]
    for score, (case, *expected, _) in zip(scores, published("score, target")[0], strict=True):
        exposure = None if ", rows" in case else "premium" if "premium" in case else "exposure"
        target = "numclaims" if ", claims" in case else "claimcst0"
        row = pooled(fastlift.run(policies, score=score, target=target, exposure=exposure, auc=True))
        lorenz_gini, error = with_error(row, "lorenz_gini")
        textbook_error = error / tail_factor(policies, target, exposure)
        close([lorenz_gini, textbook_error, lorenz_gini / row["gini"], row["gini"]], expected)


def test_quantile_plots_and_double_lift(published, policies):
    options = {"target": "claimcst0", "exposure": "exposure", "calibration": True}
    result = fastlift.run(policies, score=["pred_age", "pred_cost"], double_lift=True, auc=True, **options)
    gains = result.gains.select("rate", pl.col("expected") / pl.col("exposure"), "cum_gain")
    close(np.hstack([gains[10:], gains[:10]]), [line[1:] for line in published("bin | `pred_cost`")[0]])
    double = result.double_lift.select("rate", "predicted_second", "predicted_first")
    close(double, [line[1:4] for line in published("bin | actual")[0]])
    difference, error = with_error(result.comparisons.row(0, named=True), "lorenz_gini_diff")
    textbook_error = error / tail_factor(policies, "claimcst0", "exposure")
    close([difference, textbook_error], [-0.0003790902014, 0.01194939339])
    assert "No clear winner" in repr(result)
    for score, is_total in (("total", True), ("pred_cost", False)):
        assert any("total" in note for note in fastlift.run(policies, score=score, **options).notes) == is_total


@pytest.mark.parametrize(
    ("actual", "predicted", "gini"),
    [
        ([1, 2, 3], [10, 20, 30], 1),
        ([1, 1, 0, 1], [0.86, 0.26, 0.52, 0.32], -1 / 3),
        ([2, 1, 4, 3], [0, 0, 2, 1], 0.9),
        ([0, 20, 40, 0, 10], [40, 40, 10, 5, 5], 0.15),
        ([40, 0, 20, 0, 10], [1000000, 40, 40, 5, 5], 0.75),
    ],
)
def test_kaggles_normalised_gini_with_ties_shared(actual, predicted, gini):
    close(pooled(fastlift.run(target=actual, score=predicted, auc=True))["gini"], gini)


def test_the_examples_in_scikit_learns_manual():
    row = pooled(fastlift.run(label=[0, 0, 1, 1], score=[0.1, 0.4, 0.35, 0.8], auc=True))
    close([row["auc"], row["average_precision"]], [0.75, 5 / 6])
    close(pooled(fastlift.run(label=[0, 1, 1, 0], score=[0.1, 0.9, 0.8, 0.3], calibration=True))["brier"], 0.0375)
    row = pooled(fastlift.run(label=[1, 0, 0, 1], score=[0.9, 0.1, 0.2, 0.65], calibration=True))
    assert row["log_loss"] == pytest.approx(0.21616, abs=1e-5)


@pytest.mark.parametrize(("place", "model", "weight"), [(0, "logit", None), (1, "knn", None), (2, "knn", "weight")])
def test_wine_classes(published, cases, place, model, weight):
    options = {"label": "cultivar", "classes": "A,B,C", "weight": weight, "auc": True, "calibration": True}
    result = fastlift.run(cases / "wine_multiclass.csv", score=model + "_{class}", **options)
    gains, summary = result.gains["cum_gain"].to_numpy().reshape(3, 10)[:, [0, 2, 4]], result.summary
    expected = [line[2:] for line in published("case | class")[0][3 * place : 3 * place + 3]]
    close(np.column_stack([summary["positives"], gains, summary["gini"]]), expected)
    _, macro, weighted, brier, _ = published("case | macro")[0][place]
    assert f"macro mean of {macro:.3f}, and a prevalence-weighted one of {weighted:.3f}" in repr(result)
    close(summary["brier"].sum() / 2, brier)


def test_paired_delong(published, cases):
    asah = fastlift.run(cases / "asah.csv", score=["s100b", "ndka", "wfns"], label="outcome", positive="Poor", auc=True)
    cars = fastlift.run(cases / "datacar.parquet", score=["score_tree", "score_gbm"], label="clm", auc=True)
    pairs = [*asah.comparisons[[1, 2, 0]].to_dicts(), *cars.comparisons.to_dicts()]
    for row, (_, difference, error, _, *rest) in zip(pairs, published("pair")[0], strict=True):
        found = [*with_error(row, "auc_diff"), row["auc_p"], row["auc_diff_low"], row["auc_diff_high"]]
        close(found, [difference, error, *rest])


def test_calibration(published, cases):
    table = published("measure (peer)")[0]
    columns = {"positives": 0, "expected": 1, "actual_to_expected": 2, "brier": 4, "log_loss": 5, "spiegelhalter_z": 6}
    columns |= {"hosmer_lemeshow": -3, "hosmer_lemeshow_p": -1}
    two_class = {"source": cases / "two_class_example.csv", "score": "Class1", "label": "truth", "positive": "Class1"}
    cars = [{"source": cases / "datacar.parquet", "label": "clm", "score": f"score_{own}"} for own in ("gbm", "tree")]
    for place, options in enumerate([two_class, *cars], 1):
        row = pooled(fastlift.run(calibration=True, **options))
        close([row[name] for name in columns], [table[line][place] for line in columns.values()])
    row = pooled(fastlift.run(calibration=True, weight="weight", **two_class))
    assert (row["brier"], row["log_loss"]) == pytest.approx((0.110737189, 0.3486189225), rel=1e-8)


def test_jeffreys(published, cases):
    options = {"score": "score_gbm", "label": "clm", "cutoffs": [0.1, 0.08, 0.07, 0.06, 0.05]}
    result = fastlift.run(cases / "datacar.parquet", calibration=True, **options)
    columns = "rows", "positives", pl.col("expected") / pl.col("rows"), "jeffreys_p"
    found = [*result.gains.select(columns).rows(), *result.summary.select(columns).rows()]
    close(found, [line[1:5] for line in published("grade")[0]])
    close(result.summary.select("hosmer_lemeshow", "hosmer_lemeshow_p").row(0), (5.813900337, 0.4443568558))
    clean = fastlift.run(score=[0.5, 0.001], label=[1, 0], count=[1, 500], cutoffs=0.5, calibration=True)
    close(clean.gains["jeffreys_p"][1], 0.6829315233)
