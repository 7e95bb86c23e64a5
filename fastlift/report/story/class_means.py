"""The leading model's classes, their two means, and which of them it ranks best and worst."""

from fastlift.findings.class_means import ClassMeans
from fastlift.findings.class_ranking import ClassRanking
from fastlift.findings.finding import Verdict
from fastlift.report.numbers import times, whole_percent
from fastlift.report.sentences import say, template
from fastlift.report.view import View
from fastlift.report.words import FIGURES
from fastlift.text import decimal, quoted

_MOST_NAMED = 4  # with more classes that stand out, a report names only the two furthest apart
_CLASS_RANKINGS = {
    Verdict.HIGHER: template("$name is ranked better than the other classes, beyond noise."),
    Verdict.LOWER: template("$name is ranked less well than the other classes, beyond noise."),
    Verdict.UNCLEAR: template("$name is not clearly ranked better or worse than the other classes."),
    Verdict.NOT_JUDGED: template("$name was not compared with the other classes."),
}


def class_paragraphs(view: View, means: ClassMeans) -> list[str]:
    """Write the mean gain and lift over the classes, the range of their lifts, and the mean Gini if there is one."""
    headline = say(
        "On average over $count classes, $cut by a class's own score holds $gain of that class, $lift random.",
        count=means.classes,
        cut=view.name_of_cut_at(means.depth),
        gain=whole_percent(means.gain.macro),
        lift=times(means.lift.macro),
    )
    lifts = say(
        "That multiple, the lift, runs from $lowest for $lowest_class to $highest for $highest_class; a rarer class "
        "can reach a higher one. Its plain (macro) mean is $macro, and weighted by each class's prevalence it is "
        "$weighted.",
        lowest=decimal(means.lowest.lift),
        lowest_class=quoted(means.lowest.name),
        highest=decimal(means.highest.lift),
        highest_class=quoted(means.highest.name),
        macro=decimal(means.lift.macro),
        weighted=decimal(means.lift.weighted),
    )
    if means.gini is None:
        return [headline, lifts]
    gini = say(
        "Gini has a macro mean of $macro, and a prevalence-weighted one of $weighted.",
        macro=decimal(means.gini.macro, 3),
        weighted=decimal(means.gini.weighted, 3),
    )
    return [headline, lifts, gini]


def class_ranking_paragraph(view: View, rankings: list[ClassRanking]) -> str:
    """Give the best class and the worst, by a figure that rarity does not cap, and then those that stand out."""
    known = sorted(
        (each for each in rankings if each.estimate.value is not None), key=lambda each: each.estimate.value or 0
    )
    sentences = [
        say(
            "By $figure, which a class's rarity does not cap, the ranking runs from $lowest for $lowest_class "
            "to $highest for $highest_class.",
            figure=say(FIGURES[known[0].figure].in_sentence),
            lowest=decimal(known[0].estimate.value, 3),
            lowest_class=_class_name(view, known[0]),
            highest=decimal(known[-1].estimate.value, 3),
            highest_class=_class_name(view, known[-1]),
        )
    ]
    outliers = [each for each in reversed(known) if each.verdict in (Verdict.HIGHER, Verdict.LOWER)]
    if len(outliers) > _MOST_NAMED:
        outliers = [outliers[0], outliers[-1]]
    sentences += [class_ranking_sentence(view, outlier) for outlier in outliers]
    if not outliers:
        sentences.append(say("No class is clearly ranked better or worse than the others."))
    return " ".join(sentences)


def class_ranking_sentence(view: View, ranking: ClassRanking) -> str:
    """Say whether one class is ranked better or worse than its model's others."""
    return say(_CLASS_RANKINGS[ranking.verdict], name=_class_name(view, ranking))


def _class_name(view: View, ranking: ClassRanking) -> str:
    return quoted(view.record.series[ranking.series].class_name)
