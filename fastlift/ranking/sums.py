"""The additive sums that describe any set of rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastlift.arrays import Array, Runs
from fastlift.options import Options

Product = tuple[str, ...]

# Each measure sums a product of per-row factors. A factor that a run lacks drops out, so measures that
# come to the same product are summed once: a plain run keeps only two.
_MEASURES: dict[str, Product] = {
    "lines": (),
    "rows": ("count", "weight"),
    "score": ("count", "weight", "score"),
    "size": ("count", "weight", "exposure"),
    "weight_squared": ("count", "weight", "weight"),
    "weight_by_size": ("count", "weight", "weight", "exposure"),
    "size_squared": ("count", "weight", "weight", "exposure", "exposure"),
    "amount": ("count", "weight", "amount"),
    "upside": ("count", "weight", "upside"),  # amounts above 0, which bound a cell's best profit
}
VARIANCE_MEASURES = ("weight_squared", "weight_by_size", "size_squared")


class Layout:
    """The measures of one run."""

    def __init__(self, options: Options) -> None:
        present = {"score"} | {role for role in ("count", "weight", "exposure", "amount") if getattr(options, role)}
        present |= {"weight"} if options.base_rate else set()
        present |= {"upside"} if options.wants_profit and options.value is None else set()
        self.measures = {
            name: tuple(factor for factor in product if factor in present)
            for name, product in _MEASURES.items()
            if name in present or name not in ("amount", "upside")
        }
        self.products = list(dict.fromkeys(self.measures.values()))

    @staticmethod
    def is_of_positives(product: Product) -> bool:
        """Whether only the positives' sum is ever read."""
        return "amount" in product or "upside" in product

    def terms(self, factors: dict[str, Array], score: Array) -> Iterator[Array | float]:
        """Each row's term of each product."""
        if np.isinf(score).any():
            score = np.where(np.isinf(score), 0, score)  # a bin that holds one has an infinite mean anyway
        values: dict[str, Any] = {"score": score, **factors}
        if "upside" in self.measures:
            values["upside"] = np.maximum(factors["amount"], 0)
        for product in self.products:
            # Under --base-rate alone every weight starts at 1.
            first, *others = [values[factor] for factor in product if factor in values] or [1.0]
            for other in others:
                first = first * other
            yield first


@dataclass
class Sums:
    """For each product, an array whose first axis is the class: negatives, then positives."""

    layout: Layout
    arrays: dict[Product, Array]

    @classmethod
    def concat(cls, parts: Sequence["Sums"]) -> "Sums":
        first = parts[0]
        return cls(first.layout, {p: np.concatenate([s.arrays[p] for s in parts], axis=1) for p in first.arrays})

    def __getitem__(self, measure: str) -> Array:
        return self.arrays[self.layout.measures[measure]]

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(self.layout, {p: values + other.arrays[p] for p, values in self.arrays.items()})

    def __sub__(self, other: "Sums") -> "Sums":
        return Sums(self.layout, {p: values - other.arrays[p] for p, values in self.arrays.items()})

    def map(self, change: Callable[[Array], Array]) -> "Sums":
        return Sums(self.layout, {product: change(values) for product, values in self.arrays.items()})

    def take(self, indices: Array) -> "Sums":
        return self.map(lambda values: values.take(indices, axis=1))

    def only(self, *measures: str) -> "Sums":
        products = {self.layout.measures.get(measure) for measure in measures}
        return Sums(self.layout, {p: values for p, values in self.arrays.items() if p in products})

    def before(self, runs: Runs) -> "Sums":
        """For each item, the sums of the earlier items in its run."""
        return Sums(self.layout, {p: runs.sum_before(values, whole=not p) for p, values in self.arrays.items()})

    def reweighted(self, negative_weight: float) -> "Sums":
        if negative_weight == 1:
            return self
        scales = {product: np.array([negative_weight ** product.count("weight"), 1]) for product in self.arrays}
        return Sums(self.layout, {p: (values.T * scales[p]).T for p, values in self.arrays.items()})

    def total(self, measure: str) -> Array:
        both: Array = self[measure][0] + self[measure][1]
        return both

    @property
    def size(self) -> Array:
        """What depth is a share of: exposure if there is one, else rows."""
        return self.total("size")

    @property
    def positives(self) -> Array:
        return np.asarray(self["rows"][1])

    @property
    def negatives(self) -> Array:
        return np.asarray(self["rows"][0])
