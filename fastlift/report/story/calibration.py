"""What the score predicted, against what happened."""

from fastlift.findings.calibration import Calibration
from fastlift.findings.calibration_range import CalibrationRange
from fastlift.findings.finding import Verdict
from fastlift.report.numbers import interval, significant
from fastlift.report.sentences import say, template
from fastlift.report.view import View
from fastlift.text import decimal

_OVERALL = {
    Verdict.HIGHER: template(
        "$score predicts $predicted, observed $observed: a ratio of $ratio ($interval), "
        "so it predicts too little overall."
    ),
    Verdict.LOWER: template(
        "$score predicts $predicted, observed $observed: a ratio of $ratio ($interval), "
        "so it predicts too much overall."
    ),
    Verdict.UNCLEAR: template(
        "$score predicts $predicted, observed $observed: a ratio of $ratio ($interval), within noise overall."
    ),
    Verdict.NOT_JUDGED: template("$score predicts $predicted, observed $observed: a ratio of $ratio, not judged."),
}
_IN_RANGE = {
    Verdict.HIGHER: template(
        "$score predicts too little for scores from $lowest to $highest: $predicted, where $observed was observed."
    ),
    Verdict.LOWER: template(
        "$score predicts too much for scores from $lowest to $highest: $predicted, where $observed was observed."
    ),
    Verdict.UNCLEAR: template("$score is not clearly off in any range of its scores."),
    Verdict.NOT_JUDGED: template("$score was not judged in ranges of its scores."),
}


def calibration_sentence(view: View, calibration: Calibration) -> str:
    """Set a series' predicted rate against the observed one, and say whether the gap is more than noise."""
    return say(
        _OVERALL[calibration.verdict],
        score=view.subject(calibration.series),
        predicted=view.words.fine_rate(calibration.predicted_rate),
        observed=view.words.fine_rate(calibration.observed_rate),
        ratio=decimal(calibration.estimate.value),
        interval=interval(calibration.estimate),
    )


def range_sentence(view: View, finding: CalibrationRange) -> str:
    """Give the scores for which a series' predictions are off, or say that there are none."""
    text = _IN_RANGE[finding.verdict]
    if finding.scores is None:
        return say(text, score=view.subject(finding.series))
    return say(
        text,
        score=view.subject(finding.series),
        lowest=significant(finding.scores.lowest_score),
        highest=significant(finding.scores.highest_score),
        predicted=view.words.fine_rate(finding.scores.predicted_rate),
        observed=view.words.fine_rate(finding.scores.observed_rate),
    )
