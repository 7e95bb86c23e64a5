"""Seeded synthetic scores to try fastlift on."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

from fastlift.errors import FastliftError
from fastlift.selection.writing import table_format, write_table
from fastlift.text import quoted

# Each region's share of the rows, how well the model ranks there, and its log-odds of a positive.
_REGIONS = {
    "north": (0.32, 1.25, -3.0),
    "south": (0.27, 1.05, -2.7),
    "east": (0.20, 1.45, -3.4),
    "west": (0.15, 0.60, -2.6),
    "islands": (0.06, 1.10, -3.1),
}
_CHUNK_ROWS = 1_000_000


def write_sample(path: Path, rows: int, seed: int) -> None:
    if path.exists() and not _is_sample(path):
        raise FastliftError(f"{quoted(path)} exists and is not a fastlift sample. Choose another name")
    write_table(_chunks(rows, seed), path)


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
        yield pl.DataFrame(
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


def _is_sample(path: Path) -> bool:
    scan = pl.scan_csv if table_format(path) == "csv" else pl.scan_parquet
    try:
        return scan(path, glob=False).collect_schema().names() == next(_chunks(1, 0)).columns
    except (pl.exceptions.PolarsError, OSError):
        return False
