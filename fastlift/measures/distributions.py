"""Probability distributions, from the standard library and from SciPy.

SciPy takes longer to import than a small run does, so each function imports it only when it is evaluated.
"""

import math
from statistics import NormalDist

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.measures.formulas import computed_by

FALSE_ALARM_RATE = 0.05
Z = NormalDist().inv_cdf(1 - FALSE_ALARM_RATE / 2)  # a 95% interval reaches this many standard errors either way


def critical_z(tests: float) -> float:
    """What each of some one-sided tests must pass, for all of them to share one false-alarm rate (Bonferroni)."""
    return -NormalDist().inv_cdf(FALSE_ALARM_RATE / max(tests, 1))


def normal_tail(z: float) -> float:
    """The chance that a standard normal variable exceeds `z`. `NormalDist.cdf` can round a far tail to 0."""
    return math.erfc(z / math.sqrt(2)) / 2


def one_sided_p(z: pl.Expr) -> pl.Expr:
    """The `normal_tail` of a column."""
    return computed_by(lambda deviates: np.fromiter(map(normal_tail, deviates.tolist()), float), z)


def chi_squared_tail(statistic: Array | float, degrees_of_freedom: Array | float) -> Array:
    """The chance that a chi-squared variable exceeds `statistic`. Use `computed_by` to put it in a formula."""
    from scipy.special import chdtrc

    return np.asarray(chdtrc(np.maximum(degrees_of_freedom, 1), np.maximum(statistic, 0)))


def beta_cdf(limit: Array, successes: Array, failures: Array) -> Array:
    """The chance that a beta variable with these parameters is below `limit`."""
    from scipy.special import betainc

    return np.asarray(betainc(successes, failures, limit))
