"""The sums behind a rank statistic, its variance, and its covariance between two models."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from fastlift.arrays import Array, Runs
from fastlift.ranking.marks import Linear, Statistic
from fastlift.ranking.sums import SQUARES, Factors, Layout, Sums
from fastlift.ranking.tally import RankSums

Pair = tuple[int, int]  # an earlier model and a later one

SQUARED = "squared"


def dot(sums: Sums, first: Linear, second: Linear) -> Array:
    """Per side, the sum over rows of weight squared, times the first value, times the second."""
    terms = (
        a * b * sums[(*SQUARES, *(factor for factor in (u, v) if factor != "one"))]
        for u, a in first.items()
        for v, b in second.items()
    )
    return np.asarray(sum(terms))


def rank_terms(
    statistic: Statistic, placement: Linear, own: Sums, before: Sums, totals: Sums
) -> Iterator[tuple[str, Array]]:
    """The statistic's own terms, and its placement's products with each factor and with itself."""
    yield from statistic.terms(own, before, totals, placement).items()
    by_factor = {factor: dot(own, placement, {factor: np.ones(1)}) for factor in statistic.factors}
    yield from by_factor.items()
    yield SQUARED, np.asarray(sum(placement[factor] * by_factor[factor] for factor in placement))


def rank_sums(
    statistics: Sequence[Statistic], own: Sums, before: Sums, totals: Sums, runs: Runs
) -> tuple[RankSums, dict[str, Linear]]:
    """Per run of intervals, each statistic's sums; and per interval, its placement."""
    placements = {statistic.name: statistic.placement(own, before, totals) for statistic in statistics}
    sums: RankSums = {
        (statistic.name, name): runs.sum(terms)
        for statistic in statistics
        for name, terms in rank_terms(statistic, placements[statistic.name], own, before, totals)
    }
    return sums, placements


def gathered(pieces: Iterable[tuple[Array, RankSums]], count: int) -> RankSums:
    """Add up sums that each cover some of `count` groups."""
    totals: RankSums = defaultdict(lambda: np.zeros((2, count)))
    for groups, sums in pieces:
        for name, values in sums.items():
            totals[name][:, groups] += values
    return dict(totals)


def row_placements(placement: Linear, interval: Array, factors: Factors, layout: Layout) -> Array:
    """From each row's interval."""
    total = np.zeros(len(interval))
    for name, coefficient in placement.items():
        own = coefficient.take(interval + factors["side"] * coefficient.shape[1] if coefficient.ndim > 1 else interval)
        if name == "outcome" and layout.outcome_is_side:
            factor = factors["side"]
        else:
            (factor,) = layout.terms(factors, [() if name == "one" else (name,)])
        total += own if factor is None else own * factor
    return total


def joint_sums(
    own: Mapping[str, Array],
    others: Mapping[tuple[str, int], Array],
    group: Array,
    count: int,
    factors: Factors,
    layout: Layout,
    negative_weight: float,
) -> RankSums:
    """The products of one model's row placements with those of earlier models, for each of `count` groups."""
    (squares,) = layout.terms(factors, [layout.reduced(SQUARES)])
    slots, scale = group + factors["side"] * count, np.array([[negative_weight**2], [1]])
    return {
        (name, model): np.bincount(slots, other * own[name] * (1 if squares is None else squares), 2 * count).reshape(
            2, -1
        )
        * scale
        for (name, model), other in others.items()
    }
