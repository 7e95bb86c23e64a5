"""Charts that compare segments."""

from collections import defaultdict
from typing import Any

import numpy as np
import polars as pl

from fastlift.arrays import evenly, ratio
from fastlift.findings.check import causes_first
from fastlift.findings.evidence import Row
from fastlift.measures.statistics import FEW_POSITIVES
from fastlift.ranking.tally import POOLED
from fastlift.report.charts import time
from fastlift.report.charts.bars import BIN_AXIS
from fastlift.report.charts.choosing import Cast
from fastlift.report.charts.curves import MOST_OVERLAID
from fastlift.report.charts.labels import labels
from fastlift.report.charts.style import (
    ALARM,
    AXIS,
    DASHED,
    GREY,
    PALE,
    PALETTE,
    SOLID,
    TIP,
    chart,
    colour,
    layer,
    number,
)
from fastlift.report.document import Figure, Spec
from fastlift.report.numbers import SHOW, span
from fastlift.report.sentences import say, template
from fastlift.report.story.check import format_of_test
from fastlift.report.view import View
from fastlift.report.words import FIGURES, capitalised
from fastlift.text import percent, quantity, segment_name

_MOST_DOTS, _MOST_DATES, _MOST_STACKS = 60, 1500, 100
_DOT = {"type": "circle", "opacity": 1, "tooltip": TIP, "aria": False}

# The tests that can be drawn, and the figure that each is of.
_TESTED_FIGURES = {
    "lift": template("Lift"),
    "min_lift": template("Lift"),
    "ks": template("KS"),
    "gini": template("Gini"),
    "base_rate": template("Base rate"),
    "psi": template("PSI"),
}


def segments(view: View) -> Figure:
    if view.options.rank == "overall":
        return _shares_of_bins(view)
    dates = [place for place, dtype in enumerate(view.run.segments.dtypes) if dtype in (pl.Date, pl.Datetime)]
    is_over_time = len(dates) == 1 and view.run.segments.to_series(dates[0]).drop_nulls().n_unique() > 1
    return _over_time(view, dates[0]) if is_over_time else _by_segment(view)


