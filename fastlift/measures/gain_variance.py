"""How far gain and lift would move in another sample of rows.

Each row has an *influence*: how much its presence moves the gain. The variance of the gain is the sum of the squares
of the rows' influences (Ash and Hughes-Oliver 2022, extended here to weights and ties). A row's influence is

    weight * (outcome * (selected - gain) + exposure * rate * (depth - selected)) / total outcome

`selected` is 1 for a row above the cut, 0 for one below it, and the share that is taken for one in its tie. The
first term is direct: a selected positive raises the gain, and one that is missed lowers it. The second is indirect:
a further selected row pushes others out of the fixed depth, and those held positives at the `rate` around the cut.

Rows in the same place share both brackets, so the sum of the squares follows from each place's sums alone.
"""

from functools import partial
from typing import NamedTuple

import polars as pl

from fastlift.measures.clusters import ONE, Term, allowing_for_clusters, difference_allowing_for_clusters, scaled
from fastlift.measures.distributions import Z
from fastlift.measures.effective import effective_positives
from fastlift.measures.formulas import ROUNDING, added, ratio, reading, step, unless_rounding
from fastlift.measures.pairs import ABOVE_TIE, BELOW_TIE, IN_TIE, PLACES, of_against, of_model, overlap
from fastlift.measures.products import OUTCOME_BY_SIZE, OUTCOME_SQUARES, SIZE_SQUARES
from fastlift.measures.statistics import Interval, normal_interval, tail_allowance
from fastlift.measures.sums import DEPTH, EDGE, GROUP, HAS_NEGATIVE_OUTCOMES, SumOf, cumulative, total
from fastlift.options import Options
from fastlift.outcomes import outcome_of
from fastlift.ranking.sums import OUTCOME, POSITIVES, SIDES, SIZE, Product
from fastlift.ranking.tally import POOLED

_SUMS_IN = {ABOVE_TIE: EDGE.above_tie, IN_TIE: EDGE.in_tie, BELOW_TIE: EDGE.below_tie}
_SELECTED_IN = {ABOVE_TIE: pl.lit(1.0), IN_TIE: EDGE.tie_share, BELOW_TIE: pl.lit(0.0)}

_LEAST_VARIANCE = 1e-14  # where outcomes of both signs cancel, rounding alone can leave this much

_IS_FIXED = reading("is a fixed cut-off", lambda model: model.edges.is_fixed)
_LOCAL_RATE = reading("rate around the edge", lambda model: model.edges.local_rate)

# At a fixed cut-off no row is pushed out. The depth grows instead, which gain ignores and lift is divided by.
_RATE_FOR_GAIN = step("rate for gain", pl.when(_IS_FIXED).then(0.0).otherwise(_LOCAL_RATE).fill_null(0))
_RATE_FOR_LIFT = step(
    "rate for lift",
    pl.when(_IS_FIXED).then(ratio(cumulative(OUTCOME), cumulative(SIZE))).otherwise(_LOCAL_RATE).fill_null(0),
)


class _Influence(NamedTuple):
    """Of a row in one place, before the division by the total outcome."""

    per_outcome: pl.Expr
    per_exposure: dict[int | None, pl.Expr]  # by the row's side, or under None if it is the same for both


def gain_interval(gain: pl.Expr, options: Options) -> Interval:
    """The 95% interval of the gain at each edge."""
    has_fixed_cuts = options.cutoffs or options.cutoffs_from or options.rank == "overall" or options.ties == "keep"
    # Without fixed cuts the two rates are equal, and so gain and lift share their steps.
    rate = _RATE_FOR_GAIN if has_fixed_cuts else _RATE_FOR_LIFT
    return _interval(gain, _variance(gain, rate, options), options)


def lift_interval(gain: pl.Expr, options: Options) -> Interval:
    """The 95% interval of the lift at each edge."""
    of_gain = _interval(gain, _variance(gain, _RATE_FOR_LIFT, options), options)
    return Interval(ratio(of_gain.low, DEPTH), ratio(of_gain.high, DEPTH))


