"""Seeded synthetic scores to try fastlift on."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

from fastlift.errors import FastliftError
from fastlift.filesystems.folders import open_file
from fastlift.options import Location, Options
from fastlift.selection.writing import write_table
from fastlift.sources.opening import open_source
from fastlift.text import quoted

# Each region's share of the rows, how well the model ranks there, and its log-odds of a positive.
_REGIONS = {
    "north": (0.32, 1.25, -3.0),
    "south": (0.27, 1.05, -2.7),
    "east": (0.20, 1.45, -3.4),
    "west": (0.15, 0.60, -2.6),
    "islands": (0.06, 1.10, -3.1),
}
_OFFERS = ["card", "loan", "fund"]
_CHUNK_ROWS = 1_000_000
_FIRST_COLUMNS = 8  # every release's sample starts with these


def write_sample(location: Location, rows: int, seed: int) -> None:
    folder, name = open_file(location)
    if name in folder.names() and not _is_sample(folder.path(name)):
        raise FastliftError(f"{quoted(folder.path(name))} exists and is not a fastlift sample. Choose another name")
    write_table(_chunks(rows, seed), folder, name)


def _chunks(rows: int, seed: int) -> Iterator[pl.DataFrame]:
    for start in range(0, rows, _CHUNK_ROWS):
        size, random = min(rows - start, _CHUNK_ROWS), np.random.default_rng([seed, start])
        shares, strengths, offsets = np.array(list(_REGIONS.values())).T
        region = random.choice(len(shares), size, p=shares)
        signal, noise = random.standard_normal((2, size))
        score, old_score = (
            1 / (1 + np.exp(-offsets[region] - strengths[region] * risk))
            for risk in (signal, 0.7 * signal + 0.6 * noise)
        )
        scored = pl.DataFrame(
            {
                "id": np.arange(start + 1, start + size + 1),
                "region": pl.Series(list(_REGIONS)).gather(region),
                "score": score,
                "label": (random.random(size) < score).astype(np.int8),
                "old_score": old_score,
                "scored_on": np.datetime64(date(2025, 1, 1)) + random.integers(0, 365, size),
                "spend": random.lognormal(4, 0.8, size).round(2),
                "sample_weight": random.choice([1.0, 2.0, 5.0], size),
            }
        )
        yield _other_outcomes(random, scored)


def _other_outcomes(random: np.random.Generator, rows: pl.DataFrame) -> pl.DataFrame:
    """A scorecard, a numeric target, three classes and a campaign."""
    size, old_score = rows.height, rows["old_score"].to_numpy()
    years, (risk, taste, mood) = random.uniform(0.1, 1, size).round(2), random.standard_normal((3, size))
    claims = random.poisson(0.15 * np.exp(0.6 * risk) * years)
    chances = np.exp(np.stack([np.zeros(size), taste - 0.5, 1.2 * mood - 1.5], axis=1))
    chances /= chances.sum(axis=1, keepdims=True)
    is_mailed, effect = random.random(size) < 0.5, 0.12 / (1 + np.exp(0.8 - 1.5 * taste)) - 0.01
    return rows.with_columns(
        points=(500 - 40 * np.log(old_score / (1 - old_score))).round().astype(np.int32),
        years=years,
        claim_cost=random.gamma(2 * claims, 750).round(2),
        cost_rate=225 * np.exp(0.6 * risk),
        old_cost_rate=250 * np.exp(0.3 * risk + 0.3 * mood),
        offer=pl.Series(_OFFERS).gather((random.random((size, 1)) > chances.cumsum(axis=1)[:, :-1]).sum(axis=1)),
        **{f"prob_{offer}": chances[:, place] for place, offer in enumerate(_OFFERS)},
        mailed=is_mailed.astype(np.int8),
        visited=(random.random(size) < 0.1 + effect * is_mailed).astype(np.int8),
        uplift_score=effect,
    )


def _is_sample(path: Path | str) -> bool:
    try:
        names = list(open_source(path, Options()).schema)
    except FastliftError:
        return False
    return len(names) >= _FIRST_COLUMNS and names == next(_chunks(1, 0)).columns[: len(names)]
