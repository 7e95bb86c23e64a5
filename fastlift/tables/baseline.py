"""An earlier run's cut-offs, matched to today's models and segments."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fastlift.arrays import Array
from fastlift.errors import FastliftError
from fastlift.measures.binning import Bands, depth_shares
from fastlift.observations import Observation, OtherWeights, PooledBandsStandIn
from fastlift.options import Depth, Options
from fastlift.ranking.groups import Groups
from fastlift.ranking.tally import POOLED
from fastlift.rows.scores import Score
from fastlift.tables.matching import UNMATCHED, match_segments, match_series
from fastlift.tables.observing import some_segments
from fastlift.tables.run import Run
from fastlift.text import as_argument, counted, listed

_MOST_LISTED_DEPTHS = 20


@dataclass(frozen=True)
class Baseline:
    """The run that `--cutoffs-from` or `--baseline` names.

    Attributes:
        name: How messages refer to it.
        is_for_check: Then today's `--by` columns stand for the baseline's, whatever they are called.
    """

    run: Run
    name: str
    is_for_check: bool = False

    @property
    def options(self) -> Options:
        return self.run.record.options

    def match_series(self, scores: list[Score]) -> list[int]:
        """The index of the baseline's series for each of today's scores."""
        return match_series(scores, self.run.record)

    def match_groups(self, groups: Groups) -> Array:
        """The baseline's group for each of today's, or `UNMATCHED`. Today's segments may be finer."""
        saved_specs = [spec.casefold() for spec in self.options.by]
        specs = [key.spec.casefold() for key in groups.plan.keys]
        if self.is_for_check and len(saved_specs) != len(specs):
            raise FastliftError(
                f"A check keeps the baseline's segments, which have {counted(len(saved_specs), 'column')}. "
                "Use --by only to give their new names"
            )

        matched = np.full(groups.count, UNMATCHED)
        matched[POOLED] = POOLED
        has_every_column = set(saved_specs) <= set(specs) or self.is_for_check
        if saved_specs and has_every_column:
            renamed = (position for position, spec in enumerate(specs) if spec not in saved_specs)
            positions = [specs.index(spec) if spec in specs else next(renamed) for spec in saved_specs]
            matched = match_segments(groups.segments[:, positions], self.run.segments)
            had_rows = self._per_group("rows") > 0
            matched = np.where(had_rows[matched], matched, UNMATCHED)
        if not self.is_for_check and (matched[POOLED + 1 :] == UNMATCHED).all():
            self._refuse_if_split_by_date(specs)
        return matched

    def bands(self, groups: Groups) -> list[Bands]:
        """The saved cut-offs and shares for each of today's scores. A new segment gets the pooled rows'."""
        if bool(groups.plan.options.exposure) != bool(self.options.exposure):
            raise FastliftError(
                "Only one of this run and its baseline has --exposure, so their depths differ. Use it in both"
            )
        lenders = _or_pooled(self._lending_groups(groups))
        bands = []
        for series, score in zip(self.match_series(groups.plan.scores), groups.plan.scores, strict=True):
            cutoffs = self._in_precision_of(score, series, self._cutoffs(series))
            cutoffs = cutoffs[:, :-1]  # the last bin takes all the other rows
            shares = np.diff(self.run.array("gains", "cutoff_depth", series), prepend=0)
            headline_depth = None
            if self.is_for_check:
                depths = self.run.array("summary", "at_depth", series)
                headline_depth = np.where(depths > 0, depths, depths[POOLED])[lenders]
            profit_cutoff = None
            if self.options.wants_profit and groups.plan.options.wants_profit and self._has_profit(series):
                profit_cutoff = self._in_precision_of(score, series, self._best_cutoffs(series))[lenders]
            bands.append(Bands(cutoffs[lenders], shares[lenders], headline_depth, profit_cutoff))
        return bands

    def observations(self, groups: Groups) -> Iterator[Observation]:
        """Where today's rows are not quite comparable with the baseline's."""
        options = groups.plan.options
        if bool(options.weight) != bool(self.options.weight) or options.base_rate != self.options.base_rate:
            yield OtherWeights()
        new_segments = np.flatnonzero(self._lending_groups(groups)[POOLED + 1 :] == UNMATCHED)
        if len(new_segments):
            yield PooledBandsStandIn(some_segments(groups, new_segments))

    def cutoffs_at(self, depth: Depth, groups: Groups) -> Array:
        """The first score's saved cut-off at a depth, for each of today's groups."""
        series = self.match_series(groups.plan.scores)[0]
        cutoffs = self._in_precision_of(groups.plan.scores[0], series, self._saved_cutoffs_at(depth, series))
        if "overall" in (self.options.rank, groups.plan.options.rank):
            return np.full(groups.count, cutoffs[POOLED])
        return np.asarray(cutoffs[_or_pooled(self.match_groups(groups))])

    def _saved_cutoffs_at(self, depth: Depth, series: int) -> Array:
        """For each of the baseline's own groups."""
        if depth == self.options.at_depth:
            return self._signed(self._per_group("score_at", series), series)

        has_fixed_cutoffs = self.run.has_column("cutoff")
        bin_depths = [] if has_fixed_cutoffs else self.options.bin_depths
        if depth not in bin_depths:
            saved_depths = list(dict.fromkeys(map(str, [self.options.at_depth, *bin_depths[:-1]])))
            raise FastliftError(
                f"The baseline has no cut-off at {depth}. Give --top one of "
                f"{listed(saved_depths, _MOST_LISTED_DEPTHS)}, or run the baseline again with --at {depth}"
            )
        # Where depths are numbers of rows and shares mixed, their order differs between groups.
        sizes = self._per_group("exposure" if self.options.exposure else "rows", series)
        earlier_bins = (depth_shares(bin_depths, sizes) < depth_shares([depth], sizes)).sum(axis=1)
        return np.asarray(self._cutoffs(series)[np.arange(self.run.groups), earlier_bins])

    def _refuse_if_split_by_date(self, specs: list[str]) -> None:
        """A baseline by region and month matches none of today's regions, though the user surely meant it to."""
        columns = zip(self.options.by, self.run.segments, strict=True)
        shared = [spec for spec, keys in columns if not keys.dtype.is_temporal() and spec.casefold() in specs]
        if shared and len(self.options.by) > len(shared):
            raise FastliftError(
                f"The baseline is split by {listed(self.options.by)}, so it has no cut-offs for today's segments, and "
                "its pooled ones would show a drift that is not there. "
                f"Run it again with --by {as_argument(','.join(shared))}"
            )

    def _lending_groups(self, groups: Groups) -> Array:
        """The baseline's group whose cut-offs each of today's takes, or `UNMATCHED`."""
        matched = self.match_groups(groups)
        had_cutoffs_per_segment = self.options.rank != "overall" and not self.options.cutoffs
        if groups.plan.options.rank == "overall" and had_cutoffs_per_segment:
            matched[POOLED + 1 :] = UNMATCHED
        return matched

    def _cutoffs(self, series: int) -> Array:
        """The worst score that each bin takes, signed so that higher is better, with shape (groups, bins)."""
        if self.run.has_column("cutoff"):
            column = "cutoff"
        elif self.run.record.series[series].low:
            column = "score_max"
        else:
            column = "score_min"
        cutoffs = self._signed(self.run.array("gains", column, series), series)
        if self.options.rank == "overall":
            cutoffs[POOLED + 1 :] = cutoffs[POOLED]
        return np.fmin.accumulate(cutoffs, axis=1)  # an empty bin ends where the one before it does

    def _has_profit(self, series: int) -> bool:
        """A campaign that did not look randomized has none."""
        return not np.isnan(self._per_group("best_profit", series)[POOLED])

    def _best_cutoffs(self, series: int) -> Array:
        """The signed cut-off that earned each group the most, with shape (groups, 1). It is NaN if none earned."""
        column = "best_profit_cutoff" if self.run.has_column("best_profit_cutoff") else "best_profit_score"  # format 1
        return self._signed(self.run.array("summary", column, series), series)

    def _in_precision_of(self, score: Score, series: int, cutoffs: Array) -> Array:
        """0.8 as Float32 is not 0.8 as Float64. Where the runs differ, compare as Float32 would."""
        if self.run.record.series[series].float32 == score.is_float32:
            return cutoffs
        with np.errstate(over="ignore"):
            rounded = cutoffs.astype(np.float32)
        if score.is_float32:
            return rounded.astype(float)
        # Every Float64 down to halfway to the next Float32 would round to the cut-off.
        next_below = np.nextafter(rounded, np.float32(-np.inf))
        return np.asarray((rounded.astype(float) + next_below) / 2)

    def _per_group(self, column: str, series: int = 0) -> Array:
        return self.run.array("summary", column, series).ravel()

    def _signed(self, scores: Array, series: int) -> Array:
        sign = -1.0 if self.run.record.series[series].low else 1.0
        return sign * scores


def _or_pooled(matched: Array) -> Array:
    return np.where(matched == UNMATCHED, POOLED, matched)
