"""Which segments really differ from the others."""

from collections.abc import Callable, Iterator

from fastlift.arrays import Array
from fastlift.findings.calibration import segment_calibration
from fastlift.findings.finding import Verdict
from fastlift.findings.segment_ranking import segment_ranking
from fastlift.findings.segment_rate import capped_segments, segment_rate
from fastlift.findings.standing_out import SegmentFindings
from fastlift.report.sentences import say, say_counted, template, with_and
from fastlift.report.view import MOST_SERIES, View
from fastlift.report.words import FIGURES
from fastlift.tables.columns import COLUMNS
from fastlift.text import decimal, quoted

MOST_NAMED = 5  # segments, in one sentence

_OF_AUC = {
    Verdict.LOWER: template(
        "$score ranks less well in $segments than in the other segments, beyond noise. In brackets: $figure."
    ),
    Verdict.HIGHER: template(
        "$score ranks better in $segments than in the other segments, beyond noise. In brackets: $figure."
    ),
}
_OF_RATE = {
    Verdict.LOWER: template("The rate of $positives is lower in $segments than elsewhere, beyond noise."),
    Verdict.HIGHER: template("The rate of $positives is higher in $segments than elsewhere, beyond noise."),
}
_OF_ANY_FIGURE = {
    Verdict.LOWER: template(
        "$score has a lower $figure in $segments than in the other segments, beyond noise. In brackets: $figure."
    ),
    Verdict.HIGHER: template(
        "$score has a higher $figure in $segments than in the other segments, beyond noise. In brackets: $figure."
    ),
}
_OF_CALIBRATION = {
    Verdict.LOWER: template("$score predicts too much in $segments, beyond noise. In brackets: $figure."),
    Verdict.HIGHER: template("$score predicts too little in $segments, beyond noise. In brackets: $figure."),
}
_BY_FIGURE = {"auc": _OF_AUC, "binned_auc": _OF_AUC, "base_rate": _OF_RATE, "actual_to_expected": _OF_CALIBRATION}

# By the kind of finding, and its verdict.
_NO_OUTLIER = {
    "segment_ranking": {
        Verdict.UNCLEAR: template("This segment is not clearly ranked better or worse than the others."),
        Verdict.NOT_JUDGED: template("The ranking in this segment was not compared with the others."),
    },
    "calibration": {
        Verdict.UNCLEAR: template("The predictions for this segment are not clearly too high or too low."),
        Verdict.NOT_JUDGED: template("The predictions for this segment were not judged."),
    },
    "segment_rate": {
        Verdict.UNCLEAR: template("This segment's rate is not clearly above or below the others'."),
        Verdict.NOT_JUDGED: template("This segment's rate was not compared with the others'."),
    },
}


def segment_paragraphs(view: View) -> Iterator[str]:
    """Say which segments stand out by their ranking, predictions or rate, and how a high rate caps their lift."""
    for series_index in view.series[:MOST_SERIES]:
        ranking = segment_ranking(view, series_index)
        if ranking:
            yield from _ranking_sentences(view, ranking)
        calibration = segment_calibration(view, series_index)
        if calibration:
            yield from _outlier_sentences(view, calibration)
    rates = segment_rate(view)
    if rates:
        yield from _outlier_sentences(view, rates)
    capped_count = capped_segments(view)
    if capped_count is not None:
        yield " ".join(_cap_sentences(view, capped_count))


def outlier_sentence(view: View, findings: SegmentFindings, verdict: Verdict, segments: Array) -> str:
    """Say that some segments lie above the others, or below them.

    `segments` is a flat array of their numbers, which start at 0. The first few are named, and the rest counted.
    """
    assert findings.figure
    show = _formatter(view, findings.figure)
    names = []
    for segment in segments[:MOST_NAMED].tolist():
        name = quoted(view.name(group=segment + 1))
        names.append(say("$name ($value)", name=name, value=show(float(findings.estimate[segment]))))
    templates = _BY_FIGURE.get(findings.figure, _OF_ANY_FIGURE)
    return say(
        templates[verdict],
        score=view.subject(findings.series),
        segments=with_and(names, MOST_NAMED, total=len(segments)),
        figure=say(FIGURES[findings.figure].in_sentence),
        positives=view.words.positives,
    )


def no_outlier_sentence(findings: SegmentFindings, verdict: Verdict) -> str:
    """Say of one segment that it does not stand out, or was not judged.

    This is for its row of `Result.findings`. A report passes over such segments.
    """
    return say(_NO_OUTLIER[findings.kind][verdict])


def _outlier_sentences(view: View, findings: SegmentFindings) -> list[str]:
    sentences = []
    for verdict in (Verdict.LOWER, Verdict.HIGHER):
        segments = findings.standing.segments_with(verdict)
        if len(segments):
            sentences.append(outlier_sentence(view, findings, verdict, segments))
    return sentences


def _ranking_sentences(view: View, ranking: SegmentFindings) -> list[str]:
    sentences = _outlier_sentences(view, ranking)
    if sentences:
        return sentences
    # That no segment stands out is said once, of the leading series, and only if there was a figure to compare.
    if ranking.figure is None or ranking.series != view.lead:
        return []
    judged_count = int(ranking.standing.is_judged.sum())
    if not judged_count:
        return [say("Too few segments can be judged to compare the ranking between them.")]
    if view.has_several_series:
        return []
    sentence = say(
        "Of the $count segments large enough to judge, none is clearly ranked better or worse than the others.",
        count=f"{judged_count:,}",
    )
    return [sentence]


def _cap_sentences(view: View, capped_count: int) -> Iterator[str]:
    positives = view.words.positives
    yield say(
        "Lift cannot pass 1 divided by the rate, so a lower lift may only mean more $positives.", positives=positives
    )
    if capped_count:
        yield say_counted(
            "In $count segment, $cut is all $positives, so no model could do better.",
            "In $count segments, $cut is all $positives, so no model could do better.",
            capped_count,
            cut=view.cut_name,
            positives=positives,
        )


def _formatter(view: View, figure: str) -> Callable[[float], str]:
    is_rate = figure in COLUMNS and COLUMNS[figure].format == "rate"
    return view.words.rate if is_rate else decimal
