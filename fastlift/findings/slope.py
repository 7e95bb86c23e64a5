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


def change_along_line(days: Array, values: Array, errors: Array) -> Estimate:
    """Fit a line by weighted least squares, and return how far it moves from the first day to the last."""
    errors = np.maximum(errors, _LEAST_ERROR)
    weights = errors**-2
    centred = days - np.average(days, weights=weights)
    coefficients = np.ptp(days) * weights * centred / (weights * centred**2).sum()
    change = coefficients @ (values - values[0])
    fitted = np.average(values, weights=weights) + change * centred / np.ptp(days)
    return _estimate(change, coefficients, (values - fitted) / errors, errors)


def largest_step(values: Array, errors: Array) -> tuple[int, Estimate]:
    """Split the days where their means differ most surely. Return the first later day's index, and that difference.

    The interval does not allow for the choice of the split.
    """
    errors = np.maximum(errors, _LEAST_ERROR)
    weights = errors**-2
    earlier_weight = np.cumsum(weights)[:-1]
    excess = np.cumsum(weights * (values - np.average(values, weights=weights)))[:-1]
    split = 1 + int((excess**2 / (earlier_weight * np.cumsum(weights[::-1])[-2::-1])).argmax())

    is_later = np.arange(len(values)) >= split
    before, after = (np.average(values[part], weights=weights[part]) for part in (~is_later, is_later))
    coefficients = weights / np.where(is_later, weights[is_later].sum(), -weights[~is_later].sum())
    return split, _estimate(after - before, coefficients, (values - np.where(is_later, after, before)) / errors, errors)


def _estimate(change: float, coefficients: Array, residuals: Array, errors: Array) -> Estimate:
    """Give an interval to a `change` that is the sum of the days' values times their `coefficients`.

    The `residuals` are those of its fit, in standard errors.
    """
    fitted_away = 2  # degrees of freedom
    spread = 1.0
    if len(residuals) >= _LEAST_DAYS_FOR_SPREAD:
        spread = max(float(residuals @ residuals) / (len(residuals) - fitted_away), 1)
    noise = coefficients * errors
    variance = max(_variance_in_windows(noise, window) for window in range(1, _window(residuals, spread) + 1))
    independent_days = (len(residuals) - fitted_away) * (noise @ noise) / variance
    return Estimate.around(float(change), float(np.sqrt(variance) * _reach(spread, independent_days)))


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
