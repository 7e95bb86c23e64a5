"""The tables that people read: a choice of the saved columns, under the reader's own words."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from fastlift.findings.check import named_tests
from fastlift.findings.evidence import Row
from fastlift.findings.pairs import pooled_pairs, tested_figure
from fastlift.ranking.tally import POOLED
from fastlift.report.document import Cells, Field, Mixed, Table
from fastlift.report.sentences import say, template
from fastlift.report.story.check import TEST_WORDS, format_of_test
from fastlift.report.view import MOST_SEGMENT_BINS, View
from fastlift.text import printable

# A column's name; or its name and another header; "~name" is its 95% interval.
Pick = str | tuple[str, str]

_COUNTS = ("rows", "exposure")
_OUTCOMES = ("positives", "total")
_AT_CUT = ("gain_at", "lift_at", "~lift_at", "uplift_at", "~uplift_at", "incremental_at")
_OVERALL = ("ks", "auc", "gini", "lorenz_gini", "qini", "actual_to_expected")
_STRATEGY: tuple[Pick, ...] = (
    ("depth", "Selected"),
    ("cum_rate", "Rate of the selected"),
    "rest_rate",
    ("cum_gain", "$positives caught"),
    ("cum_negative_share", "Others selected too"),
)

_CHECK_OUTCOMES = {
    "passed": template("passed"),
    "failed": template("failed"),
    "too_small": template("not judged: too few rows"),
    "new_segment": template("not judged: new segment"),
    "vanished": template("not judged: vanished"),
    "no_labels": template("not judged: no labels"),
    "labels_pending": template("not judged: labels pending"),
    "labels_uneven": template("not judged: labels uneven"),
}
_CAUTIONS = {
    "no_treated": template("no treated"),
    "no_control": template("no control"),
    "no_positives": template("no $positives"),
    "no_negatives": template("no negatives"),
    "constant_score": template("constant score"),
    "inverted": template("inverted"),
}


def table(
    view: View, name: str, picks: Sequence[Pick], rows: list[Row], labels: Sequence[str] = (), footnote: str = ""
) -> Table:
    """`labels` are leading text columns, which the rows hold under their headers. Empty columns are left out."""
    fields, cells = _layout(view, picks, rows, labels)
    return Table(name, fields, cells(rows), footnote)


def bin_table(view: View, series: int) -> Table:
    low = view.record.series[series].low
    edge = "cutoff" if view.run.has_column("cutoff") else "score_max" if low else "score_min"
    picks: list[Pick] = ["bin", ("depth", "Top"), edge, *_COUNTS, *_OUTCOMES, "rate", "bin_lift"]
    picks += ["rate_treated", "rate_control", ("uplift", "Bin uplift"), "cum_uplift", "~cum_uplift", "cum_incremental"]
    picks += [
        "cum_gain",
        "cum_lift",
        "~cum_lift",
        "cum_amount_gain",
        "cum_profit",
        "baseline_share",
        "scored_share",
        "psi",
    ]
    bins = _of_bins(view, "Bins", picks, series, is_brief=series == view.lead or len(view.series) <= 3)
    return replace(bins, name_by_segment=f"Segment {bins.name.lower()}")


def strategy_table(view: View, series: int) -> Table:
    edge = "cutoff" if view.run.has_column("cutoff") else "score_max" if view.record.series[series].low else "score_min"
    picks = [(edge, "Cut-off"), *_STRATEGY]
    return _of_bins(view, "Cut-offs", picks, series, is_brief=bool(view.options.cutoffs), drops_last=True)


def calibration_table(view: View, series: int) -> Table:
    picks: list[Pick] = ["bin", *_COUNTS, ("expected", "Predicted"), *((name, "Observed") for name in _OUTCOMES)]
    return _of_bins(
        view, "Calibration", [*picks, ("rate", "Observed rate"), "~rate", "jeffreys_p"], series, is_brief=False
    )


def calibration_summary(view: View) -> Table:
    picks: list[Pick] = [
        "expected",
        *((name, "Observed") for name in _OUTCOMES),
        "actual_to_expected",
        "~actual_to_expected",
    ]
    picks += ["jeffreys_p", "brier", "log_loss", "spiegelhalter_z", "hosmer_lemeshow_p"]
    note = ""
    if view.run.has_column("brier"):
        note = say(
            "A small p says that the gap is beyond noise: overall (Jeffreys, for too low a prediction) or bin by bin "
            "(Hosmer-Lemeshow). Brier score and log loss are errors, so lower is better; z is near 0 if all is well."
        )
    return table(view, "Calibration tests", picks, _per_series(view, [POOLED]), [_series_header(view)], note)


def model_table(view: View) -> Table:
    outcomes = () if view.outcome.has_one_base_rate else _OUTCOMES
    picks = [*outcomes, *_AT_CUT, *_overall(view), "best_profit", "psi"]
    return table(
        view,
        say(view.vocabulary.series_table),
        picks,
        _per_series(view, [POOLED]),
        [_series_header(view)],
        say(view.vocabulary.series_footnote, cut=view.cut_name),
    )


def comparison_tables(view: View) -> list[Table]:
    rows = [
        row | {"Model": row["model"], "Against": row["against"], "Class": row["class"]} for row in pooled_pairs(view)
    ]
    labels = ["Model", "Against"]
    if "class" in view.outcome.series_keys:
        labels.append("Class")
    tests = dict.fromkeys([tested_figure(view), view.outcome.headline.name])
    picks = [pick for test in tests for pick in (f"{test}_diff", f"~{test}_diff", f"{test}_p", f"{test}_verdict")]
    swaps = [f"{name}_{swap}" for name in ("rows", *_OUTCOMES) for swap in ("both", "only_model", "only_against")]
    found = [
        table(
            view,
            "Comparisons",
            picks,
            rows,
            labels,
            footnote="Verdicts allow for the number of pairs; intervals and p-values do not.",
        )
    ]
    note = f"What the model gains and loses in {view.cut_name}, if it replaces the one that it is set against."
    return found + (
        [table(view, "Swap set", swaps, rows, labels, footnote=note)] if view.run.comparisons is not None else []
    )


def segment_table(view: View) -> Table:
    """Every model in every segment; with typed cut-offs, at each of them."""
    cuts = len(view.options.cutoffs) if view.has_outcomes and view.run.has_column("cum_rate") else 0
    groups = view.featured(max(view.room.segments // (len(view.series) * max(cuts, 1)), min(view.room.segments, 6)))
    rows, labels = _per_series(view, groups), ["Segment", *[_series_header(view)] * (len(view.series) > 1)]
    picks: list[Pick] = [*_COUNTS, *_OUTCOMES, "base_rate", ("uplift", "Overall uplift")]
    if cuts:
        rows = [
            row | _cumulative(own)
            for row in rows
            for own in view.bins(row["series"], row["group"], view.room.bins)[:-1]
        ]
        picks += ["cutoff", *_STRATEGY, ("cum_lift", "Lift")]
    else:
        picks += ["at_depth"] * (len({row["at_depth"] for row in rows} - {None}) > 1)
        is_near_cap = any((row.get("best_lift_at") or 1e300) < 1.25 * (row.get("lift_at") or 0) for row in rows)
        picks += [*_AT_CUT, *["best_lift_at"] * is_near_cap]
    picks += [*_overall(view), "psi"]
    if view.has_outcomes and any(row["status"] != "ok" for row in rows):
        picks.append(("status", "Caution"))
        rows = [row | {"status": _caution(view, row["status"])} for row in rows]
    note = view.shown_note(len(groups))
    return table(view, "Segments", picks, rows, labels, footnote=note and f"{note} summary.parquet has them all.")


def double_lift_table(view: View) -> Table:
    first, second = (printable(own.name).replace("$", "$$") for own in view.record.series)
    picks: list[Pick] = [
        "bin",
        "ratio_min",
        "ratio_max",
        "rows",
        *["exposure"] * bool(view.options.exposure),
        ("rate", "Observed"),
    ]
    picks += [("predicted_first", f"Predicted by {first}"), ("predicted_second", f"Predicted by {second}")]
    rows = view.run.numbered("double_lift").filter(group=POOLED)
    return table(view, "Double lift", picks, rows.gather_every(-(-rows.height // view.room.bins)).to_dicts())


def check_table(view: View) -> Table:
    """Every failure, then the other tests of all rows together."""
    checks, most = view.run.checks, view.room.segments
    assert checks is not None
    others = named_tests(view.run, (checks["scope"] == "overall") & (checks["outcome"] != "failed"))
    others = others.sort(others["series"].replace_strict(view.series, range(len(view.series))), maintain_order=True)
    cells = []
    for row in [*view.failures.head(most).to_dicts(), *others.to_dicts()]:
        form = format_of_test(view, row["test"])
        model = [view.series_name(row["series"])] * (len(view.series) > 1)
        labels = [
            *model,
            row["segment"] or view.name(POOLED),
            say(TEST_WORDS[row["test"]].heading),
        ]
        values = [None if row[own] is None else Mixed(row[own], form) for own in ("baseline", "current", "limit")]
        cells.append([*labels, say(_CHECK_OUTCOMES[row["outcome"]]), *values])
    texts = [*[_series_header(view)] * (len(view.series) > 1), "Segment", "Test", "Outcome"]
    fields = [
        *(Field(header, "text") for header in texts),
        *(Field(header, "fine") for header in ("Baseline", "Now", "Limit")),
    ]
    note = f"Showing {most} of {view.failures.height:,} failures. checks.parquet has them all." * (
        view.failures.height > most
    )
    return Table("Tests", fields, cells, f"A test fails past its limit, and only beyond noise. {note}".strip())


def _layout(
    view: View, picks: Sequence[Pick], rows: list[Row], labels: Sequence[str]
) -> tuple[list[Field], Callable[[list[Row]], Cells]]:
    fields = [Field(label, "text") for label in labels]
    sources: list[tuple[str, ...]] = [(label,) for label in labels]
    for pick in picks:
        name, header = (pick, None) if isinstance(pick, str) else pick
        own = (f"{name[1:]}_low", f"{name[1:]}_high") if name.startswith("~") else (name,)
        if any(row.get(own[0]) is not None for row in rows):
            fields.append(
                view.words.field(own[0], "95% interval" if len(own) > 1 else header, is_interval=len(own) > 1)
            )
            sources.append(own)

    def cell(row: Row, own: tuple[str, ...]) -> object:
        value = tuple(row[name] for name in own) if len(own) > 1 else row[own[0]]
        return printable(value) if isinstance(value, str) else value

    return fields, lambda rows: [[cell(row, own) for own in sources] for row in rows]


def _of_bins(
    view: View, name: str, picks: Sequence[Pick], series: int, *, is_brief: bool, drops_last: bool = False
) -> Table:
    def rows(group: int, most: int) -> list[Row]:
        return view.bins(series, group, most)[: -1 if drops_last else None]

    pooled, count = rows(POOLED, view.room.bins), view.run.bins
    fields, cells = _layout(view, picks, pooled, ())
    note = f"Showing {view.room.bins} of {count:,} bins. gains.parquet has them all." * (count > view.room.bins)
    note += f" A segment shows {MOST_SEGMENT_BINS} of its bins." * (count > MOST_SEGMENT_BINS and bool(view.choices))
    by_segment = {group: cells(rows(group, MOST_SEGMENT_BINS)) for group in view.choices}
    title = f"{name}: {view.series_name(series)}" if len(view.series) > 1 else name
    return Table(title, fields, cells(pooled), note.strip(), is_brief, by_segment)


def _cumulative(row: Row) -> Row:
    return {
        name: value
        for name, value in row.items()
        if name.startswith("cum_") or name in ("cutoff", "depth", "rest_rate")
    }


def _overall(view: View) -> list[Pick]:
    """Only the Gini of the curve that is drawn goes by that name."""
    if not view.run.has_column("lorenz_gini"):
        return list(_OVERALL)
    picks: list[Pick] = ["ks", "auc", ("lorenz_gini", "Gini")]
    if view.outcome.has_normalised_gini:
        picks.append(("gini", "Normalised Gini"))
    return [*picks, "actual_to_expected"]


def _per_series(view: View, groups: Sequence[int]) -> list[Row]:
    labels = [
        (group, own, {"Segment": view.name(group), _series_header(view): view.series_name(own)})
        for group in groups
        for own in view.series
    ]
    return [view.summary(own, group) | names for group, own, names in labels]


def _series_header(view: View) -> str:
    return say(view.vocabulary.series_header if len(view.models) == 1 else view.vocabulary.series_header_of_models)


def _caution(view: View, status: str) -> str:
    if status == "ok":
        return ""
    text = view.vocabulary.thin_caution if status == "few_positives" else _CAUTIONS[status]
    return say(text, positives=view.words.positives)
