"""Convert between the frames of `plain` and the arrays of a tally.

A frame has the columns `group` and `score`, and a column for each side of each product.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from fastlift.ranking.sums import RUNNING, SIDES, Layout, Product, Sums
from fastlift.ranking.tally import Tally

SUMS = pl.selectors.starts_with("sum of ")  # every column that `sum_column` names


def sum_column(product: Product, side: int) -> str:
    """Name the column that holds a product's sum for one side."""
    return f"sum of {product} on side {side}"


def as_tally(blocks: pl.LazyFrame, layout: Layout) -> Tally:
    """Run a query that gives sorted blocks, and make each block an interval."""
    collected = blocks.collect(engine="in-memory")
    scores = collected["score"].to_numpy()
    sums = _read_sums(collected, layout, layout.products)
    return Tally(collected["group"].to_numpy(), top=scores, bottom=scores, sums=sums)


def as_frame(tally: Tally) -> pl.LazyFrame:
    """Return a tally of blocks as a frame, with only the sums that statistics need accumulated."""
    columns = {"group": tally.group, "score": tally.top}
    for product, by_side in tally.sums.only(RUNNING).arrays.items():
        for side in SIDES:
            columns[sum_column(product, side)] = by_side[side]
    return pl.LazyFrame(columns).set_sorted("group")


def cumulative_sums(ranked: pl.DataFrame, layout: Layout) -> Sums:
    """Read the sums of a frame from `as_frame` once they are accumulated. Their shape is (side, block)."""
    products = list(dict.fromkeys(map(layout.reduced, RUNNING)))
    return _read_sums(ranked, layout, products)


def _read_sums(blocks: pl.DataFrame, layout: Layout, products: Sequence[Product]) -> Sums:
    names: list[str] = []
    for product in products:
        names += [sum_column(product, side) for side in SIDES]
    by_column = np.ascontiguousarray(blocks[names].to_numpy().T)
    by_product = by_column.reshape(len(products), len(SIDES), -1)
    return Sums(layout, dict(zip(products, by_product, strict=True)))
