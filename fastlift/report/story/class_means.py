"""The leading model's classes, and their two means."""

from fastlift.findings.class_means import ClassMeans
from fastlift.report.numbers import depth, times, whole_percent
from fastlift.report.sentences import say
from fastlift.text import decimal, quoted


def class_paragraphs(means: ClassMeans) -> list[str]:
    """Write the mean gain and lift over the classes, the range of their lifts, and the mean Gini if there is one."""
    headline = say(
        "On average over $count classes, the top $depth by a class's own score holds $gain of that class, "
        "$lift random.",
        count=means.classes,
        depth=depth(means.depth),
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
