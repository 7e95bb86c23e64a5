"""Seeded synthetic scores to try fastlift on.

A seed must keep giving the same rows, so the order of the random draws here cannot change.
"""

from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from fastlift.arrays import Array
from fastlift.errors import FastliftError
from fastlift.filesystems.folders import folder_and_name
from fastlift.options import Location, Options
from fastlift.selection.writing import write_table
from fastlift.sources.opening import open_source
from fastlift.text import quoted


class _Region(NamedTuple):
    """A segment of the sample."""

    name: str
    share: float  # of the rows
    strength: float  # how well the model ranks there
    log_odds: float  # of a positive, for a row of average risk


_REGIONS = (
    _Region("north", share=0.32, strength=1.25, log_odds=-3.0),
    _Region("south", share=0.27, strength=1.05, log_odds=-2.7),
    _Region("east", share=0.20, strength=1.45, log_odds=-3.4),
    _Region("west", share=0.15, strength=0.60, log_odds=-2.6),
    _Region("islands", share=0.06, strength=1.10, log_odds=-3.1),
)
_OFFERS = ["card", "loan", "fund"]
_FIRST_DAY = date(2025, 1, 1)
_DAYS = 365
_CHUNK_ROWS = 1_000_000
_COLUMNS_IN_EVERY_RELEASE = 8  # every release's sample starts with the same ones


def write_sample(location: Location, rows: int, seed: int) -> None:
    """Write `rows` synthetic rows to a CSV or Parquet file. It may replace an earlier sample, but no other file."""
    folder, name = folder_and_name(location)
    if name in folder.names() and not _is_sample(folder.path(name)):
        raise FastliftError(f"{quoted(folder.path(name))} exists and is not a fastlift sample. Choose another name")
    write_table(_chunks(rows, seed), folder, name)


def _chunks(rows: int, seed: int) -> Iterator[pl.DataFrame]:
    for start in range(0, rows, _CHUNK_ROWS):
        random = np.random.default_rng([seed, start])
        size = min(rows - start, _CHUNK_ROWS)
        yield _with_other_outcomes(random, _labelled_rows(random, start, size))


def _labelled_rows(random: np.random.Generator, start: int, size: int) -> pl.DataFrame:
    """Draw rows with a label, a score that is its true probability, and an older, noisier score."""
    region_index = random.choice(len(_REGIONS), size, p=[region.share for region in _REGIONS])
    strengths = np.array([region.strength for region in _REGIONS])
    log_odds = np.array([region.log_odds for region in _REGIONS])

    def probability(risk: Array) -> Array:
        return np.asarray(1 / (1 + np.exp(-log_odds[region_index] - strengths[region_index] * risk)))

    signal, noise = random.standard_normal((2, size))
    score = probability(signal)
    return pl.DataFrame(
        {
            "id": np.arange(start + 1, start + size + 1),
            "region": pl.Series([region.name for region in _REGIONS]).gather(region_index),
            "score": score,
            "label": (random.random(size) < score).astype(np.int8),
            "old_score": probability(0.7 * signal + 0.6 * noise),
            "scored_on": np.datetime64(_FIRST_DAY) + random.integers(0, _DAYS, size),
            "spend": random.lognormal(4, 0.8, size).round(2),
            "sample_weight": random.choice([1.0, 2.0, 5.0], size),
        }
    )


def _with_other_outcomes(random: np.random.Generator, rows: pl.DataFrame) -> pl.DataFrame:
    """Add the columns of a scorecard, a numeric target, three classes and a campaign."""
    size = rows.height
    years = random.uniform(0.1, 1, size).round(2)
    risk, taste, mood = random.standard_normal((3, size))  # hidden traits, which the outcomes and scores share
    claims = random.poisson(0.15 * np.exp(0.6 * risk) * years)
    is_mailed = random.random(size) < 0.5

    old_score = rows["old_score"].to_numpy()
    points = 500 - 40 * np.log(old_score / (1 - old_score))
    return rows.with_columns(
        points=points.round().astype(np.int32),
        years=years,
        claim_cost=random.gamma(2 * claims, 750).round(2),
        cost_rate=225 * np.exp(0.6 * risk),
        old_cost_rate=250 * np.exp(0.3 * risk + 0.3 * mood),
        **_offer_columns(random, taste, mood),
        **_campaign_columns(random, taste, is_mailed),
    )


def _offer_columns(random: np.random.Generator, taste: Array, mood: Array) -> dict[str, pl.Series | Array]:
    """Draw the offer that each row took, and give its true probability of taking each."""
    size = len(taste)
    chances = np.exp(np.stack([np.zeros(size), taste - 0.5, 1.2 * mood - 1.5], axis=1))  # (rows, offers)
    chances /= chances.sum(axis=1, keepdims=True)
    # The chances divide the range from 0 to 1. A draw picks the offer whose stretch it falls in.
    offer_index = (random.random((size, 1)) > chances.cumsum(axis=1)[:, :-1]).sum(axis=1)

    columns: dict[str, pl.Series | Array] = {"offer": pl.Series(_OFFERS).gather(offer_index)}
    for place, offer in enumerate(_OFFERS):
        columns[f"prob_{offer}"] = chances[:, place]
    return columns


def _campaign_columns(random: np.random.Generator, taste: Array, is_mailed: Array) -> dict[str, Array]:
    """Draw who visited, and give the true effect of a mailing on each row as its score."""
    effect = 0.12 / (1 + np.exp(0.8 - 1.5 * taste)) - 0.01
    has_visited = random.random(len(taste)) < 0.1 + effect * is_mailed
    return {"mailed": is_mailed.astype(np.int8), "visited": has_visited.astype(np.int8), "uplift_score": effect}


def _is_sample(path: Path | str) -> bool:
    """Return whether a file has the columns of a sample, from this release or an earlier one."""
    try:
        names = list(open_source(path, Options()).schema)
    except FastliftError:
        return False
    if len(names) < _COLUMNS_IN_EVERY_RELEASE:
        return False
    sample_names = next(_chunks(rows=1, seed=0)).columns
    return names == sample_names[: len(names)]
