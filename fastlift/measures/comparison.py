"""Every pair of models on the same rows: each measure's paired test, and the rows that the two cuts swap."""

from collections.abc import Sequence

import numpy as np

from fastlift.arrays import Array, ratio
from fastlift.measures.binning import HEADLINE
from fastlift.measures.measure import Column, Columns, Compared, Format, Measure, with_interval
from fastlift.measures.statistics import Z, holm, upper_tail
from fastlift.measures.uplift import in_both
from fastlift.ranking.placements import Pair
from fastlift.ranking.sums import OUTCOME, ROWS, Product
from fastlift.rows.plan import Model

MOST_MODELS = 8  # with more, each is compared with the first alone
SWAP_SUMS = (ROWS, OUTCOME)

_TESTS: dict[str, tuple[str, Format]] = {
    "lift": ("Lift", "lift"),
    "uplift": ("Uplift", "rate"),
    "auc": ("AUC", "fine"),
    "lorenz_gini": ("Lorenz Gini", "fine"),
    "qini": ("Qini area", "score"),
}
_SWAPS = {"both": "in both", "only_model": "gained", "only_against": "lost"}
COLUMNS = (
    Column("against", "Against", "text"),
    Column("verdict", "Against the first", "text"),
    *(
        column
        for name, (words, form) in _TESTS.items()
        for column in with_interval(f"{name}_diff", f"{words} difference", form)
    ),
    *(Column(f"{name}_p", f"{words} p", "p") for name, (words, _) in _TESTS.items()),
    *(Column(f"{name}_verdict", f"On {words}", "text") for name, (words, _) in _TESTS.items()),
    *(
        Column(f"{name}_{swap}", f"{header} {words}", "count")
        for name, header in (("rows", "$rows"), ("positives", "$positives"), ("total", "Total"))
        for swap, words in _SWAPS.items()
    ),
)


def pairs_of(models: Sequence[Model]) -> list[Pair]:
    """Among the user's models of each class."""
    pairs = []
    for class_index in dict.fromkeys(model.class_index for model in models):
        own = [place for place, model in enumerate(models) if model.score and model.class_index == class_index]
        pairs += [(a, b) for i, b in enumerate(own) for a in own[: i if len(own) <= MOST_MODELS else min(i, 1)]]
    return sorted(pairs, key=lambda pair: pair[::-1])


def compare(pairs: Sequence[Compared], measures: Sequence[Measure]) -> list[Columns]:
    """Each pair's columns. The verdicts are corrected over the pairs; intervals and p-values are not."""
    tables: list[Columns] = [{} for _ in pairs]
    for measure in (measure for measure in measures if measure.compares):
        name, differences = measure.compares, [measure.difference(pair) for pair in pairs]
        value = np.stack([own.value for own in differences])
        error = np.sqrt(np.maximum(np.stack([own.variance for own in differences]), 0))
        is_nothing = np.abs(value) <= 1e-12
        z = np.where(is_nothing, 0, np.where(error == 0, np.inf, ratio(np.abs(value), error)))
        z = np.where(np.isnan(value), np.nan, z)
        is_clear = holm(np.nan_to_num(z)) & (np.abs(value) > 1e-9) & ~pairs[0].model.is_thin
        if not measure.statistics:  # it is read at the headline cut
            is_clear &= np.stack([_are_cut_alike(pair) for pair in pairs])
        columns = {f"{name}_diff": value, f"{name}_diff_low": value - Z * error, f"{name}_diff_high": value + Z * error}
        columns |= {f"{name}_p": 2 * upper_tail(z)} if measure.statistics else {}
        columns[f"{name}_verdict"] = np.where(is_clear, np.where(value > 0, "better", "worse"), "unclear")
        for place, table in enumerate(tables):
            table |= {column: values[place] for column, values in columns.items()}
    return [table | _swap_set(pair) for table, pair in zip(tables, pairs, strict=True)]


def _are_cut_alike(pair: Compared) -> Array:
    """A cut that keeps a large tie whole goes deeper, where any model has less lift."""
    first, second = (own.edges.depth[:, HEADLINE] for own in (pair.against, pair.model))
    keeps_ties = pair.model.groups.plan.options.ties == "keep"
    return np.asarray((np.abs(first - second) <= 0.1 * np.minimum(first, second)) | (not keeps_ties))


def _swap_set(pair: Compared) -> Columns:
    both, columns = in_both(pair), {}
    swapped: dict[str, Product] = {"rows": ROWS}
    if captured := pair.model.groups.plan.outcome.captured:
        swapped[captured] = OUTCOME
    for name, product in swapped.items():
        columns[f"{name}_both"] = both.total(product)
        for swap, model in (("only_model", pair.model), ("only_against", pair.against)):
            columns[f"{name}_{swap}"] = _less(model.selected.total(product)[:, HEADLINE], both.total(product))
    return columns


def _less(whole: Array, part: Array) -> Array:
    return np.where(np.abs(whole - part) > 1e-12 * np.abs(whole), whole - part, 0)
