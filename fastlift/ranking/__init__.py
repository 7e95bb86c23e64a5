"""Rows go in, with the places where the answer must be exact. A tally comes out.

`plain` is the version to read first: it sorts every row, and serves small inputs. `cells` gives the same
answers in bounded memory, by sorting only the rows near the marks.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from fastlift import limits
from fastlift.engines.engine import Engine
from fastlift.ranking.groups import Groups, MarksFor
from fastlift.ranking.placements import Pair
from fastlift.ranking.plain import rank_plainly
from fastlift.ranking.sums import Layout
from fastlift.ranking.tally import Tally
from fastlift.rows.plan import RowPlan


@dataclass(frozen=True)
class Ranking:
    """The groups that the rows fall into, and each model's tally of them."""

    groups: Groups
    tallies: tuple[Tally, ...]  # per model; every group has at least one interval


def rank(
    engine: Engine,
    plan: RowPlan,
    layouts: Sequence[Layout],
    marks_for: MarksFor,
    *,
    bins: int = 1,
    pairs: Sequence[Pair] = (),
) -> Ranking:
    """Rank the rows by each of the plan's models.

    Args:
        layouts: For each model, the sums to keep.
        marks_for: Gives each model's marks. It is called once, when the segments and their totals are known.
        bins: How many each group will have, so that a scan can stop once the tables would pass their limit.
        pairs: The models whose rank statistics will be compared.
    """
    row_count, sample = engine.survey()
    if row_count <= limits.PLAIN_ROWS:
        groups, tallies = rank_plainly(engine, plan, layouts, marks_for, bins, pairs)
    else:
        from fastlift.ranking.cells import rank_in_cells  # a small run starts sooner without it

        groups, tallies = rank_in_cells(engine, plan, layouts, marks_for, bins, pairs, row_count, sample)
    return Ranking(groups, tuple(tally.with_every_group(groups.count) for tally in tallies))