def lift_difference_variance(gain: pl.Expr, options: Options) -> pl.Expr:
    """The variance of one model's lift less another's, over the frame of pairs.

    A row's influence on a difference is the difference of its influences. It has one of three places under each
    model, which makes nine sets of rows.
    """
    influences = {place: _influence(place, gain, _RATE_FOR_LIFT, options) for place in PLACES}
    squares = []
    for against_place in PLACES:
        for model_place in PLACES:
            influence = _on_lift_difference(influences[against_place], influences[model_place])
            squares.append(_sum_of_squares(influence, partial(_sum_in_places, against_place, model_place)))
    # If both models select the same rows, the sums that are left over hold only rounding errors.
    largest_term = of_model(ratio(total(OUTCOME_SQUARES), DEPTH**2))
    independent = ratio(unless_rounding(added(squares), largest_term), of_model(total(OUTCOME)) ** 2)
    on_lift = scaled(_influence_of_folds(gain, _RATE_FOR_LIFT, options), ratio(1.0, DEPTH))
    variance = difference_allowing_for_clusters(independent, on_lift, options)
    if outcome_of(options).response.is_yes_or_no:
        return variance
    return variance * of_model(tail_allowance(options))


def _influence(place: int, gain: pl.Expr, rate: pl.Expr, options: Options) -> _Influence:
    selected = _SELECTED_IN[place]
    per_exposure = {}
    for side, depth in _depth_by_side(options).items():
        per_exposure[side] = step("influence per exposure", rate * (depth - selected))
    return _Influence(step("influence per outcome", selected - gain), per_exposure)


def _depth_by_side(options: Options) -> dict[int | None, pl.Expr]:
    depth = step("selected share of the size", ratio(cumulative(SIZE), total(SIZE)))
    if not options.base_rate:
        return {None: depth}
    # --base-rate fixes the pooled mix of classes, so a further row can only replace one of its own class. What it
    # adds to the selection is then measured against the share of that class which is selected, not of all rows.
    by_side: dict[int | None, pl.Expr] = {}
    for side in SIDES:
        within_class = ratio(cumulative(SIZE, among=side), total(SIZE, among=side))
        by_side[side] = pl.when(GROUP == POOLED).then(within_class).otherwise(depth)
    return by_side


def _sum_of_squares(influence: _Influence, sum_of: SumOf) -> pl.Expr:
    """Over the rows that `sum_of` covers. It expands (outcome * per_outcome + exposure * per_exposure) squared."""
    direct = sum_of(OUTCOME_SQUARES) * influence.per_outcome**2
    # Only the positives have an outcome.
    of_positives = influence.per_exposure[POSITIVES if POSITIVES in influence.per_exposure else None]
    crossed = 2 * sum_of(OUTCOME_BY_SIZE) * influence.per_outcome * of_positives
    indirect = added(sum_of(SIZE_SQUARES, among=side) * factor**2 for side, factor in influence.per_exposure.items())
    return direct + crossed + indirect


def _variance(gain: pl.Expr, rate: pl.Expr, options: Options) -> pl.Expr:
    squares = added(_sum_of_squares(_influence(place, gain, rate, options), _SUMS_IN[place]) for place in PLACES)
    independent = step("variance of the gain", ratio(squares.clip(lower_bound=0), total(OUTCOME) ** 2))
    return allowing_for_clusters(independent, _influence_of_folds(gain, rate, options), options)


def _influence_of_folds(gain: pl.Expr, rate: pl.Expr, options: Options) -> list[Term]:
    """The formula at the top, summed over a fold's rows."""
    terms = [Term(ONE, cumulative.in_folds(OUTCOME)), Term(-gain, total.in_folds(OUTCOME))]
    terms.append(Term(-rate, cumulative.in_folds(SIZE)))
    for side, depth in _depth_by_side(options).items():
        terms.append(Term(rate * depth, total.in_folds(SIZE, among=side)))
    return scaled(terms, ratio(1.0, total(OUTCOME)))


