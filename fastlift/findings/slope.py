"""Tests on a figure that was measured on many days, each with a known standard error.

Two things make such days less telling than their errors suggest, and both are read off the days themselves:

- A figure moves from day to day by more than sampling explains, as it does with the day of the week.
- Neighbouring days share rows, as the nights of a rolling window do.

Every array has a value per day, in order.
"""

import numpy as np

from fastlift.arrays import Array
from fastlift.findings.finding import Estimate
from fastlift.measures.distributions import Z, student

_LEAST_ERROR = 1e-9
_LEAST_DAYS_FOR_SPREAD = 6  # fewer cannot tell a step from a wobble, so they are judged by sampling alone
_MEDIAN_DEVIATION = 0.6745  # of a standard normal variable


def change_along_line(days: Array, values: Array, errors: Array) -> Estimate:
    """Fit a line by weighted least squares, and return how far it moves from the first day to the last."""
    errors = np.maximum(errors, _LEAST_ERROR)
    weights = errors**-2
    centred = days - np.average(days, weights=weights)
    coefficients = np.ptp(days) * weights * centred / (weights * centred**2).sum()
    change = coefficients @ (values - values[0])
    residuals = (values - np.average(values, weights=weights) - change * centred / np.ptp(days)) / errors

    noise = coefficients * errors
    spread = 1.0
    if len(days) >= _LEAST_DAYS_FOR_SPREAD:
        spread = max(float(residuals @ residuals) / (len(days) - 2), 1)
    variance = max(_variance_in_windows(noise, window) for window in range(1, _window(residuals, spread) + 1))
    independent_days = (len(days) - 2) * (noise @ noise) / variance
    return Estimate.around(float(change), float(np.sqrt(variance) * _reach(spread, independent_days)))


def last_against_earlier(values: Array, errors: Array) -> Estimate:
    """Return the last day's value less the median of the days before it, which a few bad days do not move."""
    errors = np.maximum(errors, _LEAST_ERROR)
    usual = np.median(values[:-1])
    residuals = (values[:-1] - usual) / errors[:-1]
    spread = max(float(np.median(np.abs(residuals)) / _MEDIAN_DEVIATION) ** 2, 1)
    error = np.sqrt(errors[-1] ** 2 + np.pi / 2 / (errors[:-1] ** -2).sum())  # a median is that much noisier
    return Estimate.around(float(values[-1] - usual), float(error * _reach(spread, len(residuals) / 2)))


def _reach(spread: float, degrees_of_freedom: float) -> float:
    """How many standard errors a 95% interval reaches, if the days vary `spread` times as much as sampling explains.

    Only the part beyond sampling is an estimate, and needs Student's t.
    """
    return float(np.sqrt(Z**2 + student(Z, degrees_of_freedom + 2) ** 2 * (spread - 1)))


def _window(residuals: Array, spread: float) -> int:
    """Over how many days the rows seem to be shared. In a window of w, the variance of a step is 2 / w."""
    steps = float(np.mean(np.diff(residuals) ** 2)) / spread
    return max(round(2 / max(steps, 2 / len(residuals))), 1)


def _variance_in_windows(noise: Array, window: int) -> float:
    """The variance of a sum of the days' `noise`, if each day is a window over so many days of fresh rows."""
    in_each_fresh_day = np.convolve(noise, np.ones(window))
    return float(in_each_fresh_day @ in_each_fresh_day / window)
