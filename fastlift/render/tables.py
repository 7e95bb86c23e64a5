"""The tables that people read, as cells of text."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fastlift.render.story import money, span
from fastlift.render.view import Row, View
from fastlift.text import decimal, percent, printable, quantity

Cell = Callable[[Row], str]
_MINOR = {"Min score", "Max score", "Positives", "Rate", "Bin lift", "KS", "AUC", "Status", "Amount", "Bin"}
_MINOR |= {"Best profit", "Lift less the first's"}
_TESTS = {
    "lift": "Lift fell",
    "min_lift": "Lift is under the floor",
    "psi": "Scores drifted (PSI)",
    "ranking": "Scores turned constant or inverted",
    "missing_scores": "More rows lack a score",
}


@dataclass
class Table:
    headers: list[str]
    rows: list[list[str]]
    text_columns: set[int]  # aligned left
    footnote: str = ""

    def is_minor(self, place: int) -> bool:
        """Whether a phone leaves this column out, to make room for gain and lift."""
        return self.headers[place] in _MINOR


def segment_heading(view: View) -> str:
    ranked_by = f", ranked by {view.models[0]}" if len(view.models) > 1 else ""
    return f"By {view.segment_title}, at {view.headline}{ranked_by}"


def model_heading(view: View) -> str:
    return f"Models compared on the same rows, at {view.headline}"


def bin_table(view: View, model: int, most: int) -> Table:
    bins, info = view.bins(model, most=most), view.record.models[model]
    worst, is_fixed = "score_max" if info.low else "score_min", "cutoff" in bins[0]
    edges = _distinct_scores([row["cutoff" if is_fixed else worst] for row in bins])
    cells: dict[str, Cell] = {
        "Bin": lambda row: str(row["bin"]),
        "Depth": _cell("depth", lambda depth: percent(depth, trim=True)),
        "Cut-off" if is_fixed else f"{worst[-3:].capitalize()} score": _cell(
            "cutoff" if is_fixed else worst, edges.get
        ),
        "Rows": _counts("rows", bins),
    }
    if view.has_labels:
        cells |= {
            "Positives": _counts("positives", bins),
            "Rate": _cell("rate", percent),
            "Bin lift": _cell("bin_lift", decimal),
            "Gain": _cell("cum_gain", percent),
            "Lift": _cell("cum_lift", decimal),
            "95% interval": lambda row: span(row, "cum_lift"),
        }
    cells |= _present(
        bins[0], {"Amount": ("cum_amount_gain", percent), "Profit": ("cum_profit", money), "PSI": ("psi", _fine)}
    )
    note = (
        f"Showing {len(bins)} of {view.bin_count:,} bins. gains.parquet has them all."
        if len(bins) < view.bin_count
        else ""
    )
    return _table(cells, bins, set(), note)


def segment_table(view: View, most: int) -> Table:
    groups = view.featured(most)
    rows = [view.summary(0, group) | {"name": view.name(group)} for group in groups]
    cells: dict[str, Cell] = {"Segment": _cell("name", str), "Rows": _counts("rows", rows)}
    if view.has_labels:
        cells |= {"Positives": _counts("positives", rows), "Rate": _cell("base_rate", percent)}
        if len({row["at_depth"] for row in rows} - {None}) > 1:
            cells["Depth"] = _cell("at_depth", percent)
        cells |= _headline_cells(rows[0])
    cells |= _present(rows[0], {"PSI": ("psi", _fine)})
    if view.has_labels and any(row["status"] != "ok" for row in rows):
        cells["Status"] = _cell("status", lambda status: status.replace("_", " "))
    note = view.shown_note(len(groups))
    return _table(cells, rows, {"Segment", "Status"}, note and f"{note} summary.parquet has them all.")


def model_table(view: View) -> Table:
    rows = [view.summary(model) | {"name": name} for model, name in enumerate(view.models)]
    cells: dict[str, Cell] = {"Model": _cell("name", str)}
    if view.has_labels:
        cells |= _headline_cells(rows[0]) | _present(rows[0], {"Best profit": ("best_profit", money)})
        cells["Lift less the first's"] = lambda row: (
            "-" if row["lift_diff"] is None else f"{row['lift_diff']:+.2f} ({span(row, 'lift_diff')})"
        )
        cells["Verdict"] = _cell("verdict", lambda verdict: verdict)
    return _table(cells | _present(rows[0], {"PSI": ("psi", _fine)}), rows, {"Model", "Verdict"})


def failure_table(view: View, most: int) -> Table:
    assert view.result.checks is not None
    failed = view.result.checks.filter(view.result.checks["outcome"] == "failed").sort("scope", maintain_order=True)
    rows = []
    for values in failed.head(most).rows():
        row = dict(zip(failed.columns, values, strict=True))
        keys = values[2 : 2 + view.segments.width]
        rows.append(row | {"\0name": "All rows" if row["scope"] == "overall" else view.name_of(keys)})

    def number(name: str) -> Cell:
        return lambda row: (percent if row["test"] == "missing_scores" else decimal)(row[name])

    cells: dict[str, Cell] = {
        "Model": _cell("model", printable),
        "Segment": _cell("\0name", str),
        "Failure": _cell("test", _TESTS.get),
    }
    cells |= {"Baseline": number("baseline"), "Now": number("current"), "Limit": number("limit")}
    note = f"Showing {most} of {failed.height:,} failures. checks.parquet has them all." if failed.height > most else ""
    return _table(cells, rows, {"Model", "Segment", "Failure"}, note)


def _headline_cells(row: Row) -> dict[str, Cell]:
    cells = {"Gain": _cell("gain_at", percent), "Lift": _cell("lift_at", decimal)}
    cells["95% interval"] = lambda row: span(row, "lift_at")
    return cells | _present(row, {"KS": ("ks", _fine), "AUC": ("auc", _fine)})


def _cell(name: str, show: Callable[[Any], str | None]) -> Cell:
    return lambda row: "-" if row[name] is None else str(show(row[name]))


def _counts(name: str, rows: list[Row]) -> Cell:
    """With a decimal throughout if ties or weights split a small count."""
    values = [row[name] for row in rows]
    if 0 < max(values) < 1:
        return _cell(name, quantity)
    places = max(values) < 1000 and any(abs(value - round(value)) >= 0.05 for value in values)
    return _cell(name, lambda value: decimal(value, int(places)))


def _present(row: Row, optional: dict[str, tuple[str, Callable[[Any], str]]]) -> dict[str, Cell]:
    return {header: _cell(name, show) for header, (name, show) in optional.items() if name in row}


def _fine(value: float) -> str:
    return decimal(value, 3)


def _distinct_scores(scores: list[float | None]) -> dict[float, str]:
    """The scores with aligned decimals, as few as tell them apart."""
    values = {score for score in scores if score is not None}
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0)
    is_whole = all(value.is_integer() for value in values)
    fewest = 0 if is_whole or not largest else max(3 - math.floor(math.log10(largest)), 1)
    fixed = [f".{places}f" for places in range(fewest, 9)] if largest < 1e12 else []
    for form in [*fixed, *(f".{digits}g" for digits in range(4, 18))]:
        texts = {value: format(value, form) for value in values}
        if len(set(texts.values())) == len(values):
            break
    return texts


def _table(cells: dict[str, Cell], rows: list[Row], text: set[str], footnote: str = "") -> Table:
    lines = [[cell(row) for cell in cells.values()] for row in rows]
    return Table(list(cells), lines, {place for place, header in enumerate(cells) if header in text}, footnote)
