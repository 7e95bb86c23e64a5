"""What was evaluated: the columns, the classes, and the rows left out."""

from fastlift.report.notes import other_values
from fastlift.report.view import View
from fastlift.tables.record import Classes
from fastlift.text import listed, printable, quantity, quoted


def facts(view: View) -> list[tuple[str, str]]:
    record, options, row, words = view.record, view.options, view.summary(), view.words
    is_low = {own.name: own.low for own in record.series}
    used, left_out = record.rows["read"] - record.rows["left_out"], record.rows["left_out"]
    ranked = "together" if options.rank == "overall" else "within each"
    found = {
        "Source": listed(record.sources, 3),
        "Outcomes": listed(record.outcome_sources, 3),
        "Filter": options.where,
        "As of": record.as_of if "as_of" in record.arguments else None,
        "Score": ", ".join(f"{name} ({'lowest' if is_low[name] else 'highest'} first)" for name in view.models),
        "Label": view.has_outcomes and options.label and f"{options.label}; {_taken(view)}",
        "Target": view.has_outcomes and options.target,
        "Treatment": options.treatment and f"{options.treatment}; {_sides(record.treatment, 'treated', 'control')}",
        "Rows": f"{used:,} evaluated, {f'{left_out:,}' if left_out else 'none'} left out",
        "Weight": options.weight and f"{options.weight}, {quantity(row['rows'])} in all",
        "Count": options.count,
        "Exposure": options.exposure and f"{options.exposure}, {quantity(row['exposure'])} in all",
        "Amount": view.has_outcomes and options.amount,
        "Base rate": view.has_outcomes and "base_rate" in row and not options.classes and _base_rate(view),
        "Segments": view.segment_count and f"{view.segment_count:,} by {view.segment_title}, ranked {ranked}",
        "Baseline": options.cutoffs_from,
    }
    if options.treatment:
        arms = (
            f"{words.rate(row[f'rate_{arm}'])} in {quantity(row[f'rows_{arm}'])} {arm}"
            for arm in ("treated", "control")
        )
        found["Base rate"] = ", ".join(arms)
    return [(name, printable(text)) for name, text in found.items() if isinstance(text, str) and text]


def _taken(view: View) -> str:
    if view.options.classes:
        return f"each of {listed(list(map(quoted, view.options.classes)), 20)} against the rest"
    return _sides(view.record.label, "positive", "negative")


def _sides(classes: Classes, wanted: str, other: str) -> str:
    sides = {wanted: " or ".join(map(quoted, classes.wanted)), other: other_values(classes.others, classes.rare_others)}
    return "; ".join(f"{name} is {values}" for name, values in sides.items() if values)


def _base_rate(view: View) -> str:
    row, words = view.summary(), view.words
    size = f"{quantity(row['exposure'])} of exposure" if view.options.exposure else words.count(row["rows"])
    return (
        f"{words.rate(row['base_rate'])} ({quantity(row.get('positives', row.get('total')))} {words.positives} "
        f"in {size})"
    )
