"""What the score predicted, against what happened."""

from fastlift.findings.calibration import Calibration
from fastlift.findings.finding import Verdict
from fastlift.report.numbers import interval
from fastlift.report.sentences import say, template
from fastlift.report.view import View
from fastlift.text import decimal


def calibration_sentence(view: View, calibration: Calibration) -> str:
    """Set a series' predicted rate against the observed one, and say whether the gap is more than noise."""
    return say(
        _template(calibration),
        score=view.subject(calibration.series),
        predicted=view.words.fine_rate(calibration.predicted_rate),
        observed=view.words.fine_rate(calibration.observed_rate),
        ratio=decimal(calibration.estimate.value),
        interval=interval(calibration.estimate),
    )


def _template(calibration: Calibration) -> str:
    if calibration.verdict == Verdict.HIGHER:
        return template(
            "$score predicts $predicted, observed $observed: a ratio of $ratio ($interval), "
            "so it predicts too little overall."
        )
    if calibration.verdict == Verdict.LOWER:
        return template(
            "$score predicts $predicted, observed $observed: a ratio of $ratio ($interval), "
            "so it predicts too much overall."
        )
    if calibration.bins_differ:
        return template(
            "$score predicts $predicted, observed $observed: a ratio of $ratio ($interval), "
            "within noise overall, but not bin by bin."
        )
    return template(
        "$score predicts $predicted, observed $observed: a ratio of $ratio ($interval), within noise overall."
    )
