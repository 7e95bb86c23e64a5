"""Whether a campaign's arms are equally mixed everywhere. Where they are not, their difference is no effect.

If the better customers were treated more often, the treated do better even when the treatment does nothing. So a group
has the status `not_randomized` if its treated share varies with a score, and the pooled rows also if it varies between
the segments. With `--propensity` the shares are weighted, which evens out whatever that column explains.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from fastlift.arrays import Array, ratio
from fastlift.measures.distributions import is_beyond_chance
from fastlift.observations import ArmsDifferBySegment, NotRandomized, Observation
from fastlift.ranking.groups import Groups
from fastlift.ranking.tally import POOLED
from fastlift.tables.chunks import NumberedTables
from fastlift.tables.columns import COLUMNS

NOT_RANDOMIZED = "not_randomized"

_LEAST_IMBALANCE = 0.02  # between the treated shares, as a share of the smaller arm
# A sound campaign loses its effect if this test errs, so it takes stronger evidence than the usual 5%.
_IMBALANCE_P = 0.001
_IMBALANCE_P_OF_ALL_SEGMENTS = 0.005
_LEAST_TRIALS = 30  # effective rows. With fewer, Pearson's test raises false alarms
_LACKS_AN_ARM = pl.col("status").is_in(["no_treated", "no_control"])


class _Shares(NamedTuple):
    """One model's diagnostics of that name. Each array has a value per group."""

    treated_share: Array
    arm_trials: Array
    imbalance: Array
    bins_with_rows: Array
    least_treated_share: Array
    most_treated_share: Array

    @property
    def smaller_share(self) -> Array:
        return np.asarray(np.minimum(self.treated_share, 1 - self.treated_share))


def without_unsound_effects(tables: NumberedTables, groups: Groups) -> tuple[NumberedTables, list[Observation]]:
    """Set the status of each group that does not look randomized, and null its effect and its profit."""
    is_unsound = np.zeros(groups.count, dtype=bool)
    observations: list[Observation] = []
    for model_index, score in enumerate(groups.plan.scores):
        diagnostics = tables.diagnostics.filter(model=model_index)
        shares = _Shares(*(diagnostics[name].cast(pl.Float64).to_numpy() for name in _Shares._fields))
        varies = _varies_with_score(shares)
        if varies[POOLED]:
            lowest = shares.least_treated_share[POOLED]
            observations.append(NotRandomized(score.full_name, lowest, shares.most_treated_share[POOLED]))
        is_unsound |= varies

    # A segment's treated share is the same under every model, so the last model's will do.
    between_segments = arms_differ_by_segment(shares.treated_share, shares.arm_trials)
    if between_segments:
        observations.append(between_segments)
        is_unsound[POOLED] = True
    if not is_unsound.any():
        return tables, observations

    in_unsound_group = pl.col("group").is_in(np.flatnonzero(is_unsound).tolist())
    status = pl.when(in_unsound_group & ~_LACKS_AN_ARM).then(pl.lit(NOT_RANDOMIZED)).otherwise("status")
    tables = tables._replace(
        gains=_without_effects(tables.gains, in_unsound_group),
        summary=_without_effects(tables.summary, in_unsound_group).with_columns(status=status),
        diagnostics=tables.diagnostics.with_columns(status=status),
        comparisons=None if tables.comparisons is None else _without_effects(tables.comparisons, in_unsound_group),
    )
    return tables, observations


def _varies_with_score(shares: _Shares) -> Array:
    """Whether the treated share differs between each group's bins."""
    degrees = np.maximum(shares.bins_with_rows - 1, 0)
    is_material = shares.most_treated_share - shares.least_treated_share > _LEAST_IMBALANCE * shares.smaller_share
    statistic = _allowing_for_few(
        shares.imbalance, degrees, shares.treated_share, ratio(shares.bins_with_rows**2, shares.arm_trials)
    )
    is_testable = shares.arm_trials >= _LEAST_TRIALS
    p_values = np.full(len(degrees), min(_IMBALANCE_P, _IMBALANCE_P_OF_ALL_SEGMENTS / len(degrees)))
    p_values[POOLED] = _IMBALANCE_P
    varies = is_material & is_testable & is_beyond_chance(statistic, degrees, p_values)

    # Segments that are each too small to show it may show it together.
    others = is_material & ~varies
    others[POOLED] = False
    together = statistic[others].sum(keepdims=True)
    if varies[POOLED] and is_beyond_chance(together, degrees[others].sum(keepdims=True), _IMBALANCE_P).item():
        varies |= others
    return np.asarray(varies)


def arms_differ_by_segment(treated_shares: Array, arm_trials: Array) -> ArmsDifferBySegment | None:
    """Test the segments' treated shares against one another. The arrays have a value per group."""
    overall = treated_shares[POOLED]
    has_rows = np.flatnonzero(arm_trials[POOLED + 1 :] > 0) + 1
    if len(has_rows) < 2 or not 0 < overall < 1 or not arm_trials[POOLED] >= _LEAST_TRIALS:
        return None
    of_segments = treated_shares[has_rows]
    trials = arm_trials[has_rows]
    common = np.average(of_segments, weights=trials)  # with weights, that is more precise than the pooled share
    statistic = (trials * (of_segments - common) ** 2).sum(keepdims=True) / (overall * (1 - overall))

    degrees = np.array([len(has_rows) - 1.0])
    statistic = _allowing_for_few(statistic, degrees, overall, (1 / np.maximum(trials, 1)).sum())
    is_material = np.ptp(of_segments) > _LEAST_IMBALANCE * min(overall, 1 - overall)
    if is_material and is_beyond_chance(statistic, degrees, _IMBALANCE_P).item():
        return ArmsDifferBySegment(float(of_segments.min()), float(of_segments.max()))
    return None


def _allowing_for_few(statistic: Array, degrees: Array, share: Array, inverse_sizes: Array) -> Array:
    """Scale Pearson's statistic towards its mean, where bins or segments expect only a few rows of an arm.

    Their terms then vary by more than chi-squared ones do. `inverse_sizes` is the sum of one over each one's rows.
    """
    extra_variance = np.maximum(ratio(1.0, share * (1 - share)) - 6, 0) * inverse_sizes
    return np.asarray(degrees + (statistic - degrees) * np.sqrt(ratio(2 * degrees, 2 * degrees + extra_variance)))


def _without_effects(table: pl.DataFrame, in_unsound_group: pl.Expr) -> pl.DataFrame:
    effects = [name for name in table.columns if name in COLUMNS and COLUMNS[name].is_effect]
    verdicts = pl.selectors.ends_with("_verdict")
    return table.with_columns(
        pl.when(~in_unsound_group).then(pl.col(effects)),
        pl.when(~in_unsound_group).then(verdicts).otherwise(pl.lit("unclear")),
    )
