"""Seeded random rows and options, and budgets small enough to force every path of a scan."""

import os
import random

import numpy as np
import polars as pl
import pytest

_QUICK_SEEDS = 48
SEEDS = [
    pytest.param(seed, marks=() if seed < _QUICK_SEEDS else pytest.mark.slow)
    for seed in range(int(os.environ.get("FASTLIFT_SEEDS", 120)))
]
SCORES = {
    "smooth": lambda r: r.random(),
    "heavy ties": lambda r: r.choice([0.1, 0.2, 0.5, 0.9]),
    "rounded": lambda r: round(r.random(), 1),
    "constant": lambda r: 0.5,
    "mostly one value": lambda r: 0.0 if r.random() < 0.8 else r.random(),
    "negative": lambda r: r.choice([r.gauss(-2, 3), 0.0, -0.0]),
    "infinite": lambda r: r.choice([float("inf"), -float("inf"), r.random(), r.random(), r.random()]),
    "near one": lambda r: 1 - r.random() ** 9 * 1e-9,
    "clumps": lambda r: r.randint(0, 4) + r.random() * 1e-9,
    "wide": lambda r: r.choice([-1, 1]) * 10 ** r.uniform(-200, 200),
    "float32": lambda r: float(np.float32(round(r.random(), 2))),
    "integer": lambda r: r.randint(300, 340),
}


def random_case(seed):
    r = random.Random(seed)
    count = r.choice([2, 3, 7, 30, 90, 150])
    columns = {}
    for name in ("a", "b"):
        kind = r.choice(list(SCORES))
        values = [None if r.random() < 0.03 and row > 1 else SCORES[kind](r) for row in range(count)]
        columns[name] = pl.Series(values, dtype={"float32": pl.Float32, "integer": pl.Int32}.get(kind, pl.Float64))
    strength, ranks = r.choice([0, 0.8, -0.8]), columns["a"].rank().fill_null(0) / count
    columns["label"] = [0, 1, *(int(r.random() < 0.35 + strength * (rank - 0.5)) for rank in ranks[2:])]
    names = r.choice([["x"], ["x", "y", None], [*"abcdefghijkl", None]])
    columns["g"] = pl.Series(r.choices(names, k=count), dtype=pl.String)
    columns["w"] = [1.0, 0.25, *r.choices([0, 0.25, 1, 2, 7.5], k=count - 2)]
    columns["n"] = r.choices([1, 2, 5], k=count)
    columns["e"] = [0.5, 0.5, *r.choices([0, 0.125, 0.5, 1], k=count - 2)]
    columns["m"] = r.choices([-20.0, 0.0, 3.5, 10.0, 400.0], k=count)

    def sometimes(**options):
        return options if r.random() < 0.3 else {}

    options = {"score": r.choice([["a"], ["a"], ["a:low"], ["a", "b:low"]]), "by": r.choice([None, "g", "g"])}
    options |= sometimes(weight="w") | sometimes(count="n") | sometimes(exposure="e") | sometimes(amount="m")
    options |= sometimes(ties="keep") | sometimes(rank="overall") | sometimes(auc=True) | sometimes(base_rate=0.125)
    options |= sometimes(cost=2, value=None if "amount" in options else 5)
    depths = ["1/100", "7/100", "29/100", "1/2", "3/4"] + ([] if "exposure" in options else ["1rows", "12rows"])
    cutoffs = [value for value in columns["a"].drop_nulls() if abs(value) < 1e30] + [0.25, 0.5, 320]
    cutoffs = [round(value, 2) for value in cutoffs] if columns["a"].dtype == pl.Float32 else cutoffs
    options |= r.choice(
        [
            {},
            {"bins": r.choice([1, 3, 40])},
            {"depths": r.sample(depths, 3)},
            {"cutoffs": list({*r.sample(cutoffs, 3)})},
        ]
    )
    return pl.DataFrame(columns), options | sometimes(at=r.choice(depths))


def tiny_limits(seed):
    r = random.Random(seed)
    return {
        "BATCH_ROWS": r.choice([5, 16, 64]),
        "SAMPLE_ROWS": r.choice([4, 16, 200]),
        "PLAIN_ROWS": 0,
        "CELLS_PER_ROOT": r.choice([0.3, 1, 10]),
        "LEAST_CELLS": r.choice([1, 1, 8]),
        "TABLE_ROWS": r.choice([1, 30, 10_000]),
        "MAX_CELLS": r.choice([4, 16, 128]),
        "COUNTER_SUMS": r.choice([100, 1000, 100_000]),
        "SORT_ROWS": r.choice([4, 16, 1000]),
        "MEMORY_BYTES": r.choice([0, 2000, 10**6]),
        "USUAL_SEGMENTS": r.choice([0.5, 0.5, 4]),
        "MANY_NAMES": r.choice([1, 1000]),
    }
