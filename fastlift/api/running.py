"""`fastlift.run`: open the rows, plan how to read them, and evaluate them."""

from datetime import date
from typing import Any

from fastlift.api.columns import with_source
from fastlift.api.evaluating import evaluate_rows
from fastlift.api.result import Result, open_baseline
from fastlift.engines.inputs import open_input
from fastlift.errors import FastliftError
from fastlift.measures import inputs_for
from fastlift.options import Location, Names, Numbers, Options
from fastlift.rows.plan import RowPlan


def run(
    source: Any = None,
    *,
    score: Any = None,
    label: Any = None,
    by: Any = None,
    positive: Any = None,
    target: Any = None,
    classes: Any = None,
    treatment: Any = None,
    treated: Any = None,
    control: Any = None,
    propensity: Any = None,
    cluster: Any = None,
    weight: Any = None,
    count: Any = None,
    exposure: Any = None,
    amount: Any = None,
    bins: int | None = None,
    depths: Numbers = None,
    cutoffs: Numbers = None,
    cutoffs_from: Location | Result | None = None,
    at: str | float | None = None,
    rank: str = "within",
    ties: str = "split",
    auc: bool = False,
    calibration: bool = False,
    double_lift: bool = False,
    cost: float | None = None,
    value: float | None = None,
    base_rate: str | float | None = None,
    where: Names = None,
    missing: str = "drop",
    outcomes: Any = None,
    id: Any = None,
    unmatched: str = "missing",
    repeated_ids: str = "error",
    time_zone: str | None = None,
    spark: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: Names = None,
    short_rows: str = "error",
    sheet: str | None = None,
    names: Names = None,
    as_of: str | date | None = None,
) -> Result:
    """Rank rows by score, cut them into bins, and measure gain and lift, pooled and per segment.

    Args:
        source: A path, glob or URL, or a list of them; a Polars, pandas, Arrow or Spark table; or a dict of arrays.
            Without one, each column keyword is an array instead of a name; a dict gives several arrays names.
        score: The column to rank by, or several to compare. "points:low" if a low score means positive.
        label: The column of what really happened.
        by: The columns to segment by. A date takes a period, as in "day:month".
        positive: The label's value or values that are the event. Not needed for 0/1, Boolean or yes/no.
        target: Instead of a label, a column with each row's total of something, such as claims or cost.
        classes: The label's classes, each to be ranked against the rest. `score` is then a vector column, or a
            pattern such as "prob_{class}".
        treatment: The column with the arm of a randomized campaign. Uplift then replaces gain and lift.
        treated: The value or values of `treatment` that were treated. Not needed for 0/1.
        control: The value or values of `treatment` that were left alone. Needed if more than one is not `treated`.
        propensity: A column with each row's chance of treatment, if that was not the same for all.
        cluster: The column that says which rows are of one customer, so that intervals and tests can allow for that.
            Default: one with a name like "customer_id" whose values repeat. "none" takes all rows for independent.
        weight: A column of sampling weights.
        count: For aggregated rows, the column with how many each stands for.
        exposure: A column, such as policy years, that depth and rates are per unit of.
        amount: A column whose share, among the positives, is reported too.
        bins: The number of equal-frequency bins. Default: 10.
        depths: Instead of `bins`, where they end, as in ["1%", 0.05, "500rows"].
        cutoffs: Instead of `bins`, the scores at which they end.
        cutoffs_from: Instead of `bins`, an earlier run whose cut-offs to use. Adds PSI.
        at: The depth of the headline figures. Default: "10%", or with `cutoffs` the one nearest to that.
        rank: "within" ranks inside each segment; "overall" cuts the pooled ranking once.
        ties: "split" shares a tie at an edge pro rata; "keep" takes it whole.
        auc: Add AUC, Gini and average precision; with `treatment`, the Qini area.
        calibration: Compare what the score predicts with what happened.
        double_lift: With two scores, add bins of the second divided by the first.
        cost: The cost of acting on a row.
        value: What a positive, or a unit of the target, earns. Default: its `amount`, or the target itself.
        base_rate: Reweight the negatives so that the pooled rate is this.
        where: A SQL condition, or several, that rows must meet.
        missing: "drop" leaves out rows that lack a value, with a note; "error" refuses them.
        outcomes: A second source that holds the labels.
        id: The column or columns that join `outcomes`.
        unmatched: What a row without an outcome is: "missing" or "negative".
        repeated_ids: "error" refuses scored rows that share one outcome; "keep" gives it to each.
        time_zone: Where days begin, such as "Europe/Berlin". Default: UTC.
        spark: The master URL of a cluster on which to scan files.
        separator: Between the fields of a text file. Default: detected.
        decimal: The decimal mark in text, "." or ",". Default: detected.
        encoding: Of a text file that is not UTF-8.
        header: The column names of a text file that has none.
        short_rows: "error" refuses a row with too few fields; "pad" takes its last values for missing.
        sheet: The sheet of a workbook.
        names: What to call the rows and the positives, as in "customers,churners".
        as_of: The day that the result describes. Default: today.

    Raises:
        FastliftError: For bad input or options. The message names the cause and the remedy.
        OSError: If a disk, a server or the network fails.

    Example:
        >>> import fastlift
        >>> result = fastlift.run({"score": [0.9, 0.7, 0.4, 0.1], "label": [1, 0, 1, 0]}, bins=4)
        >>> result.gains["cum_gain"].to_list()
        [0.5, 0.5, 1.0, 1.0]
    """
    keywords = with_source(dict(locals()))  # this comes first, while the arguments are the only local names
    baseline = None
    baseline_location = None
    if cutoffs_from is not None:
        baseline, baseline_location = open_baseline(cutoffs_from)
        keywords["cutoffs_from"] = baseline.name
        keywords["score"] = keywords["score"] or baseline.options.score
    if id is not None and outcomes is None:
        raise FastliftError("--id names the column that joins --outcomes. Add --outcomes SOURCE, or remove --id")

    with open_input(keywords["source"], Options.parse(keywords), outcomes, spark) as rows:
        plan = RowPlan(rows.source, rows.options, inputs_for(rows.options))
        evaluated = evaluate_rows(rows, plan, baseline, keywords)
        return Result.of(evaluated.run, baseline_location)
