"""`--target`: each row has a number, such as its claims or its cost."""

from fastlift.factors import Factor
from fastlift.options import Options
from fastlift.outcomes.outcome import LIFT, Outcome, Response, Sides


def target(options: Options) -> Outcome:
    """Describe a numeric target, whose large values a good score ranks first. Gain is a share of its total."""
    return Outcome(
        name="target",
        description="a target",
        response=Response("target", options.target, is_yes_or_no=False),
        inputs=(Factor("target", allows_negative=True),),
        sides=Sides("target", options.target, noun="kind of value", names=("zero", "other than zero")),
        measures=frozenset({"gains", "predicted_total", "status", "lorenz_gini", "profit", "strategy"}),
        captured="total",
        headline=LIFT,
        areas=("lorenz_gini",),
        has_normalised_gini=True,
        findings=frozenset({"capture", "profit", "bin_order", "segment_ranking"}),
    )
