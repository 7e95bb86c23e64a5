"""Gain and lift as single numbers, in scikit-learn's convention. They are quick enough for a training loop."""

from typing import Any

import numpy as np

from fastlift.arrays import Array, changes
from fastlift.errors import FastliftError
from fastlift.measures.binning import depth_shares
from fastlift.options import Depth
from fastlift.rows.labels import USUAL_POSITIVES, are_usual, canonical
from fastlift.text import listed, quoted

_MOST_SPELLINGS = 4  # of the two classes together, as in "Yes", "yes", "No" and "no"
_MOST_LABELS_SHOWN = 5


def gain_score(y_true: Any, y_score: Any, *, at: str | float = "10%", sample_weight: Any = None) -> float:
    """The share of the positives in the top of the ranking. Ties are shared pro rata.

    Args:
        y_true: The labels: 0/1, -1/1, Boolean or yes/no.
        y_score: The scores, higher for a positive; or both classes' probabilities, as `predict_proba` gives them.
        at: The depth, such as "10%", 0.1 or "500rows".
        sample_weight: A weight per row.

    Returns:
        NaN if there is no positive.

    Raises:
        FastliftError: For other labels, a missing value, or arrays of different lengths.

    Example:
        >>> import fastlift
        >>> fastlift.gain_score([1, 0, 1, 0], [0.9, 0.7, 0.4, 0.1], at="25%")
        0.5
    """
    gain, _ = _gain_and_depth(y_true, y_score, at, sample_weight)
    return gain


def lift_score(y_true: Any, y_score: Any, *, at: str | float = "10%", sample_weight: Any = None) -> float:
    """`gain_score` divided by the depth: how many times better than random the top of the ranking is.

    Args:
        y_true, y_score, at, sample_weight: As for `gain_score`.

    Raises:
        FastliftError: As `gain_score` does.

    Example:
        >>> import fastlift
        >>> fastlift.lift_score([1, 0, 1, 0], [0.9, 0.7, 0.4, 0.1], at="25%")
        2.0
    """
    gain, depth = _gain_and_depth(y_true, y_score, at, sample_weight)
    return gain / depth


def _gain_and_depth(y_true: Any, y_score: Any, at: str | float, sample_weight: Any) -> tuple[float, float]:
    """Return the gain at a depth, and that depth as a share.

    This uses NumPy alone, so that it also works in the forked workers of a parameter search.
    """
    _require_same_index([y_true, y_score, sample_weight])
    score = _as_scores(y_score)
    is_positive = _which_are_positive(np.asarray(y_true).ravel())
    weight = np.ones(len(is_positive)) if sample_weight is None else np.asarray(sample_weight, dtype=float)
    _require_usable(score, is_positive, weight)

    # The gains curve has a point at 0 and at the end of each tie. A straight line between them shares a tie pro rata.
    order = np.argsort(-score)
    last_of_tie = np.flatnonzero(np.append(changes(score.take(order))[1:], True))

    def running_total(values: Array) -> Array:
        return np.append(0, np.cumsum(values.take(order)).take(last_of_tie))

    running_size = running_total(weight)
    running_positives = running_total(weight * is_positive)
    total_size = running_size[-1]
    total_positives = running_positives[-1]

    depth: float = depth_shares([Depth.parse(at, "at")], np.array([total_size])).item()
    if not total_positives:
        return np.nan, depth
    captured = np.interp(depth * total_size, running_size, running_positives)
    return float(captured / total_positives), depth


def _require_same_index(arguments: list[Any]) -> None:
    """Rows are paired by position, which would be wrong for pandas objects whose indexes differ."""
    indexes = [argument.index for argument in arguments if hasattr(argument, "iloc")]
    if not all(index.equals(indexes[0]) for index in indexes[1:]):
        raise FastliftError(
            "The Series have different indexes. Align them, or pass .to_numpy() to pair them by position"
        )


def _as_scores(y_score: Any) -> Array:
    score = np.asarray(y_score, dtype=float)
    if score.ndim == 2 and score.shape[1] <= 2:  # from `predict_proba`, whose last column is the positive class
        return score[:, -1]
    return score


def _which_are_positive(labels: Array) -> Array:
    """Return a mask of the positives. Labels that do not say by themselves which class is the event are refused."""
    distinct, distinct_index = np.unique(labels.astype(str) if labels.dtype == object else labels, return_inverse=True)
    names = [canonical(label) for label in distinct[:_MOST_SPELLINGS].tolist()]
    has_two_negative_classes = "0" in names and "-1" in names
    is_unclear = not are_usual(set(names)) or has_two_negative_classes or len(distinct) > _MOST_SPELLINGS
    if names and is_unclear:  # having no label at all gets an error of its own
        shown = listed([quoted(label) for label in distinct[:_MOST_LABELS_SHOWN]], _MOST_LABELS_SHOWN, len(distinct))
        raise FastliftError(f"y_true holds {shown}. Pass which rows are the event, as in y == value")
    return np.isin(names, list(USUAL_POSITIVES)).take(distinct_index)


def _require_usable(score: Array, is_positive: Array, weight: Array) -> None:
    have_same_shape = score.shape == weight.shape == is_positive.shape
    if not have_same_shape or not len(score):
        raise FastliftError(
            "y_true, y_score and sample_weight need one value per row. For several classes, use fastlift.run"
        )
    are_weights_usable = (np.isfinite(weight) & (weight >= 0)).all() and weight.any()
    if np.isnan(score).any() or not are_weights_usable:
        raise FastliftError(
            "y_score cannot hold NaN, and sample_weight needs finite values of 0 or more. Leave those rows out"
        )
