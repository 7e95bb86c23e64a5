"""The additive sums that describe any set of rows. Each is the sum of a product of per-row factors."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastlift.arrays import Array, Runs, add_at, changes
from fastlift.factors import ROW_SIZES
from fastlift.rows.plan import RowPlan

Product = tuple[str, ...]
Factors = Mapping[str, Any]  # a row's "score" and "side", and a batch's factors

LINES: Product = ()  # the input's records, whatever their count or weight
ROWS: Product = ("count", "weight")
SIZE: Product = (*ROWS, "exposure")  # what depth is a share of
OUTCOME: Product = (*ROWS, "outcome")  # the positives, or a target's total
SQUARES: Product = (*ROWS, "weight")  # for variances: a row of weight w counts w squared

# Every sum is kept for two sides of the rows. The outcome says what they are.
NEGATIVES = CONTROL = 0
POSITIVES = TREATED = 1
SIDES = (0, 1)

_SIDE_ONLY = np.array([0.0, 1.0])


@dataclass(frozen=True)
class Derived:
    """A factor that a measure works out from the others."""

    name: str
    values: Callable[[Factors], Array]
    only_of_events: bool = False  # then it is summed for side 1 alone


class Layout:
    """The sums that one model keeps.

    A count, weight or exposure that a run lacks drops out, and sums that come to the same product are kept once:
    a plain run keeps two. With a label, the outcome drops out too, being the side.
    """

    def __init__(self, plan: RowPlan, products: Iterable[Product], derived: Sequence[Derived] = ()) -> None:
        outcome = plan.outcome
        self._derived = {factor.name: factor.values for factor in derived}
        self.outcome_is_side = outcome.has_negatives or not plan.has_outcomes
        # A row's term takes `_ones` for 1. `_absent` are left out of the products, so equal sums are kept once.
        self._ones = {factor.name for factor in ROW_SIZES} - plan.factors.keys()
        self._absent = set(self._ones)
        if plan.options.base_rate:  # it weights the negatives, with or without a weight column
            self._absent.discard("weight")
        if self.outcome_is_side:
            self._absent.add("outcome")
        self._is_outcome_binary = outcome.response.is_yes_or_no
        self._of_events = {factor.name for factor in plan.factors.values() if factor.only_of_events}
        self._of_events |= {factor.name for factor in derived if factor.only_of_events}
        if outcome.sides_are_events:
            self._of_events.add("outcome")
        self._reduced: dict[Product, Product] = {}
        self.products = list(dict.fromkeys(map(self.reduced, (LINES, ROWS, SIZE, OUTCOME, *products))))

    def reduced(self, product: Product) -> Product:
        if product not in self._reduced:
            factors = sorted(factor for factor in product if factor not in self._absent)
            if self._is_outcome_binary and factors.count("outcome") > 1:
                factors.remove("outcome")
            self._reduced[product] = tuple(factors)
        return self._reduced[product]

    def terms(self, factors: Factors, products: Iterable[Product] | None = None) -> Iterator[Array | None]:
        """Each row's term of each product. None stands for 1."""
        values = dict(factors)
        for product in self.products if products is None else products:
            values |= {name: self._derived[name](factors) for name in product if name in self._derived.keys() - values}
            if unknown := set(product) - values.keys() - self._ones:
                raise LookupError(f"No row has the factor {min(unknown)!r}. Declare it in a measure's `inputs`")
            first, *others = [values[name] for name in product if name not in self._ones] or [None]
            for other in others:
                first = first * other
            yield first

    def add_up(self, tables: Mapping[Product, Array], slots: Array, factors: Factors) -> None:
        """Add each row's terms to its slot of the flat tables."""
        sparse = [product for product in tables if self._of_events.intersection(product)]
        dense = [product for product in tables if product not in sparse]
        for product, term in zip(dense, self.terms(factors, dense), strict=True):
            add_at(tables[product], slots, term)
        if sparse:  # only the events' are ever read, and they are usually few
            events = np.flatnonzero(factors["side"])
            slots, factors = slots.take(events), {name: values.take(events) for name, values in factors.items()}
            for product, term in zip(sparse, self.terms(factors, sparse), strict=True):
                add_at(tables[product], slots, term)

    def interval_sums(self, starts: Array, first: Array, factors: Factors) -> "Sums":
        """The sums of consecutive rows, from each that `starts` marks up to the next. `first` are their places."""
        side, count = factors["side"], len(first)
        # Rows of one side are added where they lie, so only each stretch of them is sent to its slot.
        is_stretch = starts | changes(side)
        stretches = first if np.count_nonzero(is_stretch) == count else np.flatnonzero(is_stretch)
        slots = np.arange(count) if stretches is first else np.cumsum(starts.take(stretches)) - 1
        slots += side.take(stretches) * count
        arrays = {}
        for product, term in zip(self.products, self.terms(factors), strict=True):
            if term is None:
                term = np.diff(stretches, append=len(side))
            elif len(stretches) < len(side):
                term = np.add.reduceat(term, stretches)
            arrays[product] = np.bincount(slots, term, 2 * count).reshape(2, count)
        return Sums(self, arrays)


