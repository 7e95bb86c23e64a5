"""The findings in plain sentences, for the terminal and the report alike."""

from collections import Counter

import polars as pl

from fastlift.render.view import Row, View
from fastlift.text import counted, decimal, listed, percent, printable, quantity, quoted, shorten

_SKIPPED = {"too_small": "too small", "new_segment": "new", "vanished": "vanished"}


def finding(view: View, model: int = 0) -> str:
    row = view.summary(model)
    if not view.has_labels:
        return f"Scores have a PSI of {decimal(row['psi'], 3)} against the baseline."
    top = percent(row["at_depth"], trim=True) + (" of exposure" if view.options.exposure else "")
    by = f" by {shorten(view.models[model], 60)}" if len(view.models) > 1 else ""
    return f"The top {top}{by} holds {whole_percent(row['gain_at'])} of positives, {times(row['lift_at'])} random."


def details(view: View, model: int = 0) -> list[str]:
    row, rule = view.summary(model), view.record.models[model].rule
    if not view.has_labels:
        return []
    lines = [
        f"The 95% interval of that lift is {span(row, 'lift_at')}. Lift peaks at {times(row['max_lift'])} in the top "
        f"{percent(row['max_lift_depth'], trim=True)}, with {whole_percent(row['max_lift_gain'])} of positives.",
        f"KS is {decimal(row['ks'], 3)}" + (f", at depth {percent(row['ks_depth'], trim=True)}." if row["ks"] else "."),
    ]
    if "auc" in row:
        lines[-1] += (
            f" AUC is {decimal(row['auc'], 3)} ({span(row, 'auc', 3)}), Gini {decimal(row['gini'], 3)}, "
            f"average precision {decimal(row['average_precision'], 3)}."
        )
    if row.get("amount_gain_at") is not None:
        lines.append(
            f"The top {percent(row['at_depth'], trim=True)} holds {percent(row['amount_gain_at'])} of the "
            f"positives' {quoted(view.options.amount)}."
        )
    if row.get("best_profit"):
        lines.append(
            f"Profit peaks at {money(row['best_profit'])} when the top {percent(row['best_profit_depth'], trim=True)} "
            f"is selected: {printable(rule(row['best_profit_score']))}."
        )
    elif "best_profit" in row:
        lines.append("No cut-off makes a profit: selecting nobody is best.")
    if "psi" in row:
        lines.append(f"PSI against the baseline is {decimal(row['psi'], 3)}.")
    return lines


def evaluated(view: View) -> list[tuple[str, str]]:
    record, options, row = view.record, view.options, view.summary()
    directions = [
        f"{name} ({'low' if m.low else 'high'} is best)" for name, m in zip(view.models, record.models, strict=True)
    ]
    used = record.rows["read"] - record.rows["left_out"]
    left_out = f"{record.rows['left_out']:,}" if record.rows["left_out"] else "none"
    ranked = "together" if options.rank == "overall" else "within each"
    facts = {
        "Source": listed(record.sources, 3),
        "Outcomes": listed(record.outcomes, 3),
        "Filter": options.where,
        "Score": ", ".join(directions),
        "Label": view.has_labels and f"{options.label}; positive is {' or '.join(record.positive)}",
        "Rows": f"{used:,} evaluated, {left_out} left out",
        **{role.capitalize(): getattr(options, role) for role in ("weight", "count", "exposure", "amount")},
        "Base rate": view.has_labels and _base_rate(view, row),
        "Segments": view.segment_count and f"{view.segment_count:,} by {view.segment_title}, ranked {ranked}",
        "Baseline": options.cutoffs_from,
    }
    return [(name, printable(text)) for name, text in facts.items() if isinstance(text, str) and text]


def verdict(view: View) -> str:
    assert view.result.checks is not None
    outcomes = Counter(view.result.checks["outcome"].to_list())
    judged = outcomes["passed"] + outcomes["failed"]
    if outcomes["failed"]:
        return f"Check failed: {outcomes['failed']:,} of {counted(judged, 'test')}."
    if view.result.checks.filter(pl.col("test").is_in(["lift", "psi"]), outcome="passed").is_empty():
        return "Check inconclusive: there are too few rows to judge lift or drift."
    caveat = "" if view.has_labels else " on drift alone"
    return f"Check passed{caveat}: no failure in {counted(judged, 'test')}."


def unjudged(view: View) -> list[str]:
    """The segments that a check could not judge, by cause."""
    checks = view.result.checks
    assert checks is not None
    lines = []
    for outcome, cause in _SKIPPED.items():
        skipped = checks.filter(checks["outcome"] == outcome)
        for tests, what in ((["lift", "min_lift"], "Lift"), (["psi"], "Drift")):
            rows = skipped.filter(skipped["test"].is_in(tests))[:, 1 : 2 + view.segments.width]
            rows = rows.unique(maintain_order=True)
            names = [
                "all rows" if row[0] == "overall" else quoted(view.name_of(row[1:])) for row in rows.head(5).rows()
            ]
            if names and (outcome == "too_small" or what == "Lift"):
                subject = what if outcome == "too_small" else "Segments"
                lines.append(f"{subject} not judged, {cause}: {listed(names, total=rows.height)}.")
    return lines


def times(lift: float | None) -> str:
    return "-" if lift is None else f"{lift:,.{1 if lift >= 2 else 2}f}x"


def span(row: Row, name: str, places: int = 2) -> str:
    low, high = row[f"{name}_low"], row[f"{name}_high"]
    return "-" if low is None else f"{decimal(low, places)} to {decimal(high, places)}"


def whole_percent(share: float | None) -> str:
    """Rounded, unless that would turn "nearly all" into "all" or blur a small share."""
    return percent(share, trim=True) if share is None or not 0.1 <= share <= 0.99 else f"{share:.0%}"


def money(value: float | None) -> str:
    return decimal(value, 0 if value is None or abs(value) >= 1000 or value == round(value) else 2)


def _base_rate(view: View, row: Row) -> str:
    whole = f"{quantity(row[view.unit])} {'exposure' if view.options.exposure else 'rows'}"
    weighted = ", weighted" if view.options.weight or view.options.base_rate else ""
    return f"{percent(row['base_rate'])} ({counted(row['positives'], 'positive')} in {whole}{weighted})"
