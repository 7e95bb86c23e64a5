"""The paragraphs that open a report: the answer to its reader's question, then what supports it."""

from fastlift.findings.best_model import best_model
from fastlift.findings.calibration_range import CalibrationRange
from fastlift.findings.capture import Capture, capture
from fastlift.findings.class_means import class_means
from fastlift.findings.class_ranking import class_rankings
from fastlift.findings.effect import Effect
from fastlift.findings.finding import Finding, Verdict
from fastlift.findings.targeting import Targeting
from fastlift.report.numbers import whole_percent
from fastlift.report.sentences import after_lead_in, say
from fastlift.report.story.campaign import NOT_RANDOMIZED, uplift_sentence
from fastlift.report.story.capture import capture_details
from fastlift.report.story.check import check_headline, other_failures, unjudged_sentences
from fastlift.report.story.class_means import class_paragraphs, class_ranking_paragraph
from fastlift.report.story.pooled import calibration_findings, ranking_findings, statement
from fastlift.report.view import MOST_SERIES, View
from fastlift.text import decimal, quoted


def answer(view: View) -> list[str]:
    """Write the paragraphs that open the report of a run or a check. The first is the headline."""
    if view.record.check:
        return _about_check(view)
    if not view.looks_randomized:
        return [say(NOT_RANDOMIZED)]
    first, *rest = _about_leading_model(view)
    if view.is_capacity and view.record.rows["without_label"]:
        rest.insert(0, _only_labelled_sentence(view))
    best = best_model(view)
    if best is None:
        return [first, *rest]
    first = say("With $model, $sentence", model=quoted(view.models[0]), sentence=after_lead_in(first))
    return [*statement(view, best), first, *rest]


def _only_labelled_sentence(view: View) -> str:
    return say(
        "These are the top of the $share of $items that have a label. "
        "Of all scored $items, select would export others.",
        share=whole_percent(view.record.labelled_share),
        items=view.words.items,
    )


def _about_check(view: View) -> list[str]:
    paragraphs = [check_headline(view), *other_failures(view), *unjudged_sentences(view)]
    if view.has_several_series:
        return paragraphs
    today = capture(view, view.lead)
    if today and today.verdict != Verdict.NOT_JUDGED:
        (sentence,) = statement(view, today)
        paragraphs.append(say("Today, $sentence", sentence=after_lead_in(sentence)))
    return paragraphs


def _about_leading_model(view: View) -> list[str]:
    about_calibration: list[str] = []
    for finding in calibration_findings(view, view.series[:MOST_SERIES]):
        is_off = finding.verdict in (Verdict.HIGHER, Verdict.LOWER)
        if is_off or not isinstance(finding, CalibrationRange):
            about_calibration += statement(view, finding)
    means = class_means(view)
    if means:
        rankings = class_rankings(view, view.models[0])
        has_figures = any(ranking.estimate.value is not None for ranking in rankings)
        about_ranking = [class_ranking_paragraph(view, rankings)] if has_figures else []
        return class_paragraphs(view, means) + about_ranking + about_calibration

    paragraphs: list[str] = []
    details: list[str] = []
    for finding in ranking_findings(view, [view.lead]):
        if isinstance(finding, Targeting) and paragraphs:  # unless it leads, it is told as a detail
            details += statement(view, finding) if finding.verdict != Verdict.NOT_JUDGED else []
            continue
        paragraphs += statement(view, finding)
        details += _details(view, finding)
    # The first detail explains the sentence before it, so nothing may come between them.
    paragraphs += [*details[:1], *about_calibration, *details[1:]]

    summary = view.summary()
    if "psi" in summary:
        psi = decimal(summary["psi"], 3)
        paragraphs.append(say("PSI, the shift of the scores from the baseline, is $psi. Above 0.25 is large.", psi=psi))
    return paragraphs


def _details(view: View, finding: Finding) -> list[str]:
    """Write the paragraphs that a finding adds in support of the answer."""
    is_judged = finding.verdict != Verdict.NOT_JUDGED
    match finding:
        case Capture():
            return list(capture_details(view, finding))
        case Effect() if is_judged:
            return [uplift_sentence(view, finding)]
    return []
