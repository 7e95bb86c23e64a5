"""`Result.findings` and `Trend.findings`: a row per verdict, with its sentences."""

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.findings.best_model import best_model
from fastlift.findings.bin_order import bin_order
from fastlift.findings.calibration import segment_calibration
from fastlift.findings.class_ranking import class_rankings
from fastlift.findings.deliveries import repeated_days, unusual_volumes
from fastlift.findings.finding import Finding, Verdict
from fastlift.findings.segment_ranking import segment_ranking
from fastlift.findings.segment_rate import segment_rate
from fastlift.findings.standing_out import SegmentFindings
from fastlift.findings.timeline import Timeline
from fastlift.findings.trend import changes
from fastlift.observations import ScoreName
from fastlift.report.document import DisplayLimits
from fastlift.report.story.pooled import calibration_findings, ranking_findings, statement
from fastlift.report.story.segments import MOST_NAMED, no_outlier_sentence, outlier_sentence
from fastlift.report.story.trend import change_sentence, day_sentence
from fastlift.report.view import View
from fastlift.tables.run import Run

SCHEMA = pl.Schema(
    {
        "kind": pl.String(),
        "model": pl.String(),
        "class": pl.String(),
        "segment": pl.String(),
        "verdict": pl.String(),
        "estimate": pl.Float64(),
        "low": pl.Float64(),
        "high": pl.Float64(),
        "text": pl.String(),
    }
)


def findings_of_run(run: Run) -> pl.DataFrame:
    """Tabulate the findings on a run's pooled rows, and then those on its segments."""
    view = View(run, DisplayLimits(bins=0, segments=0))  # these limit only a report's tables and charts
    if not view.has_outcomes:
        return pl.DataFrame(schema=SCHEMA)

    pooled_rows = []
    for finding in _pooled_findings(view):
        score = run.record.series[finding.series].full_name
        pooled_rows.append(_row(finding, score, " ".join(statement(view, finding))))

    segment_names = pl.Series([run.segment_name(keys) for keys in run.segments.rows()], dtype=pl.String)
    segment_frames = [_segment_frame(view, findings, segment_names) for findings in _segment_findings(view)]
    return pl.concat([pl.DataFrame(pooled_rows, schema=SCHEMA), *segment_frames])


def findings_of_trend(timeline: Timeline) -> pl.DataFrame:
    """Tabulate, for each series, whether its headline figure moved over the days. Then any days that look wrong."""
    rows = []
    for finding in changes(timeline):
        rows.append(_row(finding, timeline.score_name(finding.series), change_sentence(timeline, finding)))
    for of_day in (*repeated_days(timeline), *unusual_volumes(timeline)):
        verdict = {"kind": of_day.kind, "verdict": of_day.verdict.value, "estimate": of_day.estimate.value}
        rows.append(dict.fromkeys(SCHEMA) | verdict | {"text": day_sentence(of_day)})
    return pl.DataFrame(rows, schema=SCHEMA)


def _pooled_findings(view: View) -> list[Finding]:
    findings = [
        best_model(view),
        *ranking_findings(view, view.series),
        *(ranking for model in view.models for ranking in class_rankings(view, model)),
        *calibration_findings(view, view.series),
        *(bin_order(view.run, series_index) for series_index in view.series),
    ]
    return [finding for finding in findings if finding]


def _segment_findings(view: View) -> list[SegmentFindings]:
    rankings = [segment_ranking(view, series_index) for series_index in view.series]
    calibrations = [segment_calibration(view, series_index) for series_index in view.series]
    return [findings for findings in (*rankings, segment_rate(view), *calibrations) if findings]


def _row(finding: Finding, score: ScoreName, text: str) -> dict[str, object]:
    return {
        "kind": finding.kind,
        "model": score.model,
        "class": None if finding.is_of_every_class else score.class_name,
        "segment": None,
        "verdict": finding.verdict.value,
        "estimate": finding.estimate.value,
        "low": finding.estimate.low,
        "high": finding.estimate.high,
        "text": text,
    }


def _segment_frame(view: View, findings: SegmentFindings, segment_names: pl.Series) -> pl.DataFrame:
    """Tabulate one kind of verdict on one series, with a row per segment."""
    verdicts = np.empty(view.segment_count, dtype=object)
    texts = np.empty(view.segment_count, dtype=object)
    for verdict in Verdict:
        segments = findings.standing.segments_with(verdict)
        if len(segments):
            verdicts[segments] = verdict.value
            texts[segments] = _segment_texts(view, findings, verdict, segments)
    series = view.record.series[findings.series]
    columns = {
        "kind": findings.kind,
        "model": series.name,
        "class": series.class_name,
        "segment": segment_names,
        "verdict": verdicts.tolist(),
        "estimate": findings.estimate,
        "low": findings.low,
        "high": findings.high,
        "text": texts.tolist(),
    }
    return pl.DataFrame(columns, schema=SCHEMA, nan_to_null=True)


def _segment_texts(view: View, findings: SegmentFindings, verdict: Verdict, segments: Array) -> Array:
    """Return a sentence for each of the segments that have one verdict, in their order."""
    texts = np.empty(len(segments), dtype=object)
    if verdict in (Verdict.UNCLEAR, Verdict.NOT_JUDGED):
        texts[:] = no_outlier_sentence(findings, verdict)
        return texts
    # The report's sentence names the first few and only counts the rest, so those each get one of their own.
    texts[:MOST_NAMED] = outlier_sentence(view, findings, verdict, segments)
    for position in range(MOST_NAMED, len(segments)):
        texts[position] = outlier_sentence(view, findings, verdict, segments[position : position + 1])
    return texts
