"""The additive sums that describe any set of rows. Each is the sum of a product of per-row factors."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastlift.arrays import Array, Runs, add_at, changes
from fastlift.factors import ROW_SIZES
from fastlift.rows.plan import RowPlan

Product = tuple[str, ...]  # the names of the factors to multiply. A row's product is its *term* of the sum
Factors = Mapping[str, Any]  # arrays with an entry per row: "score", "side", and a batch's factors

LINES: Product = ()  # the input's records, whatever their count or weight
ROWS: Product = ("count", "weight")
SIZE: Product = (*ROWS, "exposure")  # what depth is a share of
OUTCOME: Product = (*ROWS, "outcome")  # the positives, or a target's total
SQUARES: Product = (*ROWS, "weight")  # for variances: a row of weight w counts w squared
ARM_SIZE: Product = (*ROWS, "arm_weight")  # what a campaign's rates are per. Without a propensity, it is ROWS
RUNNING = (ROWS, SIZE, OUTCOME, ARM_SIZE)  # all that a rank statistic may read of the better rows, and of the totals

# Every sum is kept for two sides of the rows. The outcome says what they are.
NEGATIVES = CONTROL = 0
POSITIVES = TREATED = 1
SIDES = (NEGATIVES, POSITIVES)

_IS_POSITIVE = np.array([side == POSITIVES for side in SIDES], dtype=float)


@dataclass(frozen=True)
class Derived:
    """A factor that a measure works out from the others."""

    name: str
    values: Callable[[Factors], Array]
    only_of_events: bool = False  # then it is summed for the POSITIVES alone


class Layout:
    """The sums that one model keeps.

    A count, weight or exposure that a run lacks drops out, and sums that come to the same product are kept once:
    a plain run keeps two. With a label, the outcome drops out too, being the side.
    """

    def __init__(self, plan: RowPlan, products: Iterable[Product], derived: Sequence[Derived] = ()) -> None:
        """LINES and the `RUNNING` products are always kept, besides the given products."""
        outcome = plan.outcome
        self.outcome_is_side = outcome.has_negatives or not plan.has_outcomes
        has_arm_weights = "propensity" in plan.factors
        self._is_outcome_binary = outcome.response.is_yes_or_no and not has_arm_weights
        self._derived = {factor.name: factor.values for factor in derived}

        # The factors that this run lacks, and that are 1 in every row's term.
        self._ones = {factor.name for factor in ROW_SIZES} - plan.factors.keys()
        if not has_arm_weights:
            self._ones.add("arm_weight")

        # The factors that are left out of the products, so that equal sums are kept once.
        self._left_out = set(self._ones)
        if plan.options.base_rate:  # it weights the negatives, with or without a weight column
            self._left_out.discard("weight")
        if self.outcome_is_side:
            self._left_out.add("outcome")

        # The factors whose sums are read only for the events.
        self._of_events = {factor.name for factor in plan.factors.values() if factor.only_of_events}
        self._of_events |= {factor.name for factor in derived if factor.only_of_events}
        if outcome.sides_are_events:
            self._of_events.add("outcome")

        self._reduced: dict[Product, Product] = {}
        wanted = (LINES, *RUNNING, *products)
        self.products = list(dict.fromkeys(map(self.reduced, wanted)))

    def reduced(self, product: Product) -> Product:
        """Return the form in which a product is kept: sorted, and without the factors that drop out."""
        if product not in self._reduced:
            names = sorted(name for name in product if name not in self._left_out)
            while self._is_outcome_binary and names.count("outcome") > 1:  # 0 and 1 are their own powers
                names.remove("outcome")
            self._reduced[product] = tuple(names)
        return self._reduced[product]

    def terms(self, factors: Factors, products: Iterable[Product] | None = None) -> Iterator[Array | None]:
        """Yield the rows' terms for each of the products, or of the layout's own. None stands for 1 in every row."""
        known = dict(factors)
        for product in self.products if products is None else products:
            for name in product:
                if name in self._derived and name not in known:
                    known[name] = self._derived[name](factors)
            unknown = set(product) - known.keys() - self._ones
            if unknown:
                raise LookupError(f"No row has the factor {min(unknown)!r}. Declare it in a measure's `inputs`")
            term = None
            for name in product:
                if name not in self._ones:
                    term = known[name] if term is None else term * known[name]
            yield term

    def add_up(self, tables: Mapping[Product, Array], slots: Array, factors: Factors) -> None:
        """Add each row's term of each product to that product's flat table. `slots` has each row's index there."""
        of_events = [product for product in tables if self._of_events.intersection(product)]
        of_all_rows = [product for product in tables if product not in of_events]
        for product, term in zip(of_all_rows, self.terms(factors, of_all_rows), strict=True):
            add_at(tables[product], slots, term)
        if of_events:  # only the events' sums are ever read, and events are usually few
            events = np.flatnonzero(factors["side"])
            event_slots = slots.take(events)
            event_factors = {name: column.take(events) for name, column in factors.items()}
            for product, term in zip(of_events, self.terms(event_factors, of_events), strict=True):
                add_at(tables[product], event_slots, term)

    def interval_sums(self, starts: Array, first: Array, factors: Factors) -> "Sums":
        """Sum consecutive rows into intervals. The result has the shape (side, interval).

        `starts` says for each row whether an interval starts there, and `first` has the indices of those rows.
        """
        side = factors["side"]
        interval_count = len(first)
        # A *stretch* is consecutive rows of one interval and one side. They are added where they lie, so that only
        # their total is sent to its slot.
        starts_stretch = starts | changes(side)
        if np.count_nonzero(starts_stretch) == interval_count:
            stretches = first
            slots = np.arange(interval_count)
        else:
            stretches = np.flatnonzero(starts_stretch)
            slots = np.cumsum(starts.take(stretches)) - 1
        slots += side.take(stretches) * interval_count

        arrays = {}
        for product, term in zip(self.products, self.terms(factors), strict=True):
            if term is None:
                term = np.diff(stretches, append=len(side))
            elif len(stretches) < len(side):
                term = np.add.reduceat(term, stretches)
            arrays[product] = np.bincount(slots, term, len(SIDES) * interval_count).reshape(len(SIDES), interval_count)
        return Sums(self, arrays)


