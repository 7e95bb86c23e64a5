"""Cuts at a score that someone would apply as a rule: a typed one, a baseline's, or the shortest that does the job."""

import numpy as np

from fastlift.arrays import Array
from fastlift.measures.binned import Binned
from fastlift.measures.sums import Cut
from fastlift.ranking.curve import Cuts

_MOST_DECIMALS = 17


def nearest_to_headline(bin_depths: Array, headline_depth: Array) -> Array:
    """Find the index of the bin that ends nearest to the headline depth, among those whose end splits the rows.

    The shapes are (groups, bins) and (groups, 1). The result is like the latter, and is -1 if there is no such bin.
    """
    splits_rows = (bin_depths > 0) & (bin_depths < 1)
    distance = np.where(splits_rows, np.abs(bin_depths - headline_depth), np.inf)
    return np.where(splits_rows.any(axis=1), distance.argmin(axis=1), -1)[:, None]


def at_edge(model: Binned, edge: Array) -> Cuts:
    """Pick one of each group's edges by its index, of shape (groups, 1). The last edge is the headline cut."""
    cuts = model.edges.cuts
    return Cuts(np.take_along_axis(cuts.interval, edge, axis=1), np.take_along_axis(cuts.share, edge, axis=1))


def _at_typed_cutoff(model: Binned) -> Cuts:
    depth = model.edges.depth
    return at_edge(model, nearest_to_headline(depth[:, :-1], depth[:, -1:]).clip(min=0))


def _at_baseline_cutoff(model: Binned) -> Cuts:
    assert model.binning.bands
    cutoff = model.binning.bands.profit_cutoff
    if cutoff is None:
        return model.curve.start
    cuts = model.curve.at_scores(np.fmin(cutoff, np.inf))
    return Cuts(cuts.interval, np.where(np.isnan(cutoff), 0.0, cuts.share))


TYPED_CUTOFF = Cut("the typed cut-off", _at_typed_cutoff)  # of several, the one that a report leads with
BASELINE_CUTOFF = Cut("the baseline's best cut-off", _at_baseline_cutoff)


@np.errstate(over="ignore", invalid="ignore")
def shortest_cutoff(score: Array, next_score: Array, sign: Array, is_float32: Array) -> Array:
    """The number with the fewest decimals that, as a cut-off, takes `score` and leaves `next_score`.

    For 0.4371 and 0.4185 it is 0.43. Each array has a value per model and group.
    """
    taken = sign * score
    left = sign * next_score
    shortest = taken
    for scale in 10.0 ** np.arange(_MOST_DECIMALS, -1, -1):
        for candidate in (np.floor(taken * scale) / scale, np.round(taken * scale) / scale):
            as_compared = np.where(is_float32, candidate.astype(np.float32), candidate)
            separates = (as_compared <= taken) & ~(as_compared <= left)  # `left` is NaN if nobody is left
            shortest = np.where(separates | (as_compared == taken), candidate, shortest)
    return np.asarray(sign * shortest + 0.0)  # adding 0.0 turns -0.0 into 0.0