def row_factors(score: Array, side: Array, factors: Factors, *, is_finite: bool = False) -> Factors:
    """An infinite score is summed as 0: a bin that holds one has an infinite mean anyway."""
    if not is_finite and np.isinf(score).any():
        score = np.where(np.isinf(score), 0, score)
    return {**factors, "score": score, "side": side}


@dataclass(frozen=True)
class Sums:
    """For each product, an array whose first axis is the side: other rows, then events; or control, then treated."""

    layout: Layout
    arrays: dict[Product, Array]

    @classmethod
    def concat(cls, parts: Sequence["Sums"]) -> "Sums":
        first = parts[0]
        return cls(first.layout, {p: np.concatenate([s.arrays[p] for s in parts], axis=1) for p in first.arrays})

    def __getitem__(self, product: Product) -> Array:
        values = self.arrays[self.layout.reduced(product)]
        return (values.T * _SIDE_ONLY).T if self.layout.outcome_is_side and "outcome" in product else values

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(self.layout, {p: values + other.arrays[p] for p, values in self.arrays.items()})

    def __sub__(self, other: "Sums") -> "Sums":
        return Sums(self.layout, {p: values - other.arrays[p] for p, values in self.arrays.items()})

    def total(self, product: Product) -> Array:
        """Over both sides."""
        values = self.arrays[self.layout.reduced(product)]
        both: Array = values[1] if self.layout.outcome_is_side and "outcome" in product else values[0] + values[1]
        return both

    def map(self, change: Callable[[Array], Array]) -> "Sums":
        return Sums(self.layout, {product: change(values) for product, values in self.arrays.items()})

    def take(self, indices: Array) -> "Sums":
        return self.map(lambda values: values.take(indices, axis=1))

    def only(self, products: Collection[Product]) -> "Sums":
        wanted = set(map(self.layout.reduced, products))
        return Sums(self.layout, {p: values for p, values in self.arrays.items() if p in wanted})

    def before(self, runs: Runs) -> "Sums":
        """For each item, the sums of the earlier items in its run."""
        return Sums(self.layout, {p: runs.sum_before(values, whole=not p) for p, values in self.arrays.items()})

    def per_run(self, runs: Runs, count: int) -> "Sums":
        """The total of each of `count` values that the runs could have."""

        def totals(values: Array) -> Array:
            found = np.zeros((2, count))
            found[:, runs.values] = runs.sum(values)
            return found

        return self.map(totals)

    def reweighted(self, negative_weight: float) -> "Sums":
        if negative_weight == 1:
            return self
        scales = {product: np.array([negative_weight ** product.count("weight"), 1]) for product in self.arrays}
        return Sums(self.layout, {p: (values.T * scales[p]).T for p, values in self.arrays.items()})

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
        return np.asarray(self[ROWS][1])

    @property
    def negatives(self) -> Array:
        return np.asarray(self[ROWS][0])
