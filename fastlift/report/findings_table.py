"""`Result.findings` and `Trend.findings`: a row per verdict, with its sentences."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from fastlift.findings.best_model import best_model
from fastlift.findings.bin_order import BinOrder, bin_order
from fastlift.findings.calibration import calibration
from fastlift.findings.capture import capture
from fastlift.findings.effect import effect
from fastlift.findings.finding import Finding, Verdict
from fastlift.findings.profit import profit
from fastlift.findings.segment_ranking import segment_ranking
from fastlift.findings.segment_rate import segment_rate
from fastlift.findings.standing_out import SegmentFindings
from fastlift.findings.targeting import targeting
from fastlift.findings.timeline import Timeline
from fastlift.findings.trend import change
from fastlift.observations import ScoreName
from fastlift.report.document import Room
from fastlift.report.notes import note_on
from fastlift.report.sentences import say
from fastlift.report.story import segments as segment_words
from fastlift.report.story.best_model import best_model_sentences
from fastlift.report.story.calibration import calibration_sentence
from fastlift.report.story.campaign import NOT_RANDOMIZED, effect_sentence, targeting_sentence
from fastlift.report.story.capture import capture_sentence
from fastlift.report.story.profit import profit_paragraphs
from fastlift.report.story.trend import change_sentence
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
    """The pooled rows' findings, then the segments'."""
    view = View(run, Room(bins=0, segments=0))  # the room limits only tables and charts
    if not view.has_outcomes:
        return pl.DataFrame(schema=SCHEMA)
    rows = [_row(finding, view.record.series[finding.series].full_name, text) for finding, text in _pooled(view)]
    frames = [pl.DataFrame(rows, schema=SCHEMA, orient="row")]
    names = pl.Series([view.run.segment_name(keys) for keys in view.run.segments.rows()], dtype=pl.String)
    of_segments = [*(segment_ranking(view, series) for series in view.series), segment_rate(view)]
    frames += [_segment_rows(view, findings, names) for findings in of_segments if findings]
    return pl.concat(frames)


def findings_of_trend(timeline: Timeline) -> pl.DataFrame:
    changes = [change(timeline, series) for series in range(len(timeline.series))]
    rows = [_row(moved, timeline.score_name(moved.series), change_sentence(timeline, moved)) for moved in changes]
    return pl.DataFrame(rows, schema=SCHEMA, orient="row")


def _row(finding: Finding, score: ScoreName, text: str) -> tuple[object, ...]:
    class_name = None if finding.is_of_every_class else score.class_name
    return finding.kind, score.model, class_name, None, finding.verdict.value, *finding.estimate, text


def _pooled(view: View) -> Iterator[tuple[Finding, str]]:
    if not view.looks_randomized:
        withheld = (best_model(view), profit(view), effect(view), targeting(view))
        yield from ((finding, say(NOT_RANDOMIZED)) for finding in withheld if finding)
        return
    if best := best_model(view):
        yield best, " ".join(best_model_sentences(view, best))
    if earned := profit(view):
        yield earned, " ".join(profit_paragraphs(view, earned))
    for series in view.series:
        if captured := capture(view, series):
            yield captured, capture_sentence(view, captured)
    if caused := effect(view):
        yield caused, effect_sentence(view, caused)
    if targeted := targeting(view):
        yield targeted, targeting_sentence(view, targeted)
    for series in view.series:
        if calibrated := calibration(view, series):
            yield calibrated, calibration_sentence(view, calibrated)
    for series in view.series:
        if order := bin_order(view.run, series):
            yield order, _bin_order_sentence(view, order)


def _bin_order_sentence(view: View, order: BinOrder) -> str:
    if order.out_of_order:
        return note_on(order.out_of_order, view.vocabulary).plain(view.options.names)
    if order.verdict == Verdict.UNCLEAR:
        return say("No bin has a clearly higher rate than an earlier one.")
    return say("The order of the bins was not judged.")


def _segment_rows(view: View, findings: SegmentFindings, names: pl.Series) -> pl.DataFrame:
    verdicts = np.empty(view.segment_count, dtype=object)
    texts = np.empty(view.segment_count, dtype=object)
    for verdict in Verdict:
        segments = findings.standing.segments_with(verdict)
        verdicts[segments] = verdict.value
        if of_no_side := segment_words.NO_SIDE.get((findings.kind, verdict)):
            texts[segments] = say(of_no_side)
        elif len(segments):
            texts[segments] = segment_words.outlier_sentence(view, findings, verdict, segments)
            for segment in segments[segment_words.MOST_NAMED :]:  # which that sentence only counts
                texts[segment] = segment_words.outlier_sentence(view, findings, verdict, np.array([segment]))
    series = view.record.series[findings.series]
    columns = {
        "kind": findings.kind,
        "model": series.name,
        "class": series.class_name,
        "segment": names,
        "verdict": verdicts.tolist(),
        "estimate": findings.estimate,
        "low": findings.low,
        "high": findings.high,
        "text": texts.tolist(),
    }
    return pl.DataFrame(columns, schema=SCHEMA, nan_to_null=True)
