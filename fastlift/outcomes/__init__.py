"""What a ranking is judged against. The kind is settled here, once, and each kind's module states its facts."""

from fastlift.options import Options
from fastlift.outcomes.campaign import campaign
from fastlift.outcomes.classes import classes
from fastlift.outcomes.label import label
from fastlift.outcomes.outcome import ClassColumn, Outcome
from fastlift.outcomes.target import target

__all__ = ["OUTCOME_ROLES", "ClassColumn", "Outcome", "outcome_of"]

OUTCOME_ROLES = ("label", "target", "treatment")  # the options that name an outcome's columns


def outcome_of(options: Options) -> Outcome:
    """Decide which kind of outcome the options ask for, and return its facts."""
    if options.classes:
        return classes(options)
    observed = target(options) if options.target else label(options)
    if options.treatment:
        return campaign(options, observed)
    return observed
