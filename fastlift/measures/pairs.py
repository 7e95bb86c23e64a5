"""The frame of pairs, with a row per pair of models and group, from which comparisons are built.

Each row compares a `model` with an earlier one, `against`. It has what either has at its headline cut in the frame of
sums, and sums over the rows that their two cuts have in common.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.measures.binned import Binned
from fastlift.measures.formulas import added, columns_in, prerequisites, reading, step
from fastlift.measures.sums import EDGE, GROUP, MODEL, Cut
from fastlift.ranking.sums import Product, Sums

# Where a row lies, seen from one cut.
ABOVE_TIE = 0
IN_TIE = 1
BELOW_TIE = 2
PLACES = (ABOVE_TIE, IN_TIE, BELOW_TIE)

_OF_MODEL = "model's "
_OF_AGAINST = "against's "


class Compared(NamedTuple):
    """Two models of the same groups.

    `overlaps` has sums of shape (sides, groups, 2, 2) for each cut at which they are compared. The last two axes
    are a row's place, `ABOVE_TIE` or `IN_TIE`, under `against` and under `model`.
    """

    against: Binned
    model: Binned
    overlaps: Mapping[Cut, Sums]


class Difference(NamedTuple):
    """An estimate of one figure less another."""

    value: pl.Expr
    variance: pl.Expr
    # For a mean over the rows above the headline cut: that mean, and the same of the cut's tie alone.
    of_cut_and_tie: tuple[pl.Expr, pl.Expr] | None = None


# The keys of a row.
PAIR_MODEL = reading("model", lambda pair: np.full((1, 1), pair.model.index, dtype=np.uint32))
PAIR_AGAINST = reading("against", lambda pair: np.full((1, 1), pair.against.index, dtype=np.uint32))
PAIR_CLASS = reading("class", lambda pair: np.full((1, 1), pair.model.model.class_index))
PAIR_GROUP = reading("group", lambda pair: pair.model.group_numbers)


def of_model(formula: pl.Expr) -> pl.Expr:
    """What a formula over the frame of sums gives at the later model's headline cut."""
    return pl.col(_OF_MODEL + _column_of(formula))


def of_against(formula: pl.Expr) -> pl.Expr:
    """What a formula over the frame of sums gives at the earlier model's headline cut."""
    return pl.col(_OF_AGAINST + _column_of(formula))


def change_in(formula: pl.Expr) -> pl.Expr:
    """The later model's value less the earlier one's."""
    return of_model(formula) - of_against(formula)


@cache
def overlap(
    against_place: int, model_place: int, product: Product, among: int | None = None, cut: Cut = EDGE
) -> pl.Expr:
    """The sum over the rows in one place under each model. Neither place may be `BELOW_TIE`."""

    def read(pair: Compared) -> Array:
        by_side = pair.overlaps[cut]
        sums = by_side.total(product) if among is None else by_side[product][among]
        return np.asarray(sums[:, against_place, model_place, None])

    return reading(f"overlap {' x '.join(product)}", read)


def selected_by_both(product: Product, among: int | None = None, cut: Cut = EDGE) -> pl.Expr:
    """The sum over the rows that both models' cuts select. The two models' shares of a tie are independent."""
    against_shares = {ABOVE_TIE: pl.lit(1.0), IN_TIE: of_against(cut.tie_share)}
    model_shares = {ABOVE_TIE: pl.lit(1.0), IN_TIE: of_model(cut.tie_share)}
    return added(
        overlap(against_place, model_place, product, among, cut) * against_share * model_share
        for against_place, against_share in against_shares.items()
        for model_place, model_share in model_shares.items()
    )


@cache
def joint_rank_sum(statistic: str, side: int) -> pl.Expr:
    """The sum over one side of a group of each row's placement under one model, times that under the other."""
    return reading(f"joint {statistic}", lambda pair: pair.model.rank_sum(statistic, pair.against.index)[side])


class PairColumns:
    """The columns that some formulas need in the frame of pairs.

    Attributes:
        from_sums: Those that come from the frame of sums, by their names there.
    """

    def __init__(self, formulas: Iterable[pl.Expr]) -> None:
        self.from_sums: set[str] = set()
        read_off_pairs = []
        for column in columns_in([PAIR_MODEL, PAIR_AGAINST, PAIR_GROUP, *formulas]):
            if column.startswith((_OF_MODEL, _OF_AGAINST)):
                self.from_sums.add(column.removeprefix(_OF_MODEL).removeprefix(_OF_AGAINST))
            else:
                read_off_pairs.append(column)
        self.from_sums.update(columns_in([MODEL, GROUP]))
        self._read_off_pairs = prerequisites(read_off_pairs)

    def frame(self, pairs: Sequence[Compared], at_headline: pl.DataFrame) -> pl.DataFrame:
        """The frame of pairs. `at_headline` has the `from_sums` columns, with a row per model and group."""
        frame = self._read_off_pairs.frame(pairs, groups=len(pairs[0].model.group_numbers), edges=1)
        for prefix, model in ((_OF_MODEL, PAIR_MODEL), (_OF_AGAINST, PAIR_AGAINST)):
            figures = at_headline.select(pl.all().name.prefix(prefix))
            keys = [prefix + column for column in columns_in([MODEL, GROUP])]
            frame = frame.join(figures, left_on=columns_in([model, PAIR_GROUP]), right_on=keys, coalesce=False)
        return frame


def _column_of(formula: pl.Expr) -> str:
    column = formula if formula.meta.is_column() else step("compared", formula)
    return column.meta.output_name()
