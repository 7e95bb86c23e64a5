"""AUC, its variance and average precision, as sums that add up over any split of a ranking."""

import numpy as np

from fastlift.arrays import Array, Runs
from fastlift.ranking.sums import Sums

# A positive's *miss* is the weight of the negatives ranked above it, and a negative's is the weight of the
# positives ranked below it; a tie counts half. DeLong's variance is the spread of the misses.
PLACEMENT_SUMS = (
    "misses",
    "positive_misses",
    "positive_misses_squared",
    "negative_misses",
    "negative_misses_squared",
    "precision",
)


def placement_sums(own: Sums, before: Sums, totals: Sums, runs: Runs) -> Array:
    """Per run, for intervals that have a single score or no positives."""
    positives, negatives = own.positives, own.negatives
    positive_miss = before.negatives + negatives / 2
    negative_miss = totals.positives - before.positives - positives / 2
    of_negatives = own["weight_squared"][0] * negative_miss
    of_positives = own["weight_squared"][1] * positive_miss
    found = before.positives + positives
    terms = (
        positives * positive_miss,
        of_positives,
        of_positives * positive_miss,
        of_negatives,
        of_negatives * negative_miss,
        positives * found / (found + before.negatives + negatives),
    )
    return np.array([runs.sum(term) for term in terms])
