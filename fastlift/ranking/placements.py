"""The sums behind a rank statistic and its variance. `paired` has those behind its covariance between two models.

A row's *placement* is the part of its influence on a statistic that depends on its rank.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from fastlift.arrays import Array, Runs
from fastlift.ranking.marks import Linear, Statistic
from fastlift.ranking.sums import SIDES, SQUARES, Sums
from fastlift.ranking.tally import RankSums

Pair = tuple[int, int]  # the indices of an earlier model and a later one

SQUARED = "squared"  # the name of the rank sum that multiplies a placement by itself


def dot(sums: Sums, first: Linear, second: Linear) -> Array:
    """Sum the rows' weight squared, times their first value, times their second.

    The result has the shape of `sums`, whose first axis is the side.
    """
    return np.asarray(sum(_dot_terms(sums, first, second)))


def rank_sums(
    statistics: Sequence[Statistic], sums: Sums, before: Sums, totals: Sums, runs: Runs
) -> tuple[RankSums, dict[str, Linear]]:
    """Work out what some intervals add to each statistic.

    Args:
        sums: The intervals' own sums, of shape (side, interval).
        before: For each interval, the sums of its group's better rows.
        totals: For each interval, the sums of its whole group.
        runs: Which intervals make up each group.

    Returns:
        The rank sums, of shape (side, run); and the intervals' placement, by the name of each statistic.
    """
    placements = {}
    per_run: RankSums = {}
    for statistic in statistics:
        placement = statistic.placement(sums, before, totals)
        placements[statistic.name] = placement
        for name, terms in _rank_terms(statistic, placement, sums, before, totals):
            per_run[statistic.name, name] = runs.sum(terms)
    return per_run, placements


def gathered(pieces: Iterable[tuple[Array, RankSums]], count: int) -> RankSums:
    """Add up rank sums that each cover only some groups, into arrays of shape (side, group) for `count` groups.

    Each piece is the numbers of its groups, and its sums for them.
    """
    totals: RankSums = defaultdict(lambda: np.zeros((len(SIDES), count)))
    for groups, sums in pieces:
        for name, of_groups in sums.items():
            totals[name][:, groups] += of_groups
    return dict(totals)


def _dot_terms(sums: Sums, first: Linear, second: Linear) -> Iterator[Array]:
    for first_factor, first_coefficient in first.items():
        for second_factor, second_coefficient in second.items():
            factors = [factor for factor in (first_factor, second_factor) if factor != "one"]
            product = (*SQUARES, *factors)
            yield first_coefficient * second_coefficient * sums[product]


def _rank_terms(
    statistic: Statistic, placement: Linear, sums: Sums, before: Sums, totals: Sums
) -> Iterator[tuple[str, Array]]:
    """By name: the statistic's own terms, then its placement's products with each factor and with itself."""
    yield from statistic.terms(sums, before, totals, placement).items()
    by_factor = {factor: dot(sums, placement, {factor: np.ones(1)}) for factor in statistic.factors}
    yield from by_factor.items()
    yield SQUARED, np.asarray(sum(placement[factor] * by_factor[factor] for factor in placement))
