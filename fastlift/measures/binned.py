"""One model's curve for some groups, cut into bins: what a measure reads."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fastlift.arrays import Array, ratio
from fastlift.measures.binning import BINS, HEADLINE, SIZE_SQUARES, Binning, Edges
from fastlift.observations import ScoreName
from fastlift.ranking.curve import Curve, Cuts
from fastlift.ranking.groups import Groups
from fastlift.ranking.sums import LINES, ROWS, SIZE, SQUARES, Product, Sums
from fastlift.ranking.tally import POOLED
from fastlift.rows.plan import Model

FEW_POSITIVES = 20
OUTCOME_SQUARES: Product = (*SQUARES, "outcome", "outcome")


@dataclass(frozen=True)
class Binned:
    """Arrays have a row per group. Cumulative ones have a column per bin, and a last for the headline cut."""

    groups: Groups
    place: int  # among the plan's models
    chunk: slice  # of all the groups
    curve: Curve
    binning: Binning
    actual: "Binned | None" = None  # the same rows ranked by their actual rate

    @property
    def model(self) -> Model:
        return self.groups.plan.models[self.place]

    @property
    def name(self) -> ScoreName:
        assert self.model.score
        return self.model.score.full_name

    @property
    def has_pooled(self) -> bool:
        return bool(self.chunk.start == POOLED)

    @cached_property
    def edges(self) -> Edges:
        return self.binning.cut(self.curve, has_pooled=self.has_pooled)

    @property
    def totals(self) -> Sums:
        return self.curve.totals

    @cached_property
    def selected(self) -> Sums:
        """From the top down to each edge."""
        return self.curve.above(self.edges.cuts, self.totals.arrays)

    @cached_property
    def bins(self) -> Sums:
        """Each bin alone."""
        return self.curve.between(self.starts, self.ends, self.totals.arrays)

    @cached_property
    def starts(self) -> Cuts:
        return self.curve.starts_of(self.ends)

    @property
    def ends(self) -> Cuts:
        return self.edges.cuts[BINS]

    @property
    def headline(self) -> Cuts:
        return self.edges.cuts[HEADLINE]

    @cached_property
    def base_rate(self) -> Array:
        return ratio(self.totals.outcome, self.totals.size)

    @cached_property
    def effective_positives(self) -> Array:
        """How many equal, unweighted events would say as much."""
        return np.fmax(ratio(self.totals.outcome**2, self.totals.total(OUTCOME_SQUARES)), 0)

    @property
    def has_few_positives(self) -> Array:
        return are_few(self.effective_positives)

    @cached_property
    def effective_rows(self) -> Array:
        return np.fmax(ratio(self.totals.size**2, self.totals.total(SIZE_SQUARES)), 0)

    @property
    def is_thin(self) -> Array:
        """Too little for a verdict: few positives, or a few rows that hold nearly all the weight."""
        return np.asarray(self.has_few_positives | are_few(self.effective_rows))

    @property
    def has_negative_outcomes(self) -> bool:
        return bool(self.groups.census.counts["negative_target"])

    @property
    def large_tie(self) -> Array:
        """The rows of the tie at the headline cut, if they are a fifth of what the cut selects."""
        cuts, depth = self.headline, self.edges.depth[:, HEADLINE]
        tie = self.curve.tally.sums.only([LINES, ROWS, SIZE]).take(cuts.interval)
        is_inside = (cuts.share % 1 > 0) | self.edges.is_moved[:, HEADLINE]
        is_large = (ratio(tie.size, self.totals.size) > depth / 5) & (tie.total(LINES) > 1)
        return np.where(is_inside & is_large, tie.rows, 0)

    def rank_sum(self, statistic: str, name: object) -> Array:
        """Per side."""
        found = self.curve.tally.rank_sums.get((statistic, name))
        return np.zeros((2, *self.curve.groups.shape)) if found is None else found[..., None]

    def as_given(self, scores: Array) -> Array:
        """Ranking turns a `:low` score round."""
        return np.asarray(self.model.sign * scores + 0.0)  # adding 0.0 turns -0.0 into 0.0


def are_few(effective: Array) -> Array:
    """Too few to judge by. Equal weights can leave a whole count a hair short."""
    return np.asarray(effective < FEW_POSITIVES * (1 - 1e-9))
