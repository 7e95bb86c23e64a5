"""How often the 95% intervals hold the true value. Each trial is one segment of a single run."""

import argparse
from dataclasses import dataclass
from itertools import product

import numpy as np
import polars as pl

import fastlift

KINDS = ("plain", "weighted", "undersampled", "tied", "paired")
BASE_RATE = 0.08


@dataclass
class Coverage:
    gain: float  # the true one, at the headline depth
    at: float  # of lift at the headline depth; for a pair, of the difference
    worst_bin: float  # of gain and of lift


def draw(random, rows, kind, strength):
    signal = random.standard_normal(rows)
    columns = {
        "score": np.round(signal * 1.5) if kind == "tied" else signal,
        "rival": signal + 0.7 * random.standard_normal(rows),
        "chance": 1 / (1 + np.exp(2.45 + strength**2 / 3 - strength * signal)),
    }
    columns["label"] = random.random(rows) < columns["chance"]
    if kind == "undersampled":
        columns["weight"] = np.where(columns["label"], 1, 4 * (random.random(rows) < 1 / 4))
    else:
        columns["weight"] = random.choice([1.0, 2.0, 4.0], rows) if kind == "weighted" else np.ones(rows)
    return pl.DataFrame(columns)


def true_gains(population, score, depths):
    blocks = population.group_by(score).agg(pl.len(), pl.col("chance").sum()).sort(score, descending=True)
    rows, positives = (np.append(0, blocks[name].cum_sum() / blocks[name].sum()) for name in ("len", "chance"))
    return np.interp(depths, rows, positives)


def coverage(kind, positives, at, strength, trials):
    random = np.random.default_rng([KINDS.index(kind), positives, int(at * 100), int(strength * 10)])
    population, size = draw(random, 2_000_000, kind, strength), int(positives / BASE_RATE)
    rows = draw(random, size * trials, kind, strength).with_columns(trial=np.arange(size * trials) // size)
    scores = ["score", "rival"] if kind == "paired" else ["score"]
    result = fastlift.run(rows, score=scores, by="trial", at=at, weight="weight")

    def share_holding(table, name, truth):
        held = (table[f"{name}_low"] <= truth + 1e-9) & (table[f"{name}_high"] >= truth - 1e-9)
        return held.fill_null(False).mean()

    gain, summary = true_gains(population, "score", at), result.summary.filter(scope="segment", model=scores[-1])
    if kind == "paired":
        at_headline = share_holding(summary, "lift_diff", (true_gains(population, "rival", at) - gain) / at)
    else:
        at_headline = share_holding(summary, "lift_at", gain / at)
    by_bin = [
        share_holding(result.gains.filter(scope="segment", model="score", bin=number), name, value)
        for number, truth in enumerate(true_gains(population, "score", np.arange(1, 11) / 10), 1)
        for name, value in (("cum_gain", truth), ("cum_lift", truth * 10 / number))
    ]
    return Coverage(gain, at_headline, min(by_bin))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=3000)
    trials = parser.parse_args().trials
    print("| Case | Positives | At `--at`, for gains of 0.1 to 0.9 | Worst bin |\n|---|---|---|---|")
    for kind, positives in product(KINDS, (20, 100, 400)):
        found = [coverage(kind, positives, *design, trials) for design in ((0.1, 0.5), (0.1, 1.5), (0.4, 1.2))]
        at = [one.at for one in found if 0.1 <= one.gain <= 0.9]
        print(f"| {kind} | {positives} | {min(at):.1%} to {max(at):.1%} | {min(one.worst_bin for one in found):.1%} |")
