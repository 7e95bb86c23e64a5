"""Intervals and tests that several measures share."""

import math
from statistics import NormalDist

import numpy as np

from fastlift.arrays import Array, ratio
from fastlift.measures.binned import OUTCOME_SQUARES
from fastlift.measures.binning import SIZE_SQUARES
from fastlift.ranking.sums import SQUARES, Product, Sums

Z = 1.959963984540054
FALSE_ALARM_RATE = 0.05
OUTCOME_BY_SIZE: Product = (*SQUARES, "outcome", "exposure")
VARIANCE_SUMS = (SQUARES, SIZE_SQUARES, OUTCOME_BY_SIZE, OUTCOME_SQUARES)


def upper_tail(z: Array) -> Array:
    return np.array([math.erfc(value / math.sqrt(2)) / 2 for value in z.ravel().tolist()]).reshape(z.shape)


def critical_z(tests: float) -> float:
    """What each of some one-sided tests must pass, for all of them to share one false-alarm rate (Bonferroni)."""
    return -NormalDist().inv_cdf(FALSE_ALARM_RATE / max(tests, 1))


def holm(z: Array) -> Array:
    """Which of the two-sided tests along the first axis stand, at one false-alarm rate for all."""
    order, count = np.argsort(-z, axis=0), len(z)
    bars = np.array([critical_z(2 * (count - place)) for place in range(count)]).reshape(-1, *[1] * (z.ndim - 1))
    stands = np.empty(z.shape, dtype=bool)
    np.put_along_axis(stands, order, np.logical_and.accumulate(np.take_along_axis(z, order, 0) > bars), 0)
    return stands


def chi_squared_z(statistic: Array, freedom: Array) -> Array:
    """Wilson and Hilferty: the cube root of a chi-squared variable is close to normal."""
    variance = 2 / (9 * np.maximum(freedom, 1))
    return np.asarray((np.cbrt(statistic / np.maximum(freedom, 1)) - 1 + variance) / np.sqrt(variance))


def ks_variance(ks: Array, gain: Array, positives: Array, negatives: Array) -> Array:
    """Binomial in each class, at the cut where KS lies. `gain` is the share of the positives above that cut."""
    lost = (gain - ks).clip(0, 1)
    return np.asarray(np.maximum(ratio(gain * (1 - gain), positives) + ratio(lost * (1 - lost), negatives), 0))


def residual_squares(sums: Sums, rate: Array) -> Array:
    """Of the rows' outcomes, about a rate per unit of size."""
    spread = sums.total(OUTCOME_SQUARES) - 2 * rate * sums.total(OUTCOME_BY_SIZE) + rate**2 * sums.total(SIZE_SQUARES)
    return np.where(spread > 1e-12 * sums.total(OUTCOME_SQUARES), spread, 0)


def rate_interval(sums: Sums, *, may_be_negative: bool) -> tuple[Array, Array]:
    """Of the outcome per unit of size."""
    rate = ratio(sums.outcome, sums.size)
    if sums.layout.outcome_is_side:
        low, high = _wilson(sums)
        return low * ratio(sums.rows, sums.size), high * ratio(sums.rows, sums.size)
    margin = Z * ratio(np.sqrt(residual_squares(sums, rate)), sums.size)
    if may_be_negative:
        return rate - margin, rate + margin
    factor = np.exp(np.minimum(ratio(margin, rate), 20))  # on a log scale, since totals are skewed
    return rate / factor, rate * factor


def _wilson(sums: Sums) -> tuple[Array, Array]:
    """For the number of unweighted rows that would give the same variance."""
    rows, squares = sums.rows, sums[SQUARES]
    share, rest = ratio(sums.positives, rows), ratio(sums.negatives, rows)
    per_trial = np.where(
        share * rest > 0, ratio(squares[1] * rest, share) + ratio(squares[0] * share, rest), sum(squares)
    )
    added = Z**2 * ratio(per_trial, rows**2)
    centre, margin = share + added / 2, np.sqrt(added * (share * rest + added / 4))
    return np.maximum((centre - margin) / (1 + added), 0), np.minimum((centre + margin) / (1 + added), 1)
