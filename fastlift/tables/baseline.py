"""An earlier run's cut-offs, matched to today's models and segments."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.errors import FastliftError
from fastlift.measures.binning import Bands, depth_shares
from fastlift.observations import Observation, OtherWeights, PooledBandsStandIn
from fastlift.options import Depth, Options
from fastlift.ranking.groups import Groups
from fastlift.ranking.tally import POOLED
from fastlift.rows.labels import canonical
from fastlift.rows.scores import Score
from fastlift.tables.observing import some_segments
from fastlift.tables.run import Run
from fastlift.text import as_argument, counted, listed, one_of


@dataclass(frozen=True)
class Baseline:
    run: Run
    name: str
    is_for_check: bool = False  # then today's `--by` columns stand for the baseline's, whatever they are called

    @property
    def options(self) -> Options:
        return self.run.record.options

    def match_series(self, scores: list[Score]) -> list[int]:
        """The baseline's series for each of today's."""
        saved = self.run.record.series
        if {own.class_name for own in saved} != {own.class_name for own in scores}:
            raise FastliftError("This run and its baseline differ in --classes, so their cut-offs do not match")
        is_alike = any(len({o.name for o in side}) > len({o.name.casefold() for o in side}) for side in (saved, scores))
        key = str if is_alike else str.casefold  # case matters only where it tells two models apart
        names, today = (list(dict.fromkeys(key(own.name) for own in side)) for side in (saved, scores))
        # A renamed column takes the place that is left.
        left = (name for name in names if name not in today and len(names) == len(today))
        renamed = {name: name if name in names else next(left, None) for name in today}
        places = {(key(own.name), own.class_name): place for place, own in enumerate(saved)}
        found = []
        for score in scores:
            if (name := renamed[key(score.name)]) is None:
                raise FastliftError(
                    f"The baseline has no model {as_argument(score.name)}. Use {one_of('--score', self.options.score)}"
                )
            found.append(places[name, score.class_name])
            if (low := saved[found[-1]].low) != score.low:
                spec = as_argument(score.name + (":low" if low else ""))
                raise FastliftError(f"The baseline ranks in the other direction. Use --score {spec}")
        return found

    def match_groups(self, groups: Groups) -> Array:
        """The baseline's group for each of today's, or -1. Today's segments may be finer than the baseline's."""
        saved, specs = [spec.casefold() for spec in self.options.by], [key.spec.casefold() for key in groups.plan.keys]
        if self.is_for_check and len(saved) != len(specs):
            raise FastliftError(
                f"A check keeps the baseline's segments, which have {counted(len(saved), 'column')}. "
                "Use --by only to give their new names"
            )
        matched = np.array([POOLED] + [-1] * (groups.count - 1))
        if saved and (set(saved) <= set(specs) or self.is_for_check):
            left = (place for place, spec in enumerate(specs) if spec not in saved)
            places = [specs.index(spec) if spec in specs else next(left) for spec in saved]
            matched = match_segments(groups.segments[:, places], self.run.segments)
            matched = np.where(self.run.array("summary", "rows")[matched, 0] > 0, matched, -1)
        kinds = [
            spec for spec, keys in zip(self.options.by, self.run.segments, strict=True) if not keys.dtype.is_temporal()
        ]
        shared = [spec for spec in kinds if spec.casefold() in specs]
        if shared and len(saved) > len(shared) and not self.is_for_check and (matched[1:] < 0).all():
            raise FastliftError(
                f"The baseline is split by {listed(self.options.by)}, so it has no cut-offs for today's segments, and "
                "its pooled ones would show a drift that is not there. "
                f"Run it again with --by {as_argument(','.join(shared))}"
            )
        return matched

    def bands(self, groups: Groups) -> list[Bands]:
        """For each of today's scores."""
        if bool(groups.plan.options.exposure) != bool(self.options.exposure):
            raise FastliftError(
                "Only one of this run and its baseline has --exposure, so their depths differ. Use it in both"
            )
        own, bands = np.maximum(self._lending_groups(groups), POOLED), []
        for series, score in zip(self.match_series(groups.plan.scores), groups.plan.scores, strict=True):
            shares = np.diff(self.run.array("gains", "cutoff_depth", series), prepend=0)
            depths = self.run.array("summary", "at_depth", series)
            headline = np.where(depths > 0, depths, depths[POOLED])[own] if self.is_for_check else None
            cutoffs = self._in_precision_of(score, series, self._cutoffs(series))
            bands.append(Bands(cutoffs[own, :-1], shares[own], headline))
        return bands

    def observations(self, groups: Groups) -> Iterator[Observation]:
        options = groups.plan.options
        if (bool(options.weight), options.base_rate) != (bool(self.options.weight), self.options.base_rate):
            yield OtherWeights()
        if len(lacking := np.flatnonzero(self._lending_groups(groups)[1:] < 0)):
            yield PooledBandsStandIn(some_segments(groups, lacking))

    def cutoffs_at(self, depth: Depth, groups: Groups) -> Array:
        """The first score's saved cut-off at a depth, for each of today's groups."""
        series, run = self.match_series(groups.plan.scores)[0], self.run
        has_depths = not run.has_column("cutoff")
        if depth == self.options.at_depth:
            cutoffs = self._signed(run.array("summary", "score_at", series), series)[:, 0]
        elif has_depths and depth in self.options.bin_depths:
            sizes = run.array("summary", "exposure" if self.options.exposure else "rows", series)[:, 0]
            bins = (depth_shares(self.options.bin_depths, sizes) < depth_shares([depth], sizes)).sum(axis=1)
            cutoffs = self._cutoffs(series)[np.arange(run.groups), bins]
        else:
            saved = [self.options.at_depth, *(self.options.bin_depths[:-1] if has_depths else [])]
            raise FastliftError(
                f"The baseline has no cut-off at {depth}. Give --top one of "
                f"{listed(list(dict.fromkeys(map(str, saved))), 20)}, or run the baseline again with --at {depth}"
            )
        cutoffs = self._in_precision_of(groups.plan.scores[0], series, cutoffs)
        if "overall" in (self.options.rank, groups.plan.options.rank):
            return np.full(groups.count, cutoffs[POOLED])
        return np.asarray(cutoffs[np.maximum(self.match_groups(groups), POOLED)])

    def _lending_groups(self, groups: Groups) -> Array:
        matched = self.match_groups(groups)
        if groups.plan.options.rank == "overall" and self.options.rank != "overall" and not self.options.cutoffs:
            matched[1:] = -1
        return matched

    def _cutoffs(self, series: int) -> Array:
        """The worst score that each bin takes, signed so that higher is better."""
        name = "score_max" if self.run.record.series[series].low else "score_min"
        cutoffs = self._signed(
            self.run.array("gains", "cutoff" if self.run.has_column("cutoff") else name, series), series
        )
        if self.options.rank == "overall":
            cutoffs[1:] = cutoffs[POOLED]
        return np.fmin.accumulate(cutoffs, axis=1)  # an empty bin ends where the one before it does

    def _in_precision_of(self, score: Score, series: int, cutoffs: Array) -> Array:
        """0.8 as Float32 is not 0.8 as Float64. Where the runs differ, compare as Float32 would."""
        if self.run.record.series[series].float32 == score.is_float32:
            return cutoffs
        with np.errstate(over="ignore"):
            rounded = cutoffs.astype(np.float32)
        below = rounded if score.is_float32 else np.nextafter(rounded, np.float32(-np.inf))
        return np.asarray((rounded.astype(float) + below) / 2)

    def _signed(self, scores: Array, series: int) -> Array:
        return scores * (-1.0 if self.run.record.series[series].low else 1.0)


def match_segments(ours: pl.DataFrame, theirs: pl.DataFrame) -> Array:
    """Their group for each of ours, pooled first, or -1."""
    pairs = zip(ours.dtypes, theirs.dtypes, strict=True)
    is_typed = [any(dtype.is_numeric() or dtype == pl.Boolean for dtype in pair) for pair in pairs]
    ours = _as_text(ours, is_typed)
    theirs = _as_text(theirs, is_typed).with_row_index("group", offset=1).unique(ours.columns, keep="first")
    found = ours.join(theirs, on=ours.columns, how="left", nulls_equal=True, maintain_order="left")
    return np.append(POOLED, found["group"].cast(pl.Int64).fill_null(-1).to_numpy())


def _as_text(segments: pl.DataFrame, is_typed: list[bool]) -> pl.DataFrame:
    """Segments as any format holds them. Where either run has a typed column, 7 is "7.0" and true is "True"."""
    columns = {}
    for place, values in enumerate(segments):
        texts = values.cast(pl.String).to_list()
        columns[f"key{place}"] = [text and canonical(text) for text in texts] if is_typed[place] else texts
    return pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))
