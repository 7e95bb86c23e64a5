"""`--classes`: a label whose classes are each ranked against the rest, by a score of their own."""

from dataclasses import replace

from fastlift.options import Options
from fastlift.outcomes.label import label
from fastlift.outcomes.outcome import ClassColumn, Outcome


def classes(options: Options) -> Outcome:
    """Describe a label of several classes. Each class in turn is measured as the positives of a plain label are."""
    column = ClassColumn(
        "label", options.label, flag="--classes", given=options.classes, meaning="event", ranks_each=True
    )
    return replace(
        label(options),
        name="classes",
        class_columns=(column,),
        classes=options.classes,
        findings=frozenset({"capture", "class_means", "class_ranking", "bin_order", "segment_ranking"}),
    )