def row_factors(score: Array, side: Array, factors: Factors, *, is_finite: bool = False) -> Factors:
    """Add one model's score and side to a batch's factors. `is_finite` spares looking for infinite scores.

    An infinite score is summed as 0: a bin that holds one has an infinite mean anyway.
    """
    if not is_finite and np.isinf(score).any():
        score = np.where(np.isinf(score), 0, score)
    return {**factors, "score": score, "side": side}


@dataclass(frozen=True)
class Sums:
    """The sums of several sets of rows, such as the intervals of a tally or the groups of a run.

    Each product has an array whose first axis is the side: NEGATIVES and POSITIVES, or CONTROL and TREATED. The other
    axes number the sets.
    """

    layout: Layout
    arrays: dict[Product, Array]  # by reduced product

    @classmethod
    def concat(cls, parts: Sequence["Sums"]) -> "Sums":
        """Put the parts' sets of rows one after another, along the second axis."""
        arrays = {}
        for product in parts[0].arrays:
            arrays[product] = np.concatenate([part.arrays[product] for part in parts], axis=1)
        return cls(parts[0].layout, arrays)

    def __getitem__(self, product: Product) -> Array:
        """Return a product's sums for each side."""
        by_side = self.arrays[self.layout.reduced(product)]
        if self._is_zero_for_negatives(product):
            return _scale_sides(by_side, _IS_POSITIVE)
        return by_side

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(self.layout, {product: sums + other.arrays[product] for product, sums in self.arrays.items()})

    def __sub__(self, other: "Sums") -> "Sums":
        return Sums(self.layout, {product: sums - other.arrays[product] for product, sums in self.arrays.items()})

    def total(self, product: Product) -> Array:
        """Return a product's sums over both sides, so without the first axis."""
        by_side = self.arrays[self.layout.reduced(product)]
        total: Array = by_side[POSITIVES]
        if not self._is_zero_for_negatives(product):
            total = by_side[NEGATIVES] + total
        return total

    def map(self, change: Callable[[Array], Array]) -> "Sums":
        """Apply a function to each product's array. It must leave the side as the first axis."""
        return Sums(self.layout, {product: change(sums) for product, sums in self.arrays.items()})

    def take(self, indices: Array) -> "Sums":
        """Pick sets of rows along the second axis, which the shape of `indices` replaces."""
        return self.map(lambda sums: sums.take(indices, axis=1))

    def only(self, products: Collection[Product]) -> "Sums":
        """Keep only some products, so that later steps spend no time on the others."""
        wanted = set(map(self.layout.reduced, products))
        return Sums(self.layout, {product: sums for product, sums in self.arrays.items() if product in wanted})

    def before(self, runs: Runs) -> "Sums":
        """Return, for each set of rows, the sums of the earlier sets in its run. The shape stays (side, set)."""
        arrays = {
            product: runs.sum_before(sums, are_whole_numbers=product == LINES) for product, sums in self.arrays.items()
        }
        return Sums(self.layout, arrays)

    def per_run(self, runs: Runs, count: int) -> "Sums":
        """Total each run, in arrays of shape (side, `count`) that its value indexes. A value without a run gets 0."""

        def run_totals(sums: Array) -> Array:
            totals = np.zeros((len(SIDES), count))
            totals[:, runs.values] = runs.sum(sums)
            return totals

        return self.map(run_totals)

    def reweighted(self, negative_weight: float) -> "Sums":
        """Return the sums as they would be if each negative's weight were multiplied by this."""
        if negative_weight == 1:
            return self
        arrays = {}
        for product, sums in self.arrays.items():
            scales = np.ones(len(SIDES))
            scales[NEGATIVES] = negative_weight ** product.count("weight")
            arrays[product] = _scale_sides(sums, scales)
        return Sums(self.layout, arrays)

    @property
    def rows(self) -> Array:
        return self.total(ROWS)

    @property
    def size(self) -> Array:
        return self.total(SIZE)

    @property
    def outcome(self) -> Array:
        return self.total(OUTCOME)

    @property
    def positives(self) -> Array:
        return np.asarray(self[ROWS][POSITIVES])

    @property
    def negatives(self) -> Array:
        return np.asarray(self[ROWS][NEGATIVES])

    def _is_zero_for_negatives(self, product: Product) -> bool:
        """Where the outcome is the side, it was left out of the product, and must be applied on reading."""
        return self.layout.outcome_is_side and "outcome" in product


def _scale_sides(by_side: Array, scales: Array) -> Array:
    scaled: Array = (by_side.T * scales).T  # NumPy broadcasts along the last axis, and the side is the first
    return scaled
