"""Which segments really differ from the others."""

from collections.abc import Callable, Iterator

from fastlift.arrays import Array
from fastlift.findings import segment_rate as rates
from fastlift.findings.finding import Verdict
from fastlift.findings.segment_ranking import segment_ranking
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
_BY_FIGURE = {"auc": _OF_AUC, "binned_auc": _OF_AUC, "base_rate": _OF_RATE}

# For a row of `Result.findings`. A report passes over such segments.
NO_SIDE = {
    ("segment_ranking", Verdict.UNCLEAR): template(
        "This segment is not clearly ranked better or worse than the others."
    ),
    ("segment_ranking", Verdict.NOT_JUDGED): template("The ranking in this segment was not compared with the others."),
    ("segment_rate", Verdict.UNCLEAR): template("This segment's rate is not clearly above or below the others'."),
    ("segment_rate", Verdict.NOT_JUDGED): template("This segment's rate was not compared with the others'."),
}


def segment_paragraphs(view: View) -> Iterator[str]:
    for series in view.series[:MOST_SERIES]:
        if ranking := segment_ranking(view, series):
            yield from _outliers(view, ranking) or _of_no_outlier(view, ranking)
    if rate := rates.segment_rate(view):
        yield from _outliers(view, rate)
    if (capped := rates.capped_segments(view)) is not None:
        yield " ".join(_cap(view, capped))


def outlier_sentence(view: View, findings: SegmentFindings, verdict: Verdict, segments: Array) -> str:
    """That some segments lie on one side of the others."""
    assert findings.figure
    show = _formatter(view, findings.figure)
    names = [
        say("$name ($value)", name=quoted(view.name(segment + 1)), value=show(float(findings.estimate[segment])))
        for segment in segments[:MOST_NAMED].tolist()
    ]
    return say(
        _BY_FIGURE.get(findings.figure, _OF_ANY_FIGURE)[verdict],
        score=view.subject(findings.series),
        segments=with_and(names, MOST_NAMED, total=len(segments)),
        figure=say(FIGURES[findings.figure].in_sentence),
        positives=view.words.positives,
    )


def _outliers(view: View, findings: SegmentFindings) -> list[str]:
    sides = {verdict: findings.standing.segments_with(verdict) for verdict in (Verdict.LOWER, Verdict.HIGHER)}
    return [outlier_sentence(view, findings, verdict, segments) for verdict, segments in sides.items() if len(segments)]


def _of_no_outlier(view: View, ranking: SegmentFindings) -> Iterator[str]:
    """Said once, of the leading series, if there was a figure to compare."""
    if ranking.figure is None or ranking.series != view.lead:
        return
    judged = int(ranking.standing.is_judged.sum())
    if not judged:
        yield say("Too few segments are large enough to compare the ranking between them.")
    elif len(view.series) == 1:
        yield say(
            "Of the $count segments large enough to judge, none is clearly ranked better or worse than the others.",
            count=f"{judged:,}",
        )


def _cap(view: View, capped: int) -> Iterator[str]:
    positives = view.words.positives
    yield say(
        "Lift cannot pass 1 divided by the rate, so a lower lift may only mean more $positives.", positives=positives
    )
    if capped:
        yield say_counted(
            "In $count segment, $cut is all $positives, so no model could do better.",
            "In $count segments, $cut is all $positives, so no model could do better.",
            capped,
            cut=view.cut_name,
            positives=positives,
        )


def _formatter(view: View, figure: str) -> Callable[[float], str]:
    is_rate = figure in COLUMNS and COLUMNS[figure].format == "rate"
    return view.words.rate if is_rate else decimal
