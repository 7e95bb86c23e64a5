"""Seeded scored rows in many shapes."""

from dataclasses import dataclass

import numpy as np
import polars as pl
import pyarrow.parquet as pq

CHUNK_ROWS = 5_000_000

# Each turns a probability into a score that ranks alike, ties aside.
SCORES = {
    "probability": lambda p: p,
    "float32": lambda p: p.astype(np.float32),
    "integer": lambda p: (600 + 40 * np.log(p / (1 - p))).clip(300, 850).astype(np.int32),
    "rounded": lambda p: p.round(2),
    "negative": lambda p: np.log(p) * 1000,
    "near 1": lambda p: 1 - (1 - p) ** 12 * 1e-6,
    "90% constant": lambda p: np.where(p > np.quantile(p, 0.9), p, 0),
    "two clumps": lambda p: np.where(p > np.median(p), 1e6 + p, p * 1e-3),
}


@dataclass(frozen=True)
class Shape:
    rows: int
    segments: int = 20
    two_keys: bool = False
    rate: float = 0.07
    strength: float = 1.2  # 0 is a useless model
    score: str = "probability"
    apart: bool = False  # each segment's scores lie in a narrow range of their own
    sorted_by: str | None = None
    drifts: bool = False  # from the first row to the last
    nulls: float = 0  # the share of the scores, and of the labels
    extras: bool = False  # two more scores, a weight, an amount, a target, a treatment and four classes
    ids: bool = False
    rows_per_id: int = 1
    text_ids: bool = False
    compression: str = "snappy"
    group_rows: int = 1_000_000
    padding: int = 0  # unused columns
    layout: str = "file"  # or: one row group, partitions, parts, csv

    @property
    def keys(self):
        return ["region", "channel"] if self.two_keys else ["region"] if self.segments > 1 else []


def write(shape, folder):
    """Write the rows, and return the path to read."""
    if shape.layout in ("file", "one row group") and not shape.sorted_by:
        path, writer = folder / "scores.parquet", None
        for chunk in _chunks(shape) if shape.layout == "file" else [pl.concat(_chunks(shape))]:
            table = chunk.to_arrow()
            writer = writer or pq.ParquetWriter(
                path, table.schema, compression=shape.compression, use_dictionary=_CODED
            )
            writer.write_table(table, row_group_size=shape.group_rows if shape.layout == "file" else shape.rows)
        writer.close()
    elif shape.layout == "parts":
        path = folder
        for number, chunk in enumerate(_chunks(shape)):
            _write_file(chunk, folder / f"part-{number:05}.parquet")
    elif shape.layout == "partitions":
        path = folder
        rows = pl.concat(_chunks(shape)).with_row_index("day").with_columns(pl.col("day") % (2000 // shape.segments))
        for (day, region), own in rows.partition_by("day", "region", as_dict=True, include_key=False).items():
            (folder / f"day={day}/region={region}").mkdir(parents=True)
            _write_file(own, folder / f"day={day}/region={region}/part-0.parquet")
    elif shape.layout == "csv":
        path = folder / "scores.csv"
        pl.concat(_chunks(shape)).write_csv(path)
    else:
        path = folder / "scores.parquet"
        _write_file(pl.concat(_chunks(shape)).sort(shape.sorted_by), path)
    return path


_CODED = ["region", "channel", "label"]


def _write_file(rows, path):
    pq.write_table(rows.to_arrow(), path, row_group_size=1_000_000, compression="snappy", use_dictionary=_CODED)


def _chunks(shape):
    names = pl.Series([f"region-{number:02}" for number in range(shape.segments)])
    shares = 1 / np.arange(1, shape.segments + 1) ** (1 if shape.segments <= 100 else 0.5)
    offset = _offset_for(shape)
    for start in range(0, shape.rows, CHUNK_ROWS):
        size, random = min(CHUNK_ROWS, shape.rows - start), np.random.default_rng([7, start])
        region = random.choice(shape.segments, size, p=shares / shares.sum())
        signal = random.standard_normal(size) + 0.2 * np.sin(region)
        if shape.drifts:
            signal += 3 * (start + np.arange(size)) / shape.rows - 1.5
        columns = {
            "region": names.gather(region),
            "score": SCORES[shape.score](_logistic(offset + (shape.strength or 1) * signal)),
            "label": (random.random(size) < _logistic(offset + shape.strength * signal)).astype(np.int8),
        }
        if shape.apart:
            columns["score"] = region + columns["score"] / 1000
        if shape.two_keys:
            columns["channel"] = pl.Series(["web", "branch", "phone", "mail"]).gather(random.integers(0, 4, size))
        if shape.extras:
            for name, noise in (("second", 0.5), ("third", 1.0)):
                columns[name] = _logistic(offset + signal + noise * random.standard_normal(size))
            columns |= {"weight": random.uniform(0.5, 3, size), "amount": random.lognormal(4, 1, size).round(2)}
            columns |= {"paid": columns["amount"] * columns["label"], "mailed": random.integers(0, 2, size, np.int8)}
            tastes = random.standard_normal((3, size))
            others = 1 + (tastes + random.gumbel(size=(3, size))).argmax(axis=0).astype(np.int8)
            columns["kind"] = np.where(columns["label"], 0, others)
            columns |= {f"kind_{n}": own for n, own in enumerate([columns["score"], *_logistic(tastes - 1)])}
        if shape.ids:
            customers = np.arange(start, start + size) % (shape.rows // shape.rows_per_id)
            columns["id"] = customers * 7919 % 2_147_483_647  # in no useful order
            if shape.text_ids:
                columns["id"] = "CUST-" + pl.Series(columns["id"]).cast(pl.String)
        columns |= {f"feature{number}": random.random(size, dtype=np.float32) for number in range(shape.padding)}
        rows = pl.DataFrame(columns)
        for name in ("score", "label") if shape.nulls else ():
            rows = rows.with_columns(rows[name].set(pl.Series(random.random(size) < shape.nulls), None))
        yield rows


def _offset_for(shape):
    signal, offsets = np.random.default_rng(0).standard_normal(20_000), np.linspace(-10, 2, 121)
    return np.interp(shape.rate, [_logistic(offset + shape.strength * signal).mean() for offset in offsets], offsets)


def _logistic(log_odds):
    return 1 / (1 + np.exp(-log_odds))
