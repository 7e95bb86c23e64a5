"""Probability distributions, from the standard library and from SciPy.

SciPy takes longer to import than a small run does, so each function imports it only when it is evaluated.
"""

import math
from statistics import NormalDist
from typing import TypeVar

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.measures.formulas import computed_by

Numbers = TypeVar("Numbers", float, Array, pl.Expr)

FALSE_ALARM_RATE = 0.05
Z = NormalDist().inv_cdf(1 - FALSE_ALARM_RATE / 2)  # a 95% interval reaches this many standard errors either way


def critical_z(tests: float) -> float:
    """What each of some one-sided tests must pass, for all of them to share one false-alarm rate (Bonferroni)."""
    return -NormalDist().inv_cdf(FALSE_ALARM_RATE / max(tests, 1))


def student(z: float, degrees_of_freedom: Numbers) -> Numbers:
    """The value of Student's t that has the same tail as the normal `z`, by Fisher's expansion.

    This is plain arithmetic, so it serves in formulas too. From 5 degrees of freedom up, it is within 1% for z up to 3.
    """
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    inverse = 1 / degrees_of_freedom
    return z + inverse * (terms[0] + inverse * (terms[1] + inverse * (terms[2] + inverse * terms[3])))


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


def is_beyond_chance(statistic: Array, degrees_of_freedom: Array, p_value: Array | float) -> Array:
    """Whether each chi-squared statistic has a tail under `p_value`, which must be well below 1%."""
    # A statistic within two standard deviations of its mean is far from such a bar, and needs no SciPy.
    is_large = statistic > degrees_of_freedom + 2 * np.sqrt(2 * np.maximum(degrees_of_freedom, 0))
    if not is_large.any():
        return np.asarray(is_large)
    return np.asarray(is_large & (chi_squared_tail(statistic, degrees_of_freedom) < p_value))


def beta_cdf(limit: Array, successes: Array, failures: Array) -> Array:
    """The chance that a beta variable with these parameters is below `limit`."""
    from scipy.special import betainc

    return np.asarray(betainc(successes, failures, limit))
