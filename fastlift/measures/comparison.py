"""Every pair of models on the same rows: each measure's paired test, and the rows that the two cuts swap."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence

import polars as pl

from fastlift.measures.distributions import critical_z, one_sided_p
from fastlift.measures.effective import is_thin
from fastlift.measures.formulas import ROUNDING, Formulas, ratio, remainder
from fastlift.measures.measure import Column, Format, Measure, as_effects, with_interval
from fastlift.measures.pairs import (
    PAIR_AGAINST,
    PAIR_CLASS,
    PAIR_GROUP,
    PAIR_MODEL,
    Compared,
    PairColumns,
    of_against,
    of_model,
    selected_by_both,
)
from fastlift.measures.statistics import normal_interval
from fastlift.measures.sums import DEPTH, EDGE, cumulative
from fastlift.options import Options
from fastlift.outcomes import outcome_of
from fastlift.ranking.placements import Pair
from fastlift.ranking.sums import OUTCOME, ROWS
from fastlift.rows.plan import Model

MOST_MODELS = 8  # with more, each is compared only with the first and with the leader
SWAP_SUMS = (ROWS, OUTCOME)

_LEAST_DIFFERENCE = 1e-9
_ALIKE_DEPTHS = 0.1  # two cuts are alike if their depths differ by at most this share


def _tested_columns(name: str, header: str, format: Format) -> tuple[Column, ...]:
    return (
        *as_effects(
            *with_interval(f"{name}_diff", f"{header} difference", format), Column(f"{name}_p", f"{header} p", "p")
        ),
        Column(f"{name}_verdict", f"On {header}", "text"),
    )


def _swapped_columns(name: str, header: str) -> tuple[Column, ...]:
    return (
        Column(f"{name}_both", f"{header} in both", "count"),
        Column(f"{name}_only_model", f"{header} gained", "count"),
        Column(f"{name}_only_against", f"{header} lost", "count"),
    )


COLUMNS = (
    Column("against", "Against", "text"),
    Column("verdict", "Against the first", "text"),
    *_tested_columns("lift", "Lift", "lift"),
    *_tested_columns("uplift", "Uplift", "rate"),
    *_tested_columns("auc", "AUC", "fine"),
    *_tested_columns("lorenz_gini", "Lorenz Gini", "fine"),
    *_tested_columns("qini", "Qini area", "score"),
    *_tested_columns("profit", "Profit", "money"),
    *_swapped_columns("rows", "$rows"),
    *_swapped_columns("positives", "$positives"),
    *_swapped_columns("total", "Total"),
)


def pairs_of(models: Sequence[Model], leader: str | None = None) -> list[Pair]:
    """Each of the user's models with the earlier ones of its class, in the order of the later model.

    Past `MOST_MODELS`, a pair must hold the first model or the one that is named as the `leader`.
    """
    of_class: dict[int, list[int]] = defaultdict(list)
    leading = set()
    for index, model in enumerate(models):
        if model.score:
            of_class[model.class_index].append(index)
            if model.score.name == leader:
                leading.add(index)

    pairs = []
    for later, model in enumerate(models):
        if model.score:
            rivals = of_class[model.class_index]
            if len(rivals) > MOST_MODELS and later not in leading:
                rivals = [rival for rival in rivals if rival == rivals[0] or rival in leading]
            pairs += [(earlier, later) for earlier in rivals if earlier < later]
    return pairs


class Comparison:
    """The formulas of the comparisons table. The verdicts are corrected over the pairs; intervals and p are not.

    Attributes:
        cuts: Those at which the rows that two models both select must be summed.
    """

    def __init__(self, measures: Sequence[Measure], options: Options) -> None:
        self._tested = [measure for measure in measures if measure.compares]
        self.cuts = list(dict.fromkeys([EDGE, *(measure.compared_at for measure in self._tested)]))
        self._swapped = _swapped(options)
        self._estimates: Formulas = {}
        for measure in self._tested:
            difference = measure.difference()
            can_be_judged = ~of_model(is_thin(options))
            tested = difference.value
            if difference.of_cut_and_tie and options.ties == "keep":
                can_be_judged &= _are_cut_alike()
                tested = _smaller(tested, _difference_at_one_depth(*difference.of_cut_and_tie))
            self._estimates |= {
                f"{measure.compares}_diff": difference.value,
                f"{measure.compares}_tested": tested,
                f"{measure.compares}_variance": difference.variance.clip(lower_bound=0),
                f"{measure.compares}_can_be_judged": can_be_judged,
            }
        self._keys = {"model": PAIR_MODEL, "against": PAIR_AGAINST, "class": PAIR_CLASS, "group": PAIR_GROUP}
        self.columns = PairColumns([*self._keys.values(), *self._estimates.values(), *self._swapped.values()])

    def table(self, pairs: Sequence[Compared], at_headline: pl.DataFrame) -> pl.DataFrame:
        """A row per `model`, `against` and `group`, which hold numbers. `at_headline` is as `PairColumns` takes it."""
        estimates = self.columns.frame(pairs, at_headline).select(**self._keys, **self._estimates, **self._swapped)
        plan = pairs[0].model.groups.plan
        tests: Formulas = {}
        for measure in self._tested:
            tests |= _test(measure, model_count=plan.user_model_count)
        return estimates.fill_nan(None).select("model", "against", "group", **tests, **_kept(self._swapped))


def holm(z: pl.Expr, tests: int, family: Sequence[str]) -> pl.Expr:
    """Which two-sided tests stand, at one false-alarm rate for the `tests` rows that share the `family` columns.

    The largest `z` must pass the bar for all the tests, the next the bar for one fewer, and so on. The first that
    falls short takes all the smaller ones with it.
    """
    if tests == 1:
        return z > critical_z(2)
    position = z.rank("ordinal", descending=True).over(family)
    bars = {passed + 1: critical_z(2 * (tests - passed)) for passed in range(tests)}
    falls_short = z <= position.replace_strict(bars, return_dtype=pl.Float64)
    first_to_fall = pl.when(falls_short).then(position).min().over(family)
    return position < first_to_fall.fill_null(tests + 1)


def _test(measure: Measure, model_count: int) -> Formulas:
    name = measure.compares
    difference = pl.col(f"{name}_diff")
    variance = pl.col(f"{name}_variance")
    tested = pl.col(f"{name}_tested").abs()
    z = (
        pl.when(tested <= ROUNDING)
        .then(0.0)
        .when(tested.is_not_null() & (variance == 0))
        .then(math.inf)
        .otherwise(tested / variance.sqrt())
    )
    pair_count = math.comb(model_count, 2)
    if model_count <= MOST_MODELS:
        stands = holm(z.fill_null(0), pair_count, family=["class", "group"])
    else:  # which pairs were tested depends on which model was typed first, so none may lower the bar for another
        stands = z > critical_z(2 * pair_count)
    is_clear = stands & (tested > _LEAST_DIFFERENCE) & pl.col(f"{name}_can_be_judged")
    direction = pl.when(difference > 0).then(pl.lit("better")).otherwise(pl.lit("worse"))

    formulas = {f"{name}_diff": difference, **normal_interval(difference, variance).columns(f"{name}_diff")}
    if measure.statistics:
        formulas[f"{name}_p"] = 2 * one_sided_p(z)
    formulas[f"{name}_verdict"] = pl.when(is_clear).then(direction).otherwise(pl.lit("unclear"))
    return formulas


def _are_cut_alike() -> pl.Expr:
    """A cut that keeps a large tie whole goes deeper, where any model has less lift."""
    gap = (of_model(DEPTH) - of_against(DEPTH)).abs()
    return gap <= _ALIKE_DEPTHS * pl.min_horizontal(of_model(DEPTH), of_against(DEPTH))


def _difference_at_one_depth(of_cut: pl.Expr, of_tie: pl.Expr) -> pl.Expr:
    """The difference, if the deeper cut gave back so much of its tie that both reach the same depth."""
    depth = pl.min_horizontal(of_model(DEPTH), of_against(DEPTH))

    def at_that_depth(of: Callable[[pl.Expr], pl.Expr]) -> pl.Expr:
        given_back = of(DEPTH) - depth
        change = ratio((of(of_cut) - of(of_tie)) * given_back, depth)
        return of(of_cut) + pl.when(given_back > 0).then(change).otherwise(0)

    return at_that_depth(of_model) - at_that_depth(of_against)


def _smaller(first: pl.Expr, second: pl.Expr) -> pl.Expr:
    """The one that is nearer to 0, or 0 if their signs differ."""
    return second.clip(pl.min_horizontal(first, 0.0), pl.max_horizontal(first, 0.0))


def _swapped(options: Options) -> Formulas:
    """What both headline cuts select, and what each selects alone."""
    products = {"rows": ROWS}
    if captured := outcome_of(options).captured:
        products[captured] = OUTCOME
    formulas = {}
    for name, product in products.items():
        both = selected_by_both(product)
        formulas[f"{name}_both"] = both
        formulas[f"{name}_only_model"] = remainder(of_model(cumulative(product)), both)
        formulas[f"{name}_only_against"] = remainder(of_against(cumulative(product)), both)
    return formulas


def _kept(formulas: Formulas) -> Formulas:
    """The columns that these formulas have already given."""
    return {name: pl.col(name) for name in formulas}
