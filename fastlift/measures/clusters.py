"""`--cluster`: variances that allow for rows which belong together.

A figure's *influence* is a few sums, each times a coefficient. Take those sums in each fold (see `ranking/folds.py`),
and the folds' influences are independent. So their squares add up to the figure's variance. That is expanded into
products of the sums, which are read off the folds, while the coefficients stay formulas.

The result is then widened by Student's t, as it rests on few folds. It is never taken for less than the variance of
independent rows, and it is null for a group that has no folds or only one cluster.
"""

from collections.abc import Sequence
from functools import cache
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
import polars as pl

from fastlift import arrays
from fastlift.arrays import Array
from fastlift.measures.binned import Binned
from fastlift.measures.distributions import Z, student
from fastlift.measures.formulas import added, ratio, reading, step, unless_rounding
from fastlift.measures.pairs import Compared, of_against, of_model
from fastlift.measures.sums import FoldSums, sum_over_bins
from fastlift.options import Options
from fastlift.ranking.folds import FOLDS, WITHOUT_ID
from fastlift.ranking.sums import ROWS


class Term(NamedTuple):
    """One of the sums in an influence, with its coefficient."""

    coefficient: pl.Expr
    sums: FoldSums


Influence = Sequence[Term]
ONE = pl.lit(1.0)


def scaled(influence: Influence, factor: pl.Expr) -> list[Term]:
    """The influence on a figure that is `factor` times as large."""
    return [Term(term.coefficient * factor, term.sums) for term in influence]


def allowing_for_clusters(independent: pl.Expr, influence: Influence, options: Options) -> pl.Expr:
    """The variance of a figure, given what it would be if the rows were independent."""
    if not options.is_clustered:
        return independent
    variance = _at_least(independent, _between_folds(influence), DEGREES_OF_FREEDOM, _SHARE_WITHOUT_ID)
    return step("variance with clusters", variance)


def difference_allowing_for_clusters(independent: pl.Expr, influence: Influence, options: Options) -> pl.Expr:
    """Likewise for one model's figure less another's, over the frame of pairs. `influence` is that on either figure."""
    if not options.is_clustered:
        return independent
    squares = of_model(_between_folds(influence)) + of_against(_between_folds(influence))
    shared = added(
        of_against(first.coefficient) * of_model(second.coefficient) * _joint_products(first.sums, second.sums)
        for first in influence
        for second in influence
    )
    between_folds = unless_rounding(squares - 2 * shared, squares)
    return _at_least(independent, between_folds, of_model(DEGREES_OF_FREEDOM), of_model(_SHARE_WITHOUT_ID))


def design_effect(independent: pl.Expr, influence: Influence, options: Options) -> pl.Expr:
    """How many times larger the clusters make a variance."""
    if not options.is_clustered:
        return ONE
    return _growth(allowing_for_clusters(independent, influence, options), independent)


def design_effect_in_bins(independent: pl.Expr, influence: Influence, options: Options) -> pl.Expr:
    """The design effect of all a group's bins together. A bin with few events is too small to show its own."""
    if not options.is_clustered:
        return ONE
    clustered = allowing_for_clusters(independent, influence, options)
    where_known = pl.when(clustered.is_not_null()).then(independent)
    return _growth(sum_over_bins("with clusters", clustered), sum_over_bins("without clusters", where_known))


def _growth(clustered: pl.Expr, independent: pl.Expr) -> pl.Expr:
    return step("design effect", pl.when(clustered.is_not_null()).then(ratio(clustered, independent).fill_null(1)))


def _between_folds(influence: Influence) -> pl.Expr:
    terms = [Term(step("coefficient", term.coefficient), term.sums) for term in influence]
    products = []
    for (place, first), (other_place, second) in combinations_with_replacement(enumerate(terms), 2):
        times = 1 if place == other_place else 2
        products.append(times * first.coefficient * second.coefficient * _products(first.sums, second.sums))
    squares = added(term.coefficient**2 * _products(term.sums, term.sums) for term in terms)
    return step("squares of the folds", unless_rounding(added(products), squares))


def _at_least(independent: pl.Expr, between_folds: pl.Expr, degrees: pl.Expr, share_without_id: pl.Expr) -> pl.Expr:
    """The rows without an id are taken for independent."""
    widening = (student(Z, degrees) / Z) ** 2 * (degrees + 1) / degrees
    variance = between_folds * widening + share_without_id * independent
    return pl.when(variance < independent).then(independent).otherwise(variance)


@cache
def _products(first: FoldSums, second: FoldSums) -> pl.Expr:
    def read(model: Binned) -> Array:
        return _for_every_group(model, (model.remembered(_centred, first) * model.remembered(_centred, second)).sum(-1))

    return reading("products of the folds", read)


@cache
def _joint_products(under_against: FoldSums, under_model: FoldSums) -> pl.Expr:
    def read(pair: Compared) -> Array:
        # The last edge is the headline cut, and a cut that is not an edge has only the one column.
        first = pair.against.remembered(_centred, under_against)[:, -1:]
        second = pair.model.remembered(_centred, under_model)[:, -1:]
        return _for_every_group(pair.model, (first * second).sum(-1))

    return reading("joint products of the folds", read)


def _centred(model: Binned, sums: FoldSums) -> Array:
    """The folds' influences add up to 0, so this changes no variance. It keeps large sums from cancelling."""
    with_id = sums(model)[..., :FOLDS]
    return np.asarray(with_id - with_id.mean(axis=-1, keepdims=True))


def _for_every_group(model: Binned, of_groups_with_folds: Array) -> Array:
    lacking = len(model.group_numbers) - len(of_groups_with_folds)
    return np.pad(of_groups_with_folds, ((0, lacking), (0, 0)), constant_values=np.nan)


def _read_degrees_of_freedom(model: Binned) -> Array:
    """One less than the number of equal folds that would say as much. Few or unequal clusters fill them unevenly."""
    sizes = model.folds_in_total(ROWS, None)[..., :FOLDS]
    shares = arrays.ratio(sizes, sizes.sum(axis=-1, keepdims=True))
    equal_folds = np.nan_to_num(1 / np.square(shares).sum(axis=-1), nan=FOLDS)  # NaN if no row has an id
    return _for_every_group(model, np.where(equal_folds > 2 - 1e-9, equal_folds - 1, np.nan))


def _read_share_without_id(model: Binned) -> Array:
    sizes = model.folds_in_total(ROWS, None)
    return _for_every_group(model, arrays.ratio(sizes[..., WITHOUT_ID], sizes.sum(axis=-1)))


DEGREES_OF_FREEDOM = reading("degrees of freedom", _read_degrees_of_freedom)
_SHARE_WITHOUT_ID = reading("share without an id", _read_share_without_id)


def equal_clusters(degrees_of_freedom: pl.Expr) -> pl.Expr:
    """Estimate how many clusters of one size would fill the folds as unevenly as those with these degrees did.

    It is null if the folds are perfectly even, so that the clusters are too many to count.
    """
    unevenness = 1 / (degrees_of_freedom + 1) - 1 / FOLDS
    return pl.when(unevenness > 0).then((1 - 1 / FOLDS) / unevenness)
