"""The findings on the pooled rows that both a report's opening and `Result.findings` tell, and the words for each."""

from collections.abc import Sequence

from fastlift.findings.best_model import BestModel
from fastlift.findings.bin_order import BinOrder
from fastlift.findings.calibration import Calibration, calibration
from fastlift.findings.calibration_range import CalibrationRange, calibration_ranges
from fastlift.findings.capture import Capture, capture
from fastlift.findings.class_ranking import ClassRanking
from fastlift.findings.effect import Effect, effect
from fastlift.findings.finding import Finding, Verdict
from fastlift.findings.profit import Profit, profit
from fastlift.findings.targeting import Targeting, targeting
from fastlift.report.sentences import say
from fastlift.report.story.best_model import best_model_sentences
from fastlift.report.story.bin_order import bin_order_sentence
from fastlift.report.story.calibration import calibration_sentence, range_sentence
from fastlift.report.story.campaign import NOT_RANDOMIZED, effect_sentence, targeting_paragraphs
from fastlift.report.story.capture import capture_sentence
from fastlift.report.story.class_means import class_ranking_sentence
from fastlift.report.story.profit import profit_paragraphs
from fastlift.report.view import View


def ranking_findings(view: View, series_indexes: Sequence[int]) -> list[Finding]:
    """Find what a ranking earns, captures or causes, in the order in which it is told.

    What is captured is found for each of `series_indexes`, and the rest for the leading model.
    """
    captures = [capture(view, series_index) for series_index in series_indexes]
    # A campaign leads with the cut that was typed, or else with the best one.
    of_ranking = targeting(view)
    has_no_best_cut = of_ranking is not None and of_ranking.verdict == Verdict.NOT_JUDGED
    of_campaign: list[Finding | None] = [of_ranking, effect(view)]
    if view.options.is_cut_typed or has_no_best_cut:
        of_campaign.reverse()
    return [finding for finding in (profit(view), *captures, *of_campaign) if finding]


def calibration_findings(view: View, series_indexes: Sequence[int]) -> list[Finding]:
    """Find how well each of some series is calibrated. There are no such findings without `--calibration`."""
    findings: list[Finding | None] = []
    for series_index in series_indexes:
        findings += [calibration(view, series_index), *calibration_ranges(view, series_index)]
    return [finding for finding in findings if finding]


def statement(view: View, finding: Finding) -> list[str]:
    """Word any finding on the pooled rows, as paragraphs. The first holds its verdict."""
    if not view.looks_randomized:
        return [say(NOT_RANDOMIZED)]
    match finding:
        case BestModel():
            return list(best_model_sentences(view, finding))
        case Profit():
            return profit_paragraphs(view, finding)
        case Capture():
            return [capture_sentence(view, finding)]
        case Effect():
            return [effect_sentence(view, finding)]
        case Targeting():
            return targeting_paragraphs(view, finding)
        case Calibration():
            return [calibration_sentence(view, finding)]
        case CalibrationRange():
            return [range_sentence(view, finding)]
        case ClassRanking():
            return [class_ranking_sentence(view, finding)]
        case BinOrder():
            return [bin_order_sentence(view, finding)]
    raise LookupError(f"{type(finding).__name__} has no words")
