"""What the best of many cuts will be worth on new rows.

A cut that is chosen because it did best on some rows owes part of that to their noise. The coupled bootstrap (Oliveira,
Lei and Tibshirani) takes that part out. Add a third of some made-up noise to the values, and choose the best cut. Then
value that cut with three times the same noise taken away. If the made-up noise is as large as the real one, those two
sets of values are independent, so the choice no longer flatters the value.
"""

from functools import cache

import numpy as np

from fastlift import limits
from fastlift.arrays import Array, evenly

SLICES = 200
# Fine at the top, where a fraud team's best cut may lie within the first thousandth of the rows.
SLICE_DEPTHS = (np.arange(1, SLICES + 1) / SLICES) ** 3
INTERVAL_FACTOR = 2.3 / 1.96  # of the chosen cut's own interval, since the allowance for choosing it is an estimate too

_DRAWS = 400
_COUPLING = 3


def forecast_groups(group_count: int) -> int:
    """How many of a run's groups get a forecast: all of them, or only the pooled one."""
    return group_count if group_count - 1 <= limits.FORECAST_SEGMENTS else 1


def value_on_new_rows(values: Array, variances: Array, depths: Array | None = None) -> float:
    """Forecast the value of the best of some cuts. Selecting nobody is a choice too, and is worth 0.

    Args:
        values: What each cut is worth on these rows, from the shallowest to the deepest.
        variances: The variance of each of those values. Each cut adds independent noise to the one before it.
        depths: If the values are gains on a random pick, each cut's depth. It takes that share of the noise back out.
    """
    kept = evenly(len(values), SLICES)
    steps = np.sqrt(np.maximum(np.diff(variances[kept], prepend=0), 0))
    noise = np.cumsum(_standard_noise()[:, : len(kept)] * steps, axis=1)  # (draws, cuts)
    if depths is not None:
        noise -= depths[kept] * noise[:, -1:]

    to_choose_by = values[kept] + noise / _COUPLING
    chosen = to_choose_by.argmax(axis=1)
    draws = np.arange(_DRAWS)
    worth = values[kept][chosen] - _COUPLING * noise[draws, chosen]
    return float(np.where(to_choose_by[draws, chosen] > 0, worth, 0).mean())


@cache
def _standard_noise() -> Array:
    """Each draw comes with its opposite, so that the noise cancels where the choice is clear.

    `RandomState`, unlike NumPy's newer generators, gives the same numbers in every release.
    """
    half = np.random.RandomState(0).standard_normal((_DRAWS // 2, SLICES))
    return np.concatenate([half, -half])
