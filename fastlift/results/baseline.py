"""An earlier run's cut-offs, matched to today's models and segments."""

from pathlib import Path

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.errors import FastliftError
from fastlift.options import Depth, Folder
from fastlift.ranking.census import Census
from fastlift.ranking.tally import POOLED
from fastlift.results.result import Result, load
from fastlift.results.store import local_folder
from fastlift.rows.labels import canonical
from fastlift.rows.scores import Score
from fastlift.tables.edges import Bands, depth_shares
from fastlift.tables.notes import name_segments
from fastlift.text import counted, listed, quoted


class Baseline:
    def __init__(self, saved: Folder | Result, *, for_check: bool = False) -> None:
        """In a check, today's `--by` columns stand for the baseline's whatever they are called."""
        self.folder: Path | None = None if isinstance(saved, Result) else local_folder(saved)
        self.name = str(self.folder or "(a Result)")
        self.result = saved if isinstance(saved, Result) else load(saved)
        self.options = self.result.record.options
        self.bins = self.result.gains.height // self.result.summary.height
        self._for_check = for_check

    def match_models(self, census: Census) -> list[int]:
        saved, scores = self.result.record.models, census.plan.scores
        names = [model.name.casefold() for model in saved]
        places = [names.index(score.name.casefold()) if score.name.casefold() in names else None for score in scores]
        if len(saved) == len(scores):  # a renamed column takes the place that is left
            left = (place for place in range(len(saved)) if place not in places)
            places = [next(left) if place is None else place for place in places]
        for score, place in zip(scores, places, strict=True):
            if place is None:
                raise FastliftError(
                    f"The baseline has no model {quoted(score.name)}. "
                    f"Give --score one of: {listed([quoted(spec) for spec in self.options.score], 20)}"
                )
            if saved[place].low != score.low:
                spec = score.name + (":low" if saved[place].low else "")
                raise FastliftError(f"The baseline ranks in the other direction. Use --score {quoted(spec)}")
        return [place for place in places if place is not None]

    def match_groups(self, census: Census) -> Array:
        """The baseline's group for each of today's, or -1."""
        saved, specs = (
            [spec.casefold() for spec in self.options.by],
            [key.spec.casefold() for key in census.plan.keys],
        )
        order = list(range(len(saved)))
        if sorted(saved) == sorted(specs):
            order = [saved.index(spec) for spec in specs]
        elif self._for_check and len(saved) != len(specs):
            raise FastliftError(
                f"A check keeps the baseline's segments, which have {counted(len(saved), 'column')}. "
                "Use --by only to give their new names"
            )
        elif not self._for_check:
            order = []
        if not order:
            return np.array([POOLED] + [-1] * (census.groups - 1))
        groups = match_segments(census.segments, self.result.segments[:, order])
        return np.where(self.result.by_group(self.result.summary, "rows", 0)[groups, 0] > 0, groups, -1)

    def bands(self, census: Census) -> tuple[list[Bands], list[str]]:
        """Each of today's models' bands, and notes on how they were matched."""
        options, groups = census.plan.options, self.match_groups(census)
        if bool(options.exposure) != bool(self.options.exposure):
            raise FastliftError(
                "Only one of this run and its baseline has --exposure, so their depths differ. Use it in both"
            )
        notes = []
        if (bool(options.weight), options.base_rate) != (bool(self.options.weight), self.options.base_rate):
            notes.append("This run and its baseline differ in --weight or --base-rate, which can move PSI.")
        if options.rank == "overall" != self.options.rank and not self.options.cutoffs:
            groups[1:] = -1
        if (groups < 0).any():
            lacking = name_segments(census, np.flatnonzero(groups[1:] < 0))
            notes.append(f"The baseline's pooled cut-offs and shares stand in for {lacking}.")
        groups = np.maximum(groups, POOLED)
        bands = []
        for model, score in zip(self.match_models(census), census.plan.scores, strict=True):
            shares = np.diff(self.result.by_group(self.result.gains, "cutoff_depth", model), prepend=0)
            depths = self.result.by_group(self.result.summary, "at_depth", model)
            headline = np.where(depths > 0, depths, depths[POOLED])[groups] if self._for_check else None
            cutoffs = self._in_precision_of(score, model, self._cutoffs(model))
            bands.append(Bands(cutoffs[groups, :-1], shares[groups], headline))
        return bands, notes

    def cutoffs_at(self, depth: Depth, census: Census) -> Array:
        """The first model's saved cut-off at a depth, for each of today's groups."""
        model, summary = self.match_models(census)[0], self.result.summary
        has_depths = not self.result.has_column("cutoff")
        if depth == self.options.at_depth:
            cutoffs = self._signed(self.result.by_group(summary, "score_at", model), model)[:, 0]
        elif has_depths and depth in self.options.bin_depths:
            sizes = self.result.by_group(summary, "exposure" if self.options.exposure else "rows", model)[:, 0]
            bins = (depth_shares(self.options.bin_depths, sizes) < depth_shares([depth], sizes)).sum(axis=1)
            cutoffs = self._cutoffs(model)[np.arange(self.result.groups), bins]
        else:
            saved = [self.options.at_depth, *(self.options.bin_depths[:-1] if has_depths else [])]
            raise FastliftError(
                f"The baseline has no cut-off at {depth}. Give --top one of "
                f"{listed(list(dict.fromkeys(map(str, saved))), 20)}, or run the baseline again with --at {depth}"
            )
        cutoffs = self._in_precision_of(census.plan.scores[0], model, cutoffs)
        is_pooled = "overall" in (self.options.rank, census.plan.options.rank)
        return np.asarray(cutoffs[np.maximum(self.match_groups(census), POOLED) * (not is_pooled)])

    def _cutoffs(self, model: int) -> Array:
        """The worst score that each bin takes, signed so that higher is better."""
        name = "score_max" if self.result.record.models[model].low else "score_min"
        is_fixed = self.result.has_column("cutoff")
        cutoffs = self._signed(self.result.by_group(self.result.gains, "cutoff" if is_fixed else name, model), model)
        if self.options.rank == "overall":
            cutoffs[1:] = cutoffs[POOLED]
        return np.fmin.accumulate(cutoffs, axis=1)  # an empty bin ends where the one before it does

    def _in_precision_of(self, score: Score, model: int, cutoffs: Array) -> Array:
        """0.8 as Float32 is not 0.8 as Float64. Where the runs differ, compare as Float32 would."""
        if self.result.record.models[model].float32 == (score.dtype == pl.Float32):
            return cutoffs
        with np.errstate(over="ignore"):
            rounded = cutoffs.astype(np.float32)
        below = rounded if score.dtype == pl.Float32 else np.nextafter(rounded, np.float32(-np.inf))
        return np.asarray((rounded.astype(float) + below) / 2)

    def _signed(self, scores: Array, model: int) -> Array:
        return scores * (-1.0 if self.result.record.models[model].low else 1.0)


def match_segments(ours: pl.DataFrame, theirs: pl.DataFrame) -> Array:
    """Their group for each of ours, pooled first, or -1."""
    if not ours.width:
        return np.array([POOLED])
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
