"""CSV, JSON Lines, Arrow and spreadsheets, as people save them."""

import gzip

import duckdb
import polars as pl
import pytest
import xlsxwriter

import fastlift
from fastlift import FastliftError
from tests.helpers import assert_same, cli, pooled, scored_rows

ROWS = scored_rows(300, regions=("NA", "007", "7", "Zürich")).with_columns(pl.col("score").round(4))
EXPECTED = fastlift.run(ROWS, by="region")
CSV = ROWS.write_csv()
TEXT = ROWS.cast(pl.String)
SCORE = pl.col("score")

SAVED = {
    "plain": CSV,
    "tabs": ROWS.write_csv(separator="\t"),
    "pipes": ROWS.write_csv(separator="|"),
    "decimal commas": ROWS.write_csv(separator=";", decimal_comma=True),
    "quoted decimal commas": ROWS.write_csv(decimal_comma=True),
    "all quoted": ROWS.write_csv(quote_style="always"),
    "percent signs": ROWS.with_columns(score=pl.format("{}%", (SCORE * 100).round(2))).write_csv(),
    "BOM": "\ufeff" + CSV,
    "CRLF": CSV.replace("\n", "\r\n"),
    "CR": CSV.replace("\n", "\r"),
    "empty rows": CSV.replace("\n", "\n\n,,,\n", 5),
    "title": "Scores for May\nExported by the campaign tool\n\n" + CSV,
    "padded title": "Scores for May,,,\n,,,\n" + CSV,
    "separator hint": "sep=;\n" + ROWS.write_csv(separator=";"),
    "spaces after commas": CSV.replace(",", ", "),
    "upper-case names": ROWS.rename({"label": " LABEL "}).write_csv(),
    "untidy labels": TEXT.with_columns(pl.col("label").replace({"1": " Yes", "0": "NO "})).write_csv(),
    "pandas index": ROWS.to_pandas().to_csv(),
    "a NUL in an unused column": CSV.replace("\n0,", "\n\0,"),
    "UTF-16": CSV.encode("utf-16"),
    "gzip": gzip.compress(CSV.encode()),
    "JSON Lines": ROWS.write_ndjson(),
    "JSON Lines, zipped": gzip.compress(ROWS.write_ndjson().encode()),
    "JSON Lines, BOM and CRLF": "\ufeff" + ROWS.write_ndjson().replace("\n", "\r\n"),
    "JSON Lines of text": TEXT.write_ndjson(),
    "Arrow file": ROWS.write_ipc(None).getvalue(),
    "Arrow stream": ROWS.write_ipc_stream(None).getvalue(),
}


@pytest.fixture
def save(tmp_path):
    def save(content, name="scores"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.mark.parametrize("way", SAVED)
def test_gives_the_clean_result(save, way):
    assert_same(fastlift.run(save(SAVED[way]), by="region"), EXPECTED)


def test_written_by_duckdb(tmp_path):
    duckdb.from_arrow(ROWS.to_arrow()).write_csv(str(tmp_path / "scores.csv.gz"))
    assert_same(fastlift.run(tmp_path / "scores.csv.gz", by="region"), EXPECTED)


def test_stdin(tmp_path):
    cli("run", "-", "--by", "region", "--out", tmp_path, input=CSV, encoding="utf-8")
    assert_same(fastlift.load(tmp_path), EXPECTED)


def test_a_separator_can_be_named(save):
    assert_same(fastlift.run(save(ROWS.write_csv(separator="~")), by="region", separator="~"), EXPECTED)


def test_a_late_decimal(save):
    assert pooled(fastlift.run(save("score,label\n" + "0,0\n" * 20_000 + "0.7,1\n")))["gain_at"] == 1


def test_missing_words(save):
    summary = pooled(fastlift.run(save(CSV + "1,7,NA,1\n2,7,NULL,0\n3,7,,0\n4,7,0.5,.\n,7,,\n")))
    assert (summary["rows"], summary["rows_missing"]) == (300, 5)


@pytest.mark.parametrize("early_rows", [0, 100_000])
def test_a_legacy_encoding_must_be_named(save, early_rows):
    path = save(CSV.replace("\n", "\n" + "1,7,0.5,0\n" * early_rows, 1).encode("cp1252"))
    with pytest.raises(FastliftError, match="--encoding"):
        fastlift.run(path, by="region")
    assert "Zürich" in fastlift.run(path, by="region", encoding="cp1252").segments["region"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CSV + "1,7,high,1\n", 'holds the text "high"'),
        (CSV + "1,7,0,5,1\n", "more fields than its header.*--separator$"),
        ('score,label\n"1,234",1\n"2,345",0\n', "--decimal"),
        ("score,score,label\n1,2,1\n2,1,0\n", "occurs twice"),
        (CSV + "1,7,-,1\n", 'holds the text "-"'),
        (CSV + "Total,,71.5,68\n", "is a total"),
        ('{"score": NaN, "label": 1}\n', "null in place of NaN"),
        ("score;label\n1.200;1\n950;0\n", "--decimal"),
        ('score,label,item\n0.9,1,"big\n0.8,0,x\n0.7,1,"big\n0.2,0,x\n', "quote"),
        ("", "is empty"),
        ("score,label\n", "no rows"),
        (gzip.compress(CSV.encode())[:-30], "Cannot read"),
        (ROWS.write_ndjson()[:-9], "Cannot read"),
    ],
    ids=lambda argument: repr(argument)[-20:],
)
def test_what_is_ambiguous_or_broken_is_refused(save, content, message):
    with pytest.raises(FastliftError, match=message):
        fastlift.run(save(content))


def test_spreadsheets(tmp_path):
    rows = scored_rows(300, regions=("NA", "007", "7"))
    path = tmp_path / "scores.xlsx"

    def write(*sheets):
        with xlsxwriter.Workbook(path) as book:
            book.add_worksheet("Cover").write(0, 0, "Scores for May")
            for name, table in sheets:
                sheet = book.add_worksheet(name)
                sheet.write(0, 0, "A title")
                for row_index, row in enumerate([rows.columns, *table], 2):
                    sheet.write_row(row_index, 1, row)

    write(("May", rows.rows()))
    assert_same(fastlift.run(path, by="region"), fastlift.run(rows, by="region"))
    write(("May", rows.rows()), ("June", [*rows.rows(), (1, "7", "high", 1)]))
    with pytest.raises(FastliftError, match="--sheet"):
        fastlift.run(path)
    with pytest.raises(FastliftError, match='holds the text "high"'):
        fastlift.run(path, sheet="June")
