"""How many standard errors a change is from none, given the sampling noise of both runs."""

import math

import numpy as np

from fastlift.arrays import Array, ratio
from fastlift.tables.intervals import Z


def lift_drop_z(then: Array | float, then_low: Array | float, now: Array, now_high: Array) -> Array:
    """Each run's noise is read from the side of its interval that faces the other."""
    return _z(then - now, np.hypot(then - then_low, now_high - now) / Z)


def share_rise_z(then: float, then_rows: int, now: float, now_rows: int) -> Array:
    both = (then * then_rows + now * now_rows) / (then_rows + now_rows)
    return _z(np.array([now - then]), np.sqrt([both * (1 - both) * (1 / then_rows + 1 / now_rows)]))


def drift_z(then: Array, then_rows: Array, now: Array, now_rows: Array) -> Array:
    """A chi-squared test of equal band shares, a row per group.

    Pearson's statistic overstates a few extra rows in a thin band, and the likelihood ratio a few missing
    ones, so the smaller is taken.
    """
    runs = (then, then_rows[:, None]), (now, now_rows[:, None])
    both = ratio(sum(shares * rows for shares, rows in runs), (then_rows + now_rows)[:, None])
    pearson = sum(rows * ratio((shares - both) ** 2, both) for shares, rows in runs)
    likelihood = sum(2 * rows * shares * np.log(np.where(shares > 0, ratio(shares, both), 1)) for shares, rows in runs)
    statistic = np.minimum(np.nansum(pearson, axis=1), np.nansum(likelihood, axis=1))
    # Wilson and Hilferty: the cube root of a chi-squared variable is close to normal.
    freedom = np.maximum((both > 0).sum(axis=1) - 1, 1)
    variance = 2 / (9 * freedom)
    return np.asarray((np.cbrt(statistic / freedom) - 1 + variance) / np.sqrt(variance))


def p_values(z: Array) -> Array:
    return np.array([math.erfc(value / math.sqrt(2)) / 2 for value in z.tolist()])


def _z(change: Array, error: Array) -> Array:
    return np.asarray(change / np.maximum(error, 1e-12))
