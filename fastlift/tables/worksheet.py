"""Gather the measures' formulas, and evaluate them over the frame of sums."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from fastlift.measures import measures_for
from fastlift.measures.binned import Binned
from fastlift.measures.comparison import Comparison
from fastlift.measures.formulas import Formulas, as_columns, columns_in, evaluated, prerequisites
from fastlift.measures.measure import Measure
from fastlift.measures.sums import GROUP, IS_HEADLINE, MODEL, Cut
from fastlift.options import Options
from fastlift.ranking.marks import Objective, Statistic
from fastlift.ranking.sums import RUNNING, Derived, Product
from fastlift.rows.plan import ModelKind

_KEYS: Formulas = {"model": MODEL, "group": GROUP}


class Results(NamedTuple):
    """What the formulas give. The first three start with `model` and `group`, which hold numbers."""

    gains: pl.DataFrame  # a row per model, group and bin
    summary: pl.DataFrame  # a row per model and group
    diagnostics: pl.DataFrame  # likewise: the summary's columns, and those that only observations read
    to_compare: pl.DataFrame  # likewise: the columns of the frame of sums that comparisons need, if any


class Worksheet:
    """Everything that the measures of one kind of model ask for: of the scan, and then of the frame of sums."""

    def __init__(self, measures: Sequence[Measure], comparison: Comparison | None) -> None:
        self.measures = measures
        self.comparison = comparison

        self.sums: list[Product] = []
        self.derived: list[Derived] = []
        self.overlap_sums: list[Product] = []
        self.fold_sums: list[Product] = list(RUNNING)
        self.fold_cuts: list[Cut] = []
        self.depths: list[float] = []
        self.forecasts = any(measure.forecasts for measure in measures)
        self.objectives: list[Objective] = []
        self.statistics: list[Statistic] = []
        gains = dict(_KEYS)
        summary = dict(_KEYS)
        diagnostics: Formulas = {}
        for measure in measures:
            self.sums += measure.sums
            self.derived += measure.derived
            self.overlap_sums += measure.overlap_sums
            self.fold_sums += measure.fold_sums
            self.fold_cuts += [cut for cut in measure.fold_cuts if cut not in self.fold_cuts]
            self.depths += measure.depths
            self.objectives += measure.objectives
            self.statistics += measure.statistics
            gains |= measure.gains()
            summary |= measure.summary()
            diagnostics |= measure.diagnostics()

        self._gains = as_columns(gains)
        self._summary_names = list(summary)
        self._diagnostics = as_columns(summary | diagnostics)
        self._to_compare = sorted(comparison.columns.from_sums) if comparison else []
        self._read_at_bin_ends = sorted(set(columns_in([IS_HEADLINE, *self._gains])))
        self._read_at_headline = sorted({*columns_in([IS_HEADLINE, *self._diagnostics]), *self._to_compare})
        self._prerequisites = prerequisites([*self._read_at_bin_ends, *self._read_at_headline])

    def evaluate(self, models: Sequence[Binned]) -> Results:
        """Evaluate the formulas for some models, which must hold the same chunk of groups."""
        sums = self._prerequisites.frame(models, groups=len(models[0].group_numbers), edges=models[0].edge_count)
        at_headline = sums[self._read_at_headline].filter(IS_HEADLINE)
        at_bin_ends = sums[self._read_at_bin_ends].filter(~IS_HEADLINE)
        gains = evaluated(at_bin_ends, self._gains)
        diagnostics = evaluated(at_headline, self._diagnostics)
        summary = diagnostics[self._summary_names]
        return Results(gains, summary, diagnostics, at_headline[self._to_compare])


@lru_cache(maxsize=16)  # building the expressions takes as long as evaluating them on a small input
def worksheet_for(options: Options, kind: ModelKind, *, compares: bool) -> Worksheet:
    """The worksheet of one kind of model. `compares` says whether such models will be compared with one another."""
    measures = measures_for(options, kind)
    return Worksheet(measures, Comparison(measures, options) if compares else None)
