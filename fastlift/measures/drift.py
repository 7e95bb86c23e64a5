"""Fixed cut-offs and, against a baseline's shares of them, the population stability index (PSI)."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.measures.binned import Binned
from fastlift.measures.formulas import Formulas, reading, step
from fastlift.measures.measure import Column, Figures, Measure
from fastlift.measures.status import score_range
from fastlift.measures.sums import BIN, DEPTH, sum_over_bins
from fastlift.observations import CutoffsOutside, Observation
from fastlift.options import Options

_PSI_FLOOR = 0.0001  # an empty bin counts as this share, or its term would be infinite


def _read_cutoffs(model: Binned) -> Array:
    """The last bin takes all the other rows, so it has no cut-off."""
    assert model.binning.bands
    cutoffs = model.as_given(model.binning.bands.cutoffs)
    return np.hstack([cutoffs, np.full((len(cutoffs), 1), np.nan)])


def _read_baseline_shares(model: Binned) -> Array:
    assert model.binning.bands and model.binning.bands.baseline_shares is not None
    return model.binning.bands.baseline_shares


_CUTOFF = reading("cut-off", _read_cutoffs)
_BASELINE_SHARE = reading("baseline share", _read_baseline_shares)


class Drift(Measure):
    """Under `--cutoffs` or `--cutoffs-from`: each bin's cut-off, and how far its share of the rows has moved."""

    columns = (
        Column("cutoff", "Cut-off", "score", needs_outcomes=False),
        Column("baseline_share", "Baseline share", "share", needs_outcomes=False),
        Column("psi", "PSI", "fine", needs_outcomes=False),
    )

    @staticmethod
    def applies(options: Options) -> bool:
        return bool(options.cutoffs or options.cutoffs_from)

    def gains(self) -> Formulas:
        if not self.options.cutoffs_from:
            return {"cutoff": _CUTOFF}
        return {"cutoff": _CUTOFF, "baseline_share": _BASELINE_SHARE, "psi": _psi_of_bin()}

    def summary(self) -> Formulas:
        if not self.options.cutoffs_from:
            return {}
        has_rows = DEPTH.is_not_null()
        return {"psi": pl.when(has_rows).then(sum_over_bins("PSI", _psi_of_bin()))}

    def observations(self, model: Binned, pooled: Figures) -> Iterator[Observation]:
        score = model.model.score
        assert score
        lowest, highest = score_range(model)
        typed_cutoffs = self.options.cutoffs
        in_score_precision = score.sign * score.signed(typed_cutoffs)
        outside = [
            typed
            for typed, cutoff in zip(typed_cutoffs, in_score_precision, strict=True)
            if not lowest <= cutoff <= highest
        ]
        if outside:
            are_all = len(outside) == len(typed_cutoffs)
            yield CutoffsOutside(model.name, tuple(outside), lowest, highest, are_all=are_all)


def share_of_bin(depth: pl.Expr, bin_number: pl.Expr) -> pl.Expr:
    """The share of its group that a bin holds, in a frame where each group's bins follow one another in order."""
    return pl.when(bin_number == 1).then(depth).otherwise(depth.diff())


def psi_term(earlier_share: pl.Expr, share: pl.Expr) -> pl.Expr:
    """What one bin adds to the PSI."""
    earlier_share = earlier_share.clip(lower_bound=_PSI_FLOOR)
    share = share.clip(lower_bound=_PSI_FLOOR)
    return (share - earlier_share) * (share / earlier_share).log()


def _psi_of_bin() -> pl.Expr:
    return step("PSI of the bin", psi_term(_BASELINE_SHARE, share_of_bin(DEPTH, BIN)))
