"""How far today's labels have arrived, and so what can be judged on them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fastlift.arrays import Array, ratio
from fastlift.checks.sample import Sample
from fastlift.checks.significance import drift_z
from fastlift.measures.drift import psi_terms
from fastlift.ranking.tally import POOLED

COMPLETE = 0.95  # of the baseline's share of labelled rows
_UNEVEN_PSI, _UNEVEN_Z = 0.1, 4


@dataclass(frozen=True)
class Arrival:
    """Positives often come first. That moves lift and the base rate, but not KS or Gini."""

    has_labels: bool
    is_pending: Array  # per group
    has_more: bool  # than the baseline had, whose base rate may then be the biased one
    is_uneven: bool  # which rows have a label depends on their score, which moves everything

    @classmethod
    def of(cls, now: Sample, scored: Sample, then: Sample) -> Self:
        today, usual = now.run.record.labelled_share, then.run.record.labelled_share
        shares = np.full(len(now.groups), today)
        if scored.run is not now.run and usual > COMPLETE:
            shares = np.where(np.nan_to_num(ratio(now["rows"], scored["rows"])) < COMPLETE * usual, 0, shares)
        is_pending = shares < COMPLETE * usual
        is_uneven = bool(is_pending[POOLED]) and scored.run is not now.run and _is_uneven(now, scored)
        return cls(now.run.record.has_outcomes, is_pending, usual < COMPLETE * today, is_uneven)

    def obstacle(self, *, needs_all: bool) -> Array:
        """Per group, why a test cannot be judged, or nothing."""
        causes = {
            "no_labels": np.full(len(self.is_pending), not self.has_labels),
            "labels_pending": self.is_pending & needs_all,
            "labels_uneven": np.full(len(self.is_pending), self.is_uneven),
        }
        return np.select(list(causes.values()), list(causes), "")


def _is_uneven(now: Sample, scored: Sample) -> bool:
    """If arrival depends on the class alone, all rows' scores are some mix of the two labelled classes'."""
    if not now.has_classes:
        return False
    rows, positives, everyone = now.bins("rows")[POOLED], now.bins("positives")[POOLED], scored.bins("rows")[POOLED]
    first, second, everyone = (ratio(own, own.sum()) for own in (positives, np.maximum(rows - positives, 0), everyone))
    if np.isnan(first + second).any():
        return False
    gap = first - second
    mix = second + gap * np.clip(np.nan_to_num(ratio((everyone - second) @ gap, gap @ gap)), 0, 1)
    z = drift_z(mix[None], now.effective_negatives[:1], everyone[None], scored.effective("rows")[:1])
    return bool(psi_terms(mix, everyone).sum() > _UNEVEN_PSI and z[0] > _UNEVEN_Z)
