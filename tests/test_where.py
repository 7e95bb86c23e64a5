"""`--where` selects what DuckDB does, on typed columns and on text alike."""

import duckdb
import polars as pl
import pytest

import fastlift
from tests.helpers import pooled, scored_rows

ROWS = scored_rows(300, regions=("NA", "007", "7", "north")).with_columns(
    day=pl.date(2024, 1, 1) + pl.duration(days="id"),
    flag=pl.col("id") % 2 == 0,
    age=pl.when(pl.col("id") % 5 > 0).then(pl.col("id") % 70),
    zip=pl.format("0{}", pl.col("id") % 3),
)


@pytest.mark.parametrize(
    "where",
    [
        "id >= 100",
        "region = '007' AND ID < 100",
        "region IN ('NA', '7')",
        "region NOT IN ('north')",
        "zip = '01' AND id > 9",
        "zip IN ('01', '02')",
        "age IN (1, 2, 3, 4) OR age IS NULL",
        "id % 3 > 0",
        "id / 2 > 50",
        "round(score, 1) BETWEEN 0.2 AND 0.4",
        "lower(region) LIKE 'n%'",
        "day >= '2024-02-01'",
        "day < DATE '2024-02-01' OR flag",
        "day BETWEEN '2024-02-01' AND '2024-03-01' AND region IN ('north')",
        "extract(month FROM day) = 2",
        "NOT flag AND age <> 3",
        "1 = 1",
    ],
)
def test_where(tmp_path, where):
    ROWS.write_csv(tmp_path / "rows.csv")
    ROWS.write_parquet(tmp_path / "rows.parquet")
    expected = len(duckdb.from_arrow(ROWS.to_arrow()).filter(where))
    for name in ("rows.parquet", "rows.csv"):
        assert pooled(fastlift.run(tmp_path / name, where=where))["rows"] == expected, name
