"""Work out how a delimited file is written, from its first lines: its separator, its quotes and its header."""

import csv
from collections.abc import Iterable
from itertools import islice
from typing import Any, NamedTuple

from fastlift.errors import FastliftError
from fastlift.options import Options
from fastlift.sources.files import File
from fastlift.sources.headers import SEARCHED_ROWS, column_names, header_index, starts_with_names
from fastlift.sources.read_errors import wrong_encoding
from fastlift.sources.text_files import LINE_ENDS, open_text
from fastlift.text import quoted

SAMPLE_BYTES = 256_000  # enough of a file to show what its rows are like
LONGEST_VALUE_BYTES = 2**30

_SEPARATORS = [",", ";", "\t", "|"]
_SNIFFED_LINES = 40
_SNIFFED_CHARACTERS = 20_000
_UNDECODABLE = "\ufffd"  # what `decode(errors="replace")` puts in place of a bad byte


class Layout(NamedTuple):
    """All that must be known about a delimited file to parse any block of its lines."""

    names: tuple[str, ...]  # of the columns, made unique
    repeated_names: frozenset[str]  # the header has them twice
    preamble: bytes  # all that comes before the rows: the title and the header
    separator: str
    quote: str
    is_padded: bool  # a space follows each separator


def detect_layout(file: File, options: Options, previous: Layout | None) -> Layout:
    """Find the layout of a file. If it begins as the previous file did, return that file's layout itself."""
    with open_text(file, options.encoding) as stream:
        start = b""
        if previous:
            start = stream.read(len(previous.preamble))
            if start == previous.preamble and start.endswith(LINE_ENDS):
                return previous
        start += stream.read(SAMPLE_BYTES)
    if len(start) >= SAMPLE_BYTES:
        start = _without_unfinished_line(start)
    raw_lines = start.splitlines(keepends=True)
    lines = [line.decode(errors="replace") for line in raw_lines]

    if options.separator:
        separator = options.separator
    elif previous and options.header:
        separator = previous.separator
    else:
        separator = _sniff_separator(lines)
    quote = "'" if start.startswith(b"'") else '"'
    header, preamble_lines = _find_header(file, csv_reader(lines, separator, quote), options)
    names, repeated_names = column_names([field.strip().strip(quote) for field in header])
    return Layout(
        names=tuple(names),
        repeated_names=repeated_names,
        preamble=b"".join(raw_lines[:preamble_lines]),
        separator=separator,
        quote=quote,
        is_padded=len(header) > 1 and all(field.startswith(" ") for field in header[1:]),
    )


def csv_reader(
    lines: Iterable[str], separator: str, quote: str, *, is_padded: bool = False, strict: bool = False
) -> Any:
    """Return Python's own CSV reader over these lines, with its limit on the length of a value raised."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_VALUE_BYTES))
    return csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=is_padded, strict=strict)


def _without_unfinished_line(text: bytes) -> bytes:
    """A text without any line break stays whole."""
    last_break = max(text.rfind(b"\n"), text.rfind(b"\r"))
    if last_break < 0:
        return text
    return text[: last_break + 1]


def _sniff_separator(lines: list[str]) -> str:
    import clevercsv

    filled_lines = [line.replace("\0", "") for line in lines if line.strip()]
    sample = "".join(filled_lines[:_SNIFFED_LINES])[:_SNIFFED_CHARACTERS]
    dialect = clevercsv.Detector().detect(sample, delimiters=_SEPARATORS)
    if dialect and dialect.delimiter:
        return str(dialect.delimiter)
    return ","


def _find_header(file: File, reader: Any, options: Options) -> tuple[tuple[str, ...], int]:
    """Return the header's fields, and how many lines of the file come before its first row of data."""
    rows: list[list[str]] = []
    last_lines: list[int] = []  # the number of the line on which each row ends
    for row in islice(reader, SEARCHED_ROWS):
        rows.append(row)
        last_lines.append(reader.line_num)

    if options.header:
        if starts_with_names(rows, options.header, file.path):
            return options.header, last_lines[0]
        return options.header, 0

    index = header_index(rows, file.path)
    if index is None:
        raise FastliftError(f"{quoted(file.path)} is blank, so there are no rows. Check the job that writes it")
    header = rows[index]
    rows_below = [row for row in rows[index + 1 :] if row]
    _check_header(file, header, rows_below, options)
    return tuple(header), last_lines[index]


def _check_header(file: File, header: list[str], rows_below: list[list[str]], options: Options) -> None:
    """Refuse a header which shows that the file would be misread."""
    if _UNDECODABLE in "".join(header):
        raise wrong_encoding(file.path)
    if not rows_below:
        return
    if not options.separator and _seems_space_separated(header, rows_below):
        raise FastliftError(f'{quoted(file.path)} seems to have spaces between its columns. Add --separator " "')
    if _has_unnamed_row_names(header, rows_below):
        raise FastliftError(
            f"Every row of {quoted(file.path)} has one more field than its header, as when R's write.table adds row "
            "names. Save it with row.names = FALSE, or start the header with a name for them"
        )


def _seems_space_separated(header: list[str], rows_below: list[list[str]]) -> bool:
    return len(header) == 1 and all(" " in row[0].strip() for row in [header, *rows_below])


def _has_unnamed_row_names(header: list[str], rows_below: list[list[str]]) -> bool:
    """Say whether every row has one value more than the header has names, and starts with a value of its own."""
    is_shifted = all(len(row) == len(header) + 1 and row[-1].strip() for row in rows_below)
    first_fields = {row[0] for row in rows_below}
    return is_shifted and len(first_fields) == len(rows_below)
