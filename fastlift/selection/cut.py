"""Find where `select` cuts each group, from the same tally as `run`."""

import math

import numpy as np

from fastlift.arrays import Array
from fastlift.engines.engine import Engine
from fastlift.options import Depth, Selection
from fastlift.ranking import rank
from fastlift.ranking.curve import Curve, Cuts
from fastlift.ranking.groups import Groups
from fastlift.ranking.marks import Marks
from fastlift.ranking.sums import SIZE, Layout
from fastlift.ranking.tally import POOLED
from fastlift.rows.plan import RowPlan
from fastlift.selection.picker import Picker
from fastlift.tables.baseline import Baseline

_MOST_ROWS = 2**62  # a larger depth might not fit NumPy's integers


def find_cuts(
    engine: Engine, plan: RowPlan, selection: Selection, baseline: Baseline | None, id_columns: list[str]
) -> tuple[Picker, Groups]:
    """Rank the rows, and find each group's cut-off and how many of its rows are selected.

    Returns:
        The picker that takes those rows in a further scan, and the groups that the ranking found.
    """
    is_pooled = plan.options.rank == "overall" or not plan.keys

    def marks_for(groups: Groups) -> list[Marks]:
        return [_marks(groups, selection, baseline, is_pooled=is_pooled)]

    ranking = rank(engine, plan, [Layout(plan, ())], marks_for)
    groups = ranking.groups
    (marks,) = marks_for(groups)
    (tally,) = ranking.tallies
    curve = Curve(tally)
    cuts = _cuts_at(marks, curve, keeps_ties=plan.options.ties == "keep")

    # Rows are taken from the pooled group or from the segments, never from both. Each group has one cut.
    is_pooled_group = np.arange(groups.count) == POOLED
    is_used = is_pooled_group if is_pooled else ~is_pooled_group
    rows_above_cut = np.rint(curve.above(cuts, [SIZE]).size.ravel())
    picker = Picker(
        plan=plan,
        keys=groups.keys,
        is_pooled=is_pooled,
        cutoffs=np.where(is_used, curve.score_at(cuts).ravel(), np.nan),
        wanted=np.where(is_used, rows_above_cut, 0).astype(np.int64),
        splits_tie=cuts.share.ravel() < 1,
        sizes=_rows_per_group(groups),
        id_columns=id_columns,
    )
    return picker, groups


def _marks(groups: Groups, selection: Selection, baseline: Baseline | None, *, is_pooled: bool) -> Marks:
    """Give each group a single mark, which is either a depth or a cut-off."""
    depths = np.empty((groups.count, 0))
    cutoffs = np.empty((groups.count, 0))
    if selection.top and baseline:
        cutoffs = baseline.cutoffs_at(selection.top, groups)[:, None]
    elif selection.top:
        depths = _whole_rows(selection.top, _rows_per_group(groups))[:, None].astype(float)
    else:
        (score,) = groups.plan.scores
        cutoffs = np.broadcast_to(score.signed([selection.cutoff or 0.0]), (groups.count, 1))
    return Marks(depths, cutoffs, has_segments=not is_pooled)


def _cuts_at(marks: Marks, curve: Curve, *, keeps_ties: bool) -> Cuts:
    if not marks.depths.size:
        return curve.at_scores(marks.cutoffs)
    cuts = curve.at_sizes(marks.depths)
    cuts.share[marks.depths == 0] = 0  # a depth of no rows takes no part of the first tie
    return cuts.as_rule() if keeps_ties else cuts


def _rows_per_group(groups: Groups) -> Array:
    """A selection has no weights, so a group's size is its number of rows."""
    (totals,) = groups.totals
    return totals.size.astype(np.int64)


def _whole_rows(depth: Depth, sizes: Array) -> Array:
    """Return how many whole rows lie above a depth, in groups of these sizes."""
    if depth.in_rows:
        return np.minimum(min(math.floor(depth.amount), _MOST_ROWS), sizes)
    # Python's integers are exact. In floats, 29% of 100 rows would round down to 28.
    share = depth.amount
    return np.array([size * share.numerator // share.denominator for size in sizes.tolist()])
