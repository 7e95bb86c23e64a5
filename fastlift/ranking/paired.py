"""The sums behind the covariance of a rank statistic between two models.

They multiply each row's placement under one model by its placement under the other. So, unlike the sums in
`placements`, they are worked out row by row and not interval by interval.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from fastlift.arrays import Array
from fastlift.ranking.marks import Linear
from fastlift.ranking.placements import Pair
from fastlift.ranking.sums import LINES, NEGATIVES, SIDES, SQUARES, Factors, Layout
from fastlift.ranking.tally import RankSums


def paired_models(pairs: Sequence[Pair]) -> set[int]:
    """Return the indices of the models that are in some pair."""
    return set().union(*pairs)


def earlier_models(pairs: Sequence[Pair], model_index: int) -> list[int]:
    """Return the earlier models that this one is paired with."""
    return [earlier for earlier, later in pairs if later == model_index]


def later_models(pairs: Sequence[Pair], model_index: int) -> list[int]:
    """Return the later models that this one is paired with, in order."""
    return sorted(later for earlier, later in pairs if earlier == model_index)


def row_placements(placement: Linear, interval: Array, factors: Factors, layout: Layout) -> Array:
    """Turn the intervals' placement into a number for each row. `interval` and `factors` have an entry per row."""
    total = np.zeros(len(interval))
    for name, coefficients in placement.items():
        if coefficients.ndim == 1:
            coefficient = coefficients.take(interval)
        else:
            _, interval_count = coefficients.shape
            coefficient = coefficients.take(interval + factors["side"] * interval_count)
        factor = _factor_of_rows(name, factors, layout)
        total += coefficient if factor is None else coefficient * factor
    return total


def joint_sums(
    placements: Mapping[str, Array],
    earlier: Mapping[int, Mapping[str, Array]],
    group: Array,
    group_count: int,
    factors: Factors,
    layout: Layout,
    negative_weight: float,
) -> RankSums:
    """Sum the rows' weight squared, times their placement under one model, times that under each earlier model.

    Args:
        placements: By statistic, each row's placement under this model.
        earlier: The same for each earlier model, by its index.
        group: Each row's group, from 0 to below `group_count`.

    Returns:
        Arrays of shape (side, group), by the statistic's name and the earlier model's index.
    """
    (squares,) = layout.terms(factors, [layout.reduced(SQUARES)])
    squared_weight = 1 if squares is None else squares
    slots = group + factors["side"] * group_count
    scale = np.ones((len(SIDES), 1))
    scale[NEGATIVES] = negative_weight**2
    sums: RankSums = {}
    for earlier_index, earlier_placements in earlier.items():
        for statistic, placement in placements.items():
            earlier_placement = earlier_placements[statistic]
            flat = np.bincount(slots, earlier_placement * placement * squared_weight, len(SIDES) * group_count)
            sums[statistic, earlier_index] = flat.reshape(len(SIDES), -1) * scale
    return sums


def _factor_of_rows(name: str, factors: Factors, layout: Layout) -> Array | None:
    """None stands for 1."""
    if name == "outcome" and layout.outcome_is_side:
        side: Array = factors["side"]
        return side
    product = LINES if name == "one" else (name,)
    (factor,) = layout.terms(factors, [product])
    return factor
