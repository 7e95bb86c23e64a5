"""The document of many runs over time."""

import polars as pl

from fastlift.checks.history import History
from fastlift.ranking.tally import POOLED
from fastlift.report.charts.trend import trend_figure
from fastlift.report.document import DisplayLimits, Document, Fact, Field, Section, Table, Text
from fastlift.report.sentences import say, with_commas
from fastlift.report.story.trend import trend_answer
from fastlift.report.trend_view import TrendView
from fastlift.text import printable

_MOST_NAMED_SCORES = 20


def trend_document(history: History, limits: DisplayLimits, title: str | None = None) -> Document:
    """Put together the report of a trend, within the limits of the writer that will show it."""
    view = TrendView(history)
    sections = []
    if limits.choices:
        sections.append(Section(say("Over time"), [trend_figure(view)]))
    sections.append(Section(say("Day by day"), [_day_table(view, limits.segments)]))
    if view.segment_names:
        sections.append(Section(say("By segment"), [_segment_table(view, limits.segments)]))

    headline, *lead = trend_answer(view)
    has_menu = limits.choices and view.segment_names
    return Document(
        title=printable(title or say("Trend")),
        headline=headline,
        outcome=None,
        warnings=[],
        lead=[Text(paragraph) for paragraph in lead],
        facts=_facts(view),
        sections=sections,
        notes=[],
        command="fastlift trend",
        segments=view.choices if has_menu else {},
    )


def _facts(view: TrendView) -> list[Fact]:
    days = say("$count, from $first to $last", count=f"{len(view.dates):,}", first=view.dates[0], last=view.dates[-1])
    scores = with_commas(view.history.record.options.score, _MOST_NAMED_SCORES)
    return [Fact(say("Days"), days), Fact(say("Score"), printable(scores))]


def _day_table(view: TrendView, most: int) -> Table:
    """Tabulate the pooled rows' figures on the latest days."""
    days = view.pooled.sort("as_of", "series")
    footnote = ""
    if days.height > most:
        count = f"{days.height:,}"
        footnote = say("Showing the last $most of $count. trend.parquet has them all.", most=most, count=count)
    shown = days.tail(most).with_columns(label=pl.col("as_of").cast(pl.String))
    return _table(view, say("Days"), shown, say("Day"), footnote)


def _segment_table(view: TrendView, most: int) -> Table:
    """Tabulate each segment's latest figures, with those that failed most often first."""
    failures = (pl.col("outcome") == "failed").sum().over("group", "series")
    days = view.rows.filter(pl.col("group") != POOLED).with_columns(failures=failures)
    latest = days.unique(["group", "series"], keep="last")
    latest = latest.sort("failures", "group", "series", descending=[True, False, False])

    remarks = [say("Each segment's latest figures.")]
    if latest.height > most:
        count = f"{latest.height:,}"
        remarks.append(say("Showing $most of $count; trend.parquet has them all.", most=most, count=count))
    shown = latest.head(most)
    shown = shown.with_columns(label=pl.Series(view.names).gather(shown["group"]))
    return _table(view, say("Segments"), shown, say("Segment"), " ".join(remarks))


def _table(view: TrendView, name: str, rows: pl.DataFrame, label_header: str, footnote: str) -> Table:
    """Tabulate rows of the timeline that have been given a `label` column, which comes first."""
    field_by_column = {"label": Field(label_header, "text")}
    if len(view.series_names) > 1:
        field_by_column["series"] = Field(say("Model"), "text")
    if view.has_checks:
        field_by_column["outcome"] = Field(say("Check"), "text")
    if view.has_checks and "failures" in rows.columns:
        field_by_column["failures"] = Field(say("Days failed"), "whole")
    for column in view.figures:
        field_by_column[column] = view.words.field(column)
    cells = rows.select(list(field_by_column)).rows()
    return Table(name, list(field_by_column.values()), cells, footnote)
