"""What changed over the days, and how their checks went."""

from collections.abc import Iterator, Sequence

from fastlift.findings.deliveries import DayFinding, RepeatedDay, Volume, repeated_days, unusual_volumes
from fastlift.findings.finding import Verdict
from fastlift.findings.timeline import Timeline
from fastlift.findings.trend import Change, CheckedDays, changes, checked_days
from fastlift.report.numbers import SHOW
from fastlift.report.sentences import say, say_counted, template, with_and
from fastlift.report.story.check import TEST_WORDS
from fastlift.report.view import MOST_SERIES
from fastlift.report.words import FIGURES, Words
from fastlift.text import quoted

_CHANGES = {
    Verdict.HIGHER: template("$figure went from $first on $first_day to $last on $last_day, a rise beyond noise."),
    Verdict.LOWER: template("$figure went from $first on $first_day to $last on $last_day, a fall beyond noise."),
    Verdict.UNCLEAR: template("$figure went from $first on $first_day to $last on $last_day, which is within noise."),
}
_ALONG_LINE = {
    Verdict.HIGHER: template(
        "$figure went from $first on $first_day to $last on $last_day. "
        "Over all $days days it rose by about $change, beyond noise."
    ),
    Verdict.LOWER: template(
        "$figure went from $first on $first_day to $last on $last_day. "
        "Over all $days days it fell by about $change, beyond noise."
    ),
    Verdict.UNCLEAR: template(
        "$figure went from $first on $first_day to $last on $last_day. Over all $days days, it has no clear trend."
    ),
}
_IN_A_STEP = {
    Verdict.HIGHER: template(
        "$figure went from $first on $first_day to $last on $last_day. "
        "From $step_day on, it is about $change higher than before, beyond noise."
    ),
    Verdict.LOWER: template(
        "$figure went from $first on $first_day to $last on $last_day. "
        "From $step_day on, it is about $change lower than before, beyond noise."
    ),
}
_MOST_NAMED_DAYS = 3  # of each kind that looks wrongly delivered
_LATEST = {
    "passed": template("The latest, of $day, passed."),
    "failed": template("The latest, of $day, failed."),
    "inconclusive": template("The latest, of $day, was inconclusive."),
}


def trend_answer(timeline: Timeline) -> list[str]:
    """Write the paragraphs that open the report of a trend. The first is the headline."""
    paragraphs: list[str] = []
    checked = checked_days(timeline)
    if checked:
        paragraphs += _about_checks(timeline, checked)
    shown = changes(timeline, most=MOST_SERIES)
    paragraphs += [change_sentence(timeline, finding) for finding in shown if finding.ends]
    paragraphs = paragraphs or [_too_few_results(timeline)]
    incomplete = sorted({day for finding in shown for day in finding.incomplete})
    if incomplete:
        days = with_and([str(day) for day in incomplete])
        paragraphs.append(say("Left out of the trend, as labels seem still to be arriving: $days.", days=days))
    return [*paragraphs, *_about_days(repeated_days(timeline)), *_about_days(unusual_volumes(timeline))]


def day_sentence(finding: DayFinding) -> str:
    """Say what looks wrong with one day's rows."""
    if isinstance(finding, RepeatedDay):
        return say(
            "$day has the same rows as $original, as if a file was delivered twice. The trend counts them once.",
            day=finding.day,
            original=finding.original,
        )
    assert isinstance(finding, Volume)
    text = template("$day has $count rows, under half of the usual $usual.")
    if finding.verdict == Verdict.HIGHER:
        text = template("$day has $count rows, over twice the usual $usual.")
    return say(text, day=finding.day, count=f"{finding.estimate.value:,.0f}", usual=f"{finding.usual:,.0f}")


def _about_days(findings: Sequence[DayFinding]) -> list[str]:
    """Write a paragraph on the latest few of some days, or none if there is no such day."""
    sentences = [day_sentence(finding) for finding in findings[-_MOST_NAMED_DAYS:]]
    earlier = len(findings) - _MOST_NAMED_DAYS
    if earlier > 0:
        sentences.append(say_counted("$count earlier day is like that.", "$count earlier days are like that.", earlier))
    return [" ".join(sentences)] if sentences else []


def change_sentence(timeline: Timeline, finding: Change) -> str:
    """Say how a series' headline figure moved from the first day to the last, and whether that is more than noise."""
    if finding.ends is None:
        return _too_few_results(timeline)
    headline = timeline.outcome.headline
    figure = say(FIGURES[headline.name].heading)
    if len(timeline.series_names) > 1:
        figure = say("$figure of $model", figure=figure, model=quoted(timeline.series_names[finding.series]))
    words = Words.of(timeline.history.record)
    show = SHOW[words.field(headline.column).format]
    first, last = finding.ends
    templates = _CHANGES if finding.days == 2 else _ALONG_LINE
    if finding.step_day:
        templates = _IN_A_STEP
    return say(
        templates[finding.verdict],
        days=f"{finding.days:,}",
        step_day=finding.step_day,
        change=show(abs(finding.estimate.value or 0)),
        figure=figure,
        first=show(first.value),
        first_day=first.day,
        last=show(last.value),
        last_day=last.day,
    )


def _too_few_results(timeline: Timeline) -> str:
    return say_counted(
        "$count result, which is too few to show a change.",
        "$count results, of which too few have a figure of their own to show a change.",
        len(timeline.dates),
    )


def _about_checks(timeline: Timeline, checked: CheckedDays) -> Iterator[str]:
    yield say(
        _headline_template(checked),
        checks=say_counted("$count check", "$count checks", checked.checks),
        failed=f"{len(checked.failed):,}",
        first_day=min(checked.failed, default=None),
        last_day=max(checked.failed, default=None),
        unsure=f"{checked.inconclusive:,}",
    )
    yield say(_LATEST[checked.latest_outcome], day=checked.latest_day)
    if checked.failed_tests:
        tests = [_with_days(say(TEST_WORDS[test].in_sentence), days) for test, days in checked.failed_tests]
        yield say("Tests that failed: $tests.", tests=with_and(tests, most=len(tests)))
    if checked.failed_groups:
        names = [_with_days(quoted(timeline.segment_names[group - 1]), days) for group, days in checked.failed_groups]
        yield say("Segments that failed: $segments.", segments=with_and(names))


def _headline_template(checked: CheckedDays) -> str:
    if not checked.failed:
        if checked.inconclusive:
            return template("None of $checks failed; $unsure could not be judged.")
        return template("None of $checks failed.")
    if len(checked.failed) == 1:
        if checked.inconclusive:
            return template("$failed of $checks failed, on $first_day; $unsure could not be judged.")
        return template("$failed of $checks failed, on $first_day.")
    if checked.inconclusive:
        return template(
            "$failed of $checks failed, first on $first_day and last on $last_day; $unsure could not be judged."
        )
    return template("$failed of $checks failed, first on $first_day and last on $last_day.")


def _with_days(name: str, days: int) -> str:
    return say_counted("$name ($count day)", "$name ($count days)", days, name=name)
