"""`--treatment`: what a randomized campaign did to a label or a target."""

from dataclasses import replace

from fastlift.factors import Factor
from fastlift.options import Options
from fastlift.outcomes.outcome import ClassColumn, Headline, Outcome, Sides

UPLIFT = Headline("uplift", no_effect=0)


def campaign(options: Options, observed: Outcome) -> Outcome:
    """Describe a campaign, in which the `observed` label or target is compared between the two arms."""
    arm = ClassColumn(
        "treatment",
        options.treatment,
        flag="--treated",
        given=options.treated,
        meaning="treated arm",
        others_flag="--control",
        others_given=options.control,
    )
    return replace(
        observed,
        name="campaign",
        description="uplift",
        class_columns=(*observed.class_columns, arm),
        inputs=(*observed.inputs, Factor("propensity", is_chance=True)),
        sides=Sides("treatment", options.treatment, noun="arm", names=("control", "treated")),
        measures=frozenset({"uplift", "campaign_status", "qini", "campaign_profit"}),
        captured=None,
        headline=UPLIFT,
        areas=("qini",),
        has_normalised_gini=False,
        findings=frozenset({"effect", "targeting", "profit", "segment_ranking"}),
        judges_only_ok_groups=True,
        can_be_checked=False,
    )
