"""A label: each row is a positive or a negative."""

from fastlift.options import Options
from fastlift.outcomes.outcome import LIFT, ClassColumn, Outcome, Response, Sides


def label(options: Options) -> Outcome:
    """Describe a label, whose positives a good score ranks first. This is the default outcome."""
    column = ClassColumn("label", options.label, flag="--positive", given=options.positive, meaning="event")
    measures = {"gains", "ks", "status", "auc", "profit", "strategy", "probabilities"}
    if options.exposure:  # the gains curve is then drawn against exposure, which AUC does not describe
        measures.add("lorenz_gini")
    return Outcome(
        name="label",
        description="a label",
        response=Response("label", options.label, is_yes_or_no=True),
        class_columns=(column,),
        sides=Sides("label", options.label, noun="class", names=("negative", "positive")),
        measures=frozenset(measures),
        captured="positives",
        headline=LIFT,
        areas=("lorenz_gini", "auc"),
        findings=frozenset({"capture", "profit", "bin_order", "segment_ranking", "segment_rate"}),
    )