def checks(view: View) -> Figure:
    """The baseline beside today, for the test that matters most."""
    table = view.run.numbered("checks").drop_nulls(["group", "baseline", "current"])
    failed = causes_first(view.failures).row(0, named=True) if view.failures.height else {"test": None}
    tests = [test for test in (failed["test"], "lift", "ks", "gini", "psi") if test in _TESTED_FIGURES]
    judged = set(table.filter(pl.col("outcome").is_in(["passed", "failed"]))["test"])
    test = next((test for test in tests if test in judged), "psi")
    series, groups = (
        failed["series"] if test == failed["test"] else view.lead,
        [POOLED, *view.featured(_MOST_DOTS // 2)],
    )
    found = table.filter(pl.col("group").is_in(groups), test=test, series=series).to_dicts()
    names = labels([view.name(row["group"]) for row in found])
    name = say(_TESTED_FIGURES[test])
    form = format_of_test(view, test)
    colours, rows = {"Baseline": PALE, "Now": PALETTE[0], "Now, failed": ALARM, "Now, not judged": GREY}, []
    for row, label in zip(found, names, strict=True):
        tip = {
            "Segment": view.name(row["group"]),
            "Baseline": SHOW[form](row["baseline"]),
            "Now": SHOW[form](row["current"]),
            "Outcome": row["outcome"].replace("_", " "),
        }
        now = {"passed": "Now", "failed": "Now, failed"}.get(row["outcome"], "Now, not judged")
        rows += [
            {"series": own, "segment": label, "value": row[column], "tip": tip}
            for own, column in (("Baseline", "baseline"), (now, "current"))
        ]
    place = {"y": _segment_axis(names), "x": number("value", name, form)}
    colours = {own: paint for own, paint in colours.items() if any(row["series"] == own for row in rows)} or colours
    layers = [
        layer(
            None,
            {"type": "line", "color": PALE, "aria": False},
            **place,
            detail={"field": "segment", "type": "nominal"},
        ),
        layer(None, _DOT | {"size": 110}, **place, color=colour(colours)),
    ]
    title, remark = f"{name}: baseline and now", view.shown_note(len(groups) - 1)
    caption = f"A test fails only if the change is past its limit and beyond noise. {remark}".strip()
    return Figure(
        "checks", title, caption, chart(title, [remark], rows, layers, height=max(26 * len(found), 60), width=420)
    )


def _by_segment(view: View) -> Figure:
    cast = Cast(view)
    groups, thin = (
        view.featured(_MOST_DOTS if len(cast.series) <= 3 else _MOST_DOTS // 2),
        {own: view.is_thin(own) for own in cast.series},
    )
    names = dict(zip(groups, labels(list(map(view.name, groups))), strict=True))
    rows: list[Row] = [
        _point(view, cast, own, group, thin[own]) | {"series": cast.labels[own], "segment": names[group]}
        for own in cast.series
        for group in groups
    ]
    order = [
        row["segment"]
        for row in sorted(rows[: len(groups)], key=lambda row: (row["thin"], -round(row["value"] or 0, 9)))
    ]
    place, color = {"y": _segment_axis(order)}, colour(cast.colours)
    if len(cast.series) > 1:
        place["y"]["scale"] |= {"type": "band", "paddingInner": 0.4}
        place["yOffset"] = {"field": "series", "type": "nominal", "sort": list(cast.colours)}
    elif view.segment_count <= MOST_OVERLAID:  # in the colours of their curves
        color = {
            "field": "segment",
            "type": "nominal",
            "legend": None,
            "scale": {"domain": list(names.values()), "range": PALETTE[1:]},
        }
    color, x = color | {"condition": {"test": "datum.thin", "value": PALE}}, _value_axis(view)
    guides = [
        {"value": view.outcome.headline.no_effect, "dash": DASHED},
        {"value": _point(view, cast, view.lead, POOLED)["value"], "dash": SOLID},
    ]
    layers = [
        layer(
            guides,
            {"type": "rule", "color": GREY, "aria": False},
            x=x,
            strokeDash={"field": "dash", "type": "nominal", "scale": None},
        ),
        layer(
            None,
            {"type": "rule", "strokeWidth": 2, "aria": False},
            **place,
            x=x | {"field": "low"},
            x2={"field": "high"},
            color=color,
        ),
        layer(None, _DOT | {"size": 70 if len(cast.series) == 1 else 40}, **place, x=x, color=color),
    ]
    remarks = [
        say(view.vocabulary.segments_legend, pooled=view.name(POOLED).lower()),
        _thin_remark(view, rows),
        view.shown_note(len(groups)),
        cast.remark,
    ]
    height = len(groups) * max(30 if len(groups) <= 12 else 16, 10 * len(cast.series) + 8 * (len(cast.series) > 1))
    return _figure(
        f"{_measure(view)} by {labels([view.segment_title])[0]}", remarks, rows, layers, height=height, width=420
    )


def _over_time(view: View, place: int) -> Figure:
    """A line for each value of the other `by` columns; without any, for each model."""
    cast, keys, periods = Cast(view), view.run.segments, [column.period for column in view.record.segment_columns]
    days, others = keys.to_series(place), [own for own in range(keys.width) if own != place]
    lines: dict[tuple[int, tuple[Any, ...]], list[int]] = defaultdict(list)
    for group, own in enumerate(keys.rows(), 1):
        if own[place] is not None:
            lines[view.lead, tuple(own[other] for other in others)].append(group)
    sizes, count = view.per_segment("rows"), len(lines)
    largest = sorted(lines, key=lambda line: -sizes[np.array(lines[line]) - 1].sum())[: len(PALETTE)]
    lines = {line: groups for line, groups in lines.items() if line in largest}
    lines = lines if others else {(own, ()): lines[view.lead, ()] for own in cast.series}
    names = labels(
        [
            segment_name(own, [periods[other] for other in others]) if others else view.series_name(series)
            for series, own in lines
        ]
    )
    step, rows = time.usual_step(days.drop_nulls(), periods[place]), []
    for name, ((series, _), groups) in zip(names, lines.items(), strict=True):
        thin, lift = view.is_thin(series), view.per_segment(view.outcome.headline.column, series)
        known = sorted((days[group - 1], group) for group in groups if not np.isnan(lift[group - 1]))
        stretches = time.stretches([day for day, _ in known], step)
        for step_number in evenly(len(known), _MOST_DATES // len(lines)):
            rows.append(
                _point(view, cast, series, known[step_number][1], thin)
                | {"series": name, "date": time.stamp(known[step_number][0]), "stretch": stretches[step_number]}
            )
    color, y = colour(dict(zip(names, PALETTE, strict=False))), _value_axis(view)
    line = {
        "x": time.time_axis(days.drop_nulls(), periods[place]),
        "color": color,
        "detail": {"field": "stretch", "type": "nominal"},
    }
    layers = [
        *[
            layer(
                None,
                {"type": "area", "opacity": 0.16, "aria": False},
                **line,
                y=y | {"field": "low"},
                y2={"field": "high"},
            )
        ]
        * (len(lines) <= 3),
        layer(
            [{"value": view.outcome.headline.no_effect}],
            {"type": "rule", "color": GREY, "strokeDash": DASHED, "aria": False},
            y=y,
        ),
        layer(None, {"type": "line"}, **line, y=y),
        layer(
            None,
            _DOT | {"size": 50 if len(rows) <= 120 else 12},
            x=line["x"],
            y=y,
            color=color | {"condition": {"test": "datum.thin", "value": PALE}},
        ),
    ]
    remarks = ["Bands: 95% intervals. " * (len(lines) <= 3) + "A gap is a time without data.", _thin_remark(view, rows)]
    remarks += [
        f"Showing the {len(lines)} largest of {count:,}." * (count > len(lines)),
        f"By {view.series_name(view.lead)}." * bool(others and len(view.series) > 1),
    ]
    return _figure(f"{_measure(view)} over time", remarks, rows, layers)


def _shares_of_bins(view: View) -> Figure:
    most, unit = len(PALETTE) - 1, "exposure" if view.options.exposure else "rows"
    groups = sorted((np.argsort(-view.per_segment("rows"), kind="stable")[:most] + 1).tolist())
    whole, bins, sizes = (
        list(map(view.name, groups)),
        evenly(view.run.bins, _MOST_STACKS),
        view.run.array("gains", unit, view.lead),
    )
    colours, shares = (
        dict(zip(labels(whole, ["Other"]), PALETTE[1:], strict=False)),
        ratio(sizes[groups][:, bins], sizes[POOLED, bins]),
    )
    if view.segment_count > most:
        colours["Other"], whole, shares = (
            PALE,
            [*whole, "Other"],
            np.vstack([shares, np.maximum(1 - shares.sum(axis=0), 0)]),
        )
    rows = [
        {
            "series": label,
            "order": order,
            "bin": place + 1,
            "value": share,
            "tip": {"Segment": name, "Bin": str(place + 1), "Share": percent(share)},
        }
        for order, (label, name, own) in enumerate(zip(colours, whole, shares.tolist(), strict=True))
        for place, share in zip(bins, own, strict=True)
    ]
    y = number("value", f"Share of the bin's {view.words.size}", "share", scale={"domain": [0, 1]})
    bars = layer(
        None,
        {"type": "bar", "tooltip": TIP, "aria": False},
        x=BIN_AXIS,
        y=y,
        color=colour(colours),
        order={"field": "order", "type": "quantitative"},
    )
    remarks = [f"{view.name(POOLED)} ranked together by {labels([view.series_name(view.lead)])[0]}."]
    remarks += [f"Showing the {most} largest of {view.segment_count:,} segments." * (view.segment_count > most)]
    return _figure(f"Each bin by {labels([view.segment_title])[0]}", remarks, rows, [bars])


def _figure(title: str, remarks: list[str], rows: list[Row], layers: list[Spec], **size: int) -> Figure:
    return Figure("segments", title, " ".join(filter(None, remarks)), chart(title, remarks, rows, layers, **size))


def _point(view: View, cast: Cast, series: int, group: int, thin: Any = None) -> Row:
    at, row, column = view.headline_cut(series, group), view.summary(series, group), view.outcome.headline.cumulative
    show = SHOW[view.words.field(column).format]
    value, low, high = (at[column + end] for end in ("", "_low", "_high"))
    tip = {"Segment": view.name(group), **({"Model": cast.names[series]} if len(cast.series) > 1 else {})}
    tip |= {
        _measure(view): f"{show(value)} ({span(low, high, show)})",
        capitalised(view.words.rows): quantity(row["rows"]),
    }
    if row.get("best_lift_at") and "cutoff" not in at:
        tip["Highest possible"], high = show(row["best_lift_at"]), min(high, row["best_lift_at"])
    return {"value": value, "low": low, "high": high, "thin": thin is not None and bool(thin[group - 1]), "tip": tip}


def _measure(view: View) -> str:
    return say(FIGURES[view.outcome.headline.name].heading)


def _value_axis(view: View) -> Spec:
    at = view.headline_cut()
    where = f"at {view.rule(view.lead, at['cutoff'])}" if "cutoff" in at else f"in {view.cut_name}"
    return number("value", f"{_measure(view)} {where}", view.words.field(view.outcome.headline.column).format)


def _segment_axis(order: list[str]) -> Spec:
    axis = AXIS | {"ticks": False, "domain": False, "grid": True, "labelLimit": 0, "labelPadding": 6}
    return {"field": "segment", "type": "nominal", "title": None, "scale": {"domain": order}, "axis": axis}


def _thin_remark(view: View, rows: list[Row]) -> str:
    if not any(row["thin"] for row in rows):
        return ""
    return say(view.vocabulary.thin_legend, least=FEW_POSITIVES, positives=view.words.positives)
