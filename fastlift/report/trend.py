"""The document of many runs over time."""

import polars as pl

from fastlift.checks.history import History
from fastlift.ranking.tally import POOLED
from fastlift.report.charts.trend import trend_figure
from fastlift.report.document import Document, Field, Room, Section, Table, Text
from fastlift.report.sentences import say, with_commas
from fastlift.report.story.trend import trend_answer
from fastlift.report.trend_view import TrendView
from fastlift.text import printable


def trend_document(history: History, room: Room, title: str | None = None) -> Document:
    view = TrendView(history)
    sections = [Section("Over time", [trend_figure(view)])] if room.choices else []
    sections.append(Section("Day by day", [_days(view, room.segments)]))
    if view.segment_names:
        sections.append(Section("By segment", [_segments(view, room.segments)]))
    days = say("$count, from $first to $last", count=f"{len(view.dates):,}", first=view.dates[0], last=view.dates[-1])
    scores = with_commas(history.record.options.score, 20)
    headline, *lead = trend_answer(view)
    return Document(
        title=printable(title or "Trend"),
        headline=headline,
        outcome=None,
        warnings=[],
        lead=list(map(Text, lead)),
        facts=[(say("Days"), days), (say("Score"), printable(scores))],
        sections=sections,
        notes=[],
        command="fastlift trend",
        segments=view.choices if room.choices and view.segment_names else {},
    )


def _days(view: TrendView, most: int) -> Table:
    days = view.pooled.sort("as_of", "series")
    note = ""
    if days.height > most:
        note = say("Showing the last $most of $count. trend.parquet has them all.", most=most, count=f"{days.height:,}")
    return _table(view, "Days", days.tail(most).with_columns(label=pl.col("as_of").cast(pl.String)), "Day", note)


def _segments(view: TrendView, most: int) -> Table:
    failures = (pl.col("outcome") == "failed").sum().over("group", "series")
    days = view.rows.filter(pl.col("group") != POOLED).with_columns(failures=failures)
    latest = days.unique(["group", "series"], keep="last")
    latest = latest.sort("failures", "group", "series", descending=[True, False, False])
    notes = [say("Each segment's latest figures.")]
    if latest.height > most:
        notes.append(say("Showing $most of $count; trend.parquet has them all.", most=most, count=f"{latest.height:,}"))
    shown = latest.head(most)
    shown = shown.with_columns(label=pl.Series(view.names).gather(shown["group"]))
    return _table(view, "Segments", shown, "Segment", " ".join(notes))


def _table(view: TrendView, name: str, rows: pl.DataFrame, label_header: str, note: str) -> Table:
    fields = {"label": Field(label_header, "text")}
    if len(view.series) > 1:
        fields["series"] = Field("Model", "text")
    if view.has_checks:
        fields["outcome"] = Field("Check", "text")
    if view.has_checks and "failures" in rows.columns:
        fields["failures"] = Field("Days failed", "whole")
    fields |= {column: view.words.field(column) for column in view.figures}
    return Table(name, list(fields.values()), rows.select(list(fields)).rows(), note)
