"""Fixed cut-offs and, against a baseline's shares of them, the population stability index."""

from collections.abc import Iterator

import numpy as np

from fastlift.arrays import Array
from fastlift.measures.binned import Binned
from fastlift.measures.binning import BINS
from fastlift.measures.measure import Column, Columns, Measure
from fastlift.measures.status import score_range
from fastlift.observations import CutoffsOutside, Observation
from fastlift.options import Options

_PSI_FLOOR = 0.0001


class Drift(Measure):
    columns = (
        Column("cutoff", "Cut-off", "score", False),
        Column("baseline_share", "Baseline share", "share", False),
        Column("psi", "PSI", "fine", False),
    )

    @staticmethod
    def applies(options: Options) -> bool:
        return bool(options.cutoffs or options.cutoffs_from)

    def gains(self, model: Binned) -> Columns:
        bands = model.binning.bands
        assert bands
        columns = {"cutoff": np.pad(model.as_given(bands.cutoffs), ((0, 0), (0, 1)), constant_values=np.nan)}
        if bands.baseline_shares is not None:
            columns |= {"baseline_share": bands.baseline_shares, "psi": _psi_of(model, bands.baseline_shares)}
        return columns

    def summary(self, model: Binned) -> Columns:
        then = model.binning.bands.baseline_shares if model.binning.bands else None
        return {} if then is None else {"psi": _psi_of(model, then).sum(axis=1, keepdims=True)}

    def observations(self, model: Binned, gains: Columns, summary: Columns) -> Iterator[Observation]:
        score, (lowest, highest) = model.model.score, score_range(model)
        assert score
        met = score.sign * score.signed(self.options.cutoffs)
        if outside := [
            typed for typed, own in zip(self.options.cutoffs, met, strict=True) if not lowest <= own <= highest
        ]:
            yield CutoffsOutside(model.name, tuple(outside), lowest, highest, are_all=len(outside) == len(met))


def _psi_of(model: Binned, then: Array) -> Array:
    return psi_terms(then, np.diff(model.edges.depth[:, BINS], prepend=0))


def psi_terms(then: Array, now: Array) -> Array:
    then, now = np.maximum(then, _PSI_FLOOR), np.maximum(now, _PSI_FLOOR)
    return np.asarray((now - then) * np.log(now / then))
