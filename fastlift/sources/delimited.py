"""CSV and its relatives. Every column is read as text; `rows` turns the ones it needs into numbers."""

import csv
import io
from itertools import islice

import polars as pl

from fastlift.errors import FastliftError
from fastlift.options import Options
from fastlift.sources.files import File
from fastlift.sources.source import Part, column
from fastlift.sources.text_files import as_utf8, column_names, header_index
from fastlift.text import quoted

# An extra column lets a row end in a separator, and catches any other surplus field.
_SURPLUS = "\0surplus"


def open_delimited(file: File, options: Options) -> Part:
    file, head = as_utf8(file, options.encoding)
    separator = separator_of(options) or _sniff_separator(head)
    quote = "'" if head.startswith("'") else '"'
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator, quotechar=quote)
    try:
        rows = [(row, reader.line_num) for row in islice(reader, 200)]
    except csv.Error as error:
        raise OSError(str(error)) from None
    index = header_index([row for row, _ in rows])
    if index is None:
        raise FastliftError(f"{quoted(file.path)} is blank, so there are no rows. Check the job that writes it")
    header, header_end = rows[index]
    names = column_names([cell.strip().strip(quote) for cell in header])
    frame = pl.scan_csv(
        file.content,
        has_header=False,
        skip_lines=header_end,
        separator=separator,
        quote_char=quote,
        schema=dict.fromkeys([*names, _SURPLUS], pl.String),
        missing_columns="insert",
        raise_if_empty=False,
        glob=False,
    )
    if all(cell.startswith(" ") for cell in header[1:]) and len(header) > 1:
        frame = frame.with_columns(pl.all().str.strip_chars().str.strip_chars(quote))

    schema = dict.fromkeys(names, pl.String())

    def tidy(batch: pl.DataFrame) -> pl.DataFrame:
        surplus = batch[_SURPLUS].drop_nulls().str.strip_chars()
        if (surplus != "").any():
            raise FastliftError(
                f"{quoted(file.path)} has a row with more fields than its header, ending in "
                f"{quoted(surplus.filter(surplus != '')[0])}. Quote values that hold {quoted(separator)}, "
                "or name the right --separator"
            )
        return drop_blank_rows(batch.drop(_SURPLUS))

    def scan(columns: list[str]) -> pl.LazyFrame:
        # Every column is parsed: in one that is skipped, a stray quote would swallow rows unnoticed.
        return frame.map_batches(tidy, streamable=True, projection_pushdown=False, schema=schema).select(
            map(column, columns)
        )

    return Part(file.path, dict(schema), scan, separator=separator)


def drop_blank_rows(rows: pl.DataFrame) -> pl.DataFrame:
    suspects = rows.to_series(-1).is_null().arg_true()
    if not len(suspects):
        return rows
    is_blank = rows[suspects].select(pl.all_horizontal(pl.all().str.strip_chars().fill_null("") == "")).to_series()
    return rows.filter(pl.repeat(True, rows.height, eager=True).scatter(suspects, ~is_blank))


def separator_of(options: Options) -> str | None:
    separator = "\t" if options.separator in ("tab", "\\t") else options.separator
    if separator is not None and (len(separator.encode()) != 1 or separator in '\r\n"'):
        raise FastliftError(f'--separator takes one character, such as ";", or tab; not {quoted(separator)}')
    return separator


def _sniff_separator(head: str) -> str:
    import clevercsv

    sample = "\n".join([line for line in head[:20_000].replace("\0", "").splitlines() if line.strip()][:40])
    dialect = clevercsv.Detector().detect(sample, delimiters=[",", ";", "\t", "|"])
    return (dialect and dialect.delimiter) or ","