def _interval(gain: pl.Expr, variance: pl.Expr, options: Options) -> Interval:
    if outcome_of(options).response.is_yes_or_no:
        return _share_interval(gain, variance, effective_positives(options))
    as_share = _share_interval(
        gain, step("variance with the tail", variance * tail_allowance(options)), effective_positives(options)
    )
    # With negative outcomes a gain is no share: it can lie below 0 or above 1.
    is_certain = (DEPTH >= 1) | (variance <= _LEAST_VARIANCE)
    unbounded = normal_interval(gain, pl.when(is_certain).then(0.0).otherwise(variance))
    return Interval(
        low=pl.when(HAS_NEGATIVE_OUTCOMES).then(unbounded.low).otherwise(as_share.low),
        high=pl.when(HAS_NEGATIVE_OUTCOMES).then(unbounded.high).otherwise(as_share.high),
    )


def _share_interval(gain: pl.Expr, variance: pl.Expr, positives: pl.Expr) -> Interval:
    """Agresti and Coull's interval, for the number of binomial trials that would give this variance."""
    spread = step("binomial spread", gain * (1 - gain))

    # With hardly any positives on one side of the cut, the estimated variance is too small to trust. "Hardly any" is
    # fewer than the Z squared, or about four, trials that this interval itself adds.
    # Then there are no more trials than positives, and the gain is smoothed by two more on either side.
    is_lopsided = spread * positives < Z**2
    smoothed = step("smoothed gain", (gain * positives + 2) / (positives + 4))
    cautious = (variance / (smoothed * (1 - smoothed))).clip(lower_bound=ratio(1.0, positives))
    one_over_trials = pl.when(is_lopsided).then(cautious).otherwise(variance / spread)

    # Selecting everybody, or a share of one great tie, captures the same share in any sample. A tie shows as a
    # standard error that is only rounding, though the gain is neither 0 nor 1.
    is_certain = (DEPTH >= 1) | ((variance < ROUNDING**2) & (spread > ROUNDING))
    shrinkage = step("z squared over trials", pl.when(is_certain).then(0.0).otherwise(Z**2 * one_over_trials))

    centre = step("centre of the interval", (gain + shrinkage / 2) / (1 + shrinkage))
    margin = step("margin of the interval", (centre * (1 - centre) * shrinkage / (1 + shrinkage)).sqrt())
    return Interval((centre - margin).clip(lower_bound=0), (centre + margin).clip(upper_bound=1))


def _on_lift_difference(against: _Influence, model: _Influence) -> _Influence:
    """From a row's influences on two models' gains. Lift is gain over depth."""

    def difference(under_against: pl.Expr, under_model: pl.Expr) -> pl.Expr:
        return of_model(ratio(under_model, DEPTH)) - of_against(ratio(under_against, DEPTH))

    per_exposure = {
        side: difference(against.per_exposure[side], model.per_exposure[side]) for side in model.per_exposure
    }
    return _Influence(difference(against.per_outcome, model.per_outcome), per_exposure)


def _sum_in_places(against_place: int, model_place: int, product: Product, among: int | None = None) -> pl.Expr:
    """The sum over the rows in one place under each model.

    The scan counts only the rows that neither model puts below its tie. The others are what is left over.
    """
    counted_places = (ABOVE_TIE, IN_TIE)
    if against_place == BELOW_TIE:
        whole = of_model(_SUMS_IN[model_place](product, among))
        return whole - added(_sum_in_places(place, model_place, product, among) for place in counted_places)
    if model_place == BELOW_TIE:
        whole = of_against(_SUMS_IN[against_place](product, among))
        return whole - added(_sum_in_places(against_place, place, product, among) for place in counted_places)
    return overlap(against_place, model_place, product, among)
