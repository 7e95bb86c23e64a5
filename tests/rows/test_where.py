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


@pytest.mark.parametrize(
    ("values", "where"),
    [
        (["2025/02/05", "2025/01/05"], "x >= '2025-02-01'"),
        (["2025-01-31T13:00:00", "2025-01-31T10:00:00"], "x >= '2025-01-31 12:00:00'"),
        (["2025-01-31 13:00", "2025-01-31"], "x > '2025-01-31'"),
        (["2025-01-31T13:00:00Z", "2025-01-31T13:00:00+05:00"], "x >= '2025-01-31 12:00:00'"),
        (["2025-01-31", "2025-02-01"], "x IN ('2025-01-31')"),
        (["100000000000000001", "100000000000000002"], "x = 100000000000000001"),
        (["late text"] + [None] * 20_000, "x IS NOT NULL"),
        ([70.0, float("nan")], "x > 60"),
        ([2, 1, 3], ["x > 1", "x < 3 OR x = 1"]),
    ],
    ids=range(9),
)
def test_only_the_first_value_matches(tmp_path, values, where):
    rows = pl.DataFrame({"x": values}).with_row_index("score").reverse()
    rows.write_csv(tmp_path / "rows.csv")
    source = tmp_path / "rows.csv" if rows["x"].dtype == pl.String else rows
    assert fastlift.select(source, top="100%", where=where)["score"].to_list() == [0]


def test_day_first_dates_are_not_compared_as_text():
    with pytest.raises(fastlift.FastliftError, match="not a year-first date"):
        fastlift.select({"score": [1], "day": ["12/20/2024"]}, top="100%", where="day < '2025-01-01'")
