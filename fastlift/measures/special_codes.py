"""Whole numbers such as 9999 or -1, far from every other score, usually stand for "no score"."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from fastlift.measures.binned import Binned
from fastlift.observations import Observation, SpecialCodes
from fastlift.ranking.marks import EXTREMES
from fastlift.ranking.tally import POOLED
from fastlift.text import exact

_FAR = 3  # times the range of the other scores
_SMALLEST_CODE = 99  # beside scores that are not probabilities
_LEAST_REAL_SCORES = 3


def special_codes(model: Binned) -> Iterator[Observation]:
    """The largest set of the pooled rows' extreme scores that all look like codes, if there is one."""
    scores = _extreme_scores(model)
    for low_count, high_count in sorted(product(range(EXTREMES), repeat=2), key=sum, reverse=True):
        first_high = len(scores) - high_count
        real_scores = scores[low_count:first_high]
        codes = scores[:low_count] + scores[first_high:]
        if len(real_scores) < _LEAST_REAL_SCORES or not codes:
            continue
        if all(_is_like_code(code, real_scores[0], real_scores[-1]) for code in codes):
            yield SpecialCodes(model.name, tuple(codes), _filter_without(model, codes))
            return


def _extreme_scores(model: Binned) -> list[float]:
    """The few lowest and highest distinct scores, in order. Ranking keeps them exact."""
    tally = model.curve.tally
    pooled = slice(model.curve.runs.lengths[POOLED])
    extremes = np.concatenate([tally.top[pooled][:EXTREMES], tally.bottom[pooled][-EXTREMES:]])
    scores: list[float] = np.unique(model.as_given(extremes)).tolist()
    return scores


def _is_like_code(score: float, lowest_real: float, highest_real: float) -> bool:
    if not score.is_integer():
        return False
    are_probabilities = lowest_real >= 0 and highest_real < 1
    if are_probabilities:
        return score not in (0, 1)
    reach = _FAR * (highest_real - lowest_real)
    is_near = lowest_real - reach <= score <= highest_real + reach
    return abs(score) >= _SMALLEST_CODE and not is_near


def _filter_without(model: Binned, codes: list[float]) -> str:
    """A `--where` condition that leaves the codes out."""
    assert model.model.score
    escaped = model.model.score.column.replace('"', '""')
    listed_codes = ", ".join(map(exact, codes))
    return f'"{escaped}" NOT IN ({listed_codes})'
