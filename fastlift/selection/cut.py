"""Find where `select` cuts each group, from the same tally as `run`."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fastlift.arrays import Array
from fastlift.engines.engine import Engine
from fastlift.errors import FastliftError
from fastlift.options import Depth, finite_number
from fastlift.ranking.census import Census
from fastlift.ranking.marks import Marks
from fastlift.ranking.narrow import narrow
from fastlift.results.baseline import Baseline
from fastlift.selection.picker import Picker
from fastlift.tables.curve import Curve


@dataclass(frozen=True)
class Rule:
    top: Depth | None
    cutoff: float | None
    baseline: Baseline | None

    @classmethod
    def parse(cls, top: Any, cutoff: Any, cutoffs_from: Any) -> Self:
        if (top is None) == (cutoff is None):
            raise FastliftError("Say where to cut with one of --top 10%, --top 500rows or --cutoff 0.8")
        if cutoffs_from is not None and top is None:
            raise FastliftError("--cutoffs-from needs the depth whose saved cut-off to apply. Use --top, not --cutoff")
        return cls(
            None if top is None else Depth.parse(top, "--top"),
            None if cutoff is None else finite_number(cutoff, "--cutoff"),
            None if cutoffs_from is None else Baseline(cutoffs_from),
        )


def find_cuts(engine: Engine, census: Census, rule: Rule, id_column: str | None) -> Picker:
    options, sizes = census.plan.options, census.totals.size.astype(np.int64)
    is_pooled = options.rank == "overall" or not census.plan.keys
    cells, unmarked = [census.cells[0].only(pooled=is_pooled)], np.empty((census.groups, 0))
    if rule.top and not rule.baseline:
        wanted = _whole_rows(rule.top, sizes)[:, None] * 1.0
        curve = Curve(narrow(engine, census, cells, [Marks(wanted, unmarked, [])])[0].tally, census.groups)
        cuts = curve.at_sizes(wanted)
        cuts.share[wanted == 0] = 0
        cuts = cuts.as_rule() if options.ties == "keep" else cuts
    else:
        if rule.baseline and rule.top:
            cutoffs = rule.baseline.cutoffs_at(rule.top, census)[:, None]
        else:
            cutoffs = np.broadcast_to(census.plan.scores[0].signed([rule.cutoff or 0.0]), (census.groups, 1))
        curve = Curve(narrow(engine, census, cells, [Marks(unmarked, cutoffs, [])])[0].tally, census.groups)
        cuts = curve.at_scores(cutoffs)
    rows = np.rint(curve.above(cuts, "size").size[:, 0]).astype(np.int64)
    return Picker(
        census.plan, census.keys, is_pooled, curve.score_at(cuts)[:, 0], rows, cuts.share[:, 0] < 1, sizes, id_column
    )


def _whole_rows(depth: Depth, sizes: Array) -> Array:
    if depth.in_rows:
        return np.minimum(min(math.floor(depth.amount), 2**62), sizes)
    return np.array([size * depth.amount.numerator // depth.amount.denominator for size in sizes.tolist()])
