"""The paragraphs that open a report: the answer to its reader's question, then what supports it."""

from fastlift.findings.best_model import best_model
from fastlift.findings.calibration import calibration
from fastlift.findings.capture import capture
from fastlift.findings.class_means import class_means
from fastlift.findings.effect import effect
from fastlift.findings.finding import Verdict
from fastlift.findings.profit import profit
from fastlift.findings.targeting import targeting
from fastlift.report.sentences import after_lead_in, say
from fastlift.report.story.best_model import best_model_sentences
from fastlift.report.story.calibration import calibration_sentence
from fastlift.report.story.campaign import NOT_RANDOMIZED, effect_sentence, targeting_sentence, uplift_sentence
from fastlift.report.story.capture import capture_details, capture_sentence
from fastlift.report.story.check import check_headline, other_failures, unjudged_sentences
from fastlift.report.story.class_means import class_paragraphs
from fastlift.report.story.profit import profit_paragraphs
from fastlift.report.view import MOST_SERIES, View
from fastlift.text import decimal, quoted


def answer(view: View) -> list[str]:
    """The first paragraph is the headline."""
    if view.record.check:
        return _of_check(view)
    if not view.looks_randomized:
        return [say(NOT_RANDOMIZED)]
    first, *rest = _of_leading_model(view)
    if best := best_model(view):
        first = say("With $model, $sentence", model=quoted(view.models[0]), sentence=after_lead_in(first))
        return [*best_model_sentences(view, best), first, *rest]
    return [first, *rest]


def _of_check(view: View) -> list[str]:
    paragraphs = [check_headline(view), *other_failures(view), *unjudged_sentences(view)]
    today = capture(view, view.lead) if len(view.series) == 1 else None
    if today and today.verdict != Verdict.NOT_JUDGED:
        paragraphs.append(say("Today, $sentence", sentence=after_lead_in(capture_sentence(view, today))))
    return paragraphs


def _of_leading_model(view: View) -> list[str]:
    calibrations = (calibration(view, series) for series in view.series[:MOST_SERIES])
    of_calibration = [calibration_sentence(view, finding) for finding in calibrations if finding]
    if means := class_means(view):
        return [*class_paragraphs(means), *of_calibration]

    paragraphs: list[str] = []
    details: list[str] = []
    if earned := profit(view):
        paragraphs += profit_paragraphs(view, earned)
    if captured := capture(view, view.lead):
        paragraphs.append(capture_sentence(view, captured))
        details += capture_details(view, captured)
    if caused := effect(view):
        paragraphs.append(effect_sentence(view, caused))
        if caused.verdict != Verdict.NOT_JUDGED:
            details.append(uplift_sentence(view, caused))
    if (targeted := targeting(view)) and targeted.verdict != Verdict.NOT_JUDGED:
        details.append(targeting_sentence(view, targeted))
    # The first detail explains the sentence before it, so nothing may come between them.
    paragraphs += [*details[:1], *of_calibration, *details[1:]]
    if "psi" in (summary := view.summary()):
        psi = decimal(summary["psi"], 3)
        paragraphs.append(say("PSI, the shift of the scores from the baseline, is $psi. Above 0.25 is large.", psi=psi))
    return paragraphs
