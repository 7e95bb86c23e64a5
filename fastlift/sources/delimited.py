"""CSV and its relatives. Every column is read as text; the package `rows` turns the ones it needs into numbers.

pyarrow parses a block of lines. It lets a stray quote swallow rows, so wherever a block's lines and rows do not
add up, Python's strict reader has the last word.
"""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import IO, Any, NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow import csv as arrow_csv

from fastlift import limits
from fastlift.errors import FastliftError
from fastlift.options import Options
from fastlift.sources.csv_layout import LONGEST_VALUE_BYTES, SAMPLE_BYTES, Layout, csv_reader, detect_layout
from fastlift.sources.files import File
from fastlift.sources.headers import could_be_total, refuse_totals
from fastlift.sources.read_errors import wrong_encoding
from fastlift.sources.source import Schema
from fastlift.sources.text_files import LINE_ENDS, line_blocks, open_text
from fastlift.text import quoted
from fastlift.threads import ahead

_LONGEST_TOTALS_ROW = 4096  # in bytes


class _Block(NamedTuple):
    """Whole lines of a file, and where they are in it."""

    text: bytes
    first_line: int  # counted from 1
    line_breaks: int

    @property
    def line_count(self) -> int:
        if self.text.endswith(LINE_ENDS):
            return self.line_breaks
        return self.line_breaks + 1


class _Body:
    """The text below a file's header, as blocks. It keeps its two ends as they pass, where a totals row would be."""

    def __init__(self, stream: IO[bytes], file_size: int, layout: Layout) -> None:
        self._stream = stream
        self._file_size = file_size
        self._layout = layout
        self.head = b""
        self.tail = b""

    def blocks(self) -> Iterator[_Block]:
        next_line = 1 + len(self._layout.preamble.splitlines())
        bytes_to_skip = len(self._layout.preamble)
        for text in line_blocks(self._stream, self._file_size, self._layout.quote.encode()):
            skipped = min(bytes_to_skip, len(text))
            text = text[skipped:]
            bytes_to_skip -= skipped
            if not text or text.isspace():
                continue
            if not self.head:
                self.head = text[:SAMPLE_BYTES]
            self.tail = self.tail[-_LONGEST_TOTALS_ROW:] + text[-SAMPLE_BYTES:]
            line_breaks = _count_byte(text, b"\n") or _count_byte(text, b"\r")
            yield _Block(text, next_line, line_breaks)
            next_line += line_breaks


@dataclass(frozen=True)
class DelimitedReader:
    """Reads the delimited files that have one layout."""

    layout: Layout
    options: Options
    # The keywords of pyarrow's `read_csv`, for each list of columns that has been read.
    _keywords_cache: dict[tuple[str, ...], dict[str, Any]] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, file: File, options: Options, previous: "DelimitedReader | None" = None) -> "DelimitedReader":
        """Make the reader for a file. One that begins as the previous file did shares that file's reader."""
        layout = detect_layout(file, options, previous.layout if previous else None)
        if previous and layout is previous.layout:
            return previous
        return cls(layout, options)

    def __getstate__(self) -> dict[str, Any]:
        """Leave pyarrow's objects behind when the reader is pickled for Spark."""
        return vars(self) | {"_keywords_cache": {}}

    @cached_property
    def schema(self) -> Schema:
        return dict.fromkeys(self.layout.names, pl.String())

    @property
    def separator(self) -> str:
        return self.layout.separator

    @property
    def repeated_names(self) -> frozenset[str]:
        return self.layout.repeated_names

    def read(self, file: File, columns: list[str]) -> Iterator[pl.DataFrame]:
        parse = partial(self._parse, file, columns)
        with open_text(file, self.options.encoding) as stream:
            body = _Body(stream, file.size, self.layout)
            if file.size > limits.TEXT_BYTES:
                yield from ahead(parse, body.blocks())
            else:  # a small file is not worth starting threads for
                yield from map(parse, body.blocks())
        self._refuse_totals(file, body.head, body.tail)

    def _parse(self, file: File, columns: list[str], block: _Block) -> pl.DataFrame:
        """Parse a block with pyarrow, and again strictly if there is any doubt of the result."""
        try:
            table = arrow_csv.read_csv(pa.BufferReader(block.text), **self._pyarrow_keywords(columns))
        except pa.ArrowInvalid as error:
            if "UTF8" in str(error):
                raise wrong_encoding(file.path) from None
            return self._parse_strictly(file, columns, block)
        if self._may_have_stray_quote(block, table.num_rows):
            return self._parse_strictly(file, columns, block)
        rows = pl.DataFrame(table)
        if self.layout.is_padded:
            rows = rows.select(pl.all().str.strip_chars().str.strip_chars(self.layout.quote))
        # Only whole rows tell a blank one from one that lacks these values.
        may_have_blank_rows = all(column.null_count for column in table.columns)
        if may_have_blank_rows and self._has_blank_rows(block):
            return self._parse_strictly(file, columns, block)
        return rows

    def _pyarrow_keywords(self, columns: list[str]) -> dict[str, Any]:
        cache_key = tuple(columns)
        if cache_key not in self._keywords_cache:
            self._keywords_cache[cache_key] = {
                "read_options": arrow_csv.ReadOptions(
                    column_names=self.layout.names, use_threads=False, block_size=LONGEST_VALUE_BYTES
                ),
                "parse_options": arrow_csv.ParseOptions(
                    delimiter=self.separator, quote_char=self.layout.quote, newlines_in_values=True
                ),
                "convert_options": arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(columns, pa.string()),
                    include_columns=columns,
                    null_values=[""],
                    strings_can_be_null=True,
                    quoted_strings_can_be_null=False,
                ),
            }
        return self._keywords_cache[cache_key]

    def _may_have_stray_quote(self, block: _Block, parsed_rows: int) -> bool:
        """The quotes are sound if each line gave one row, and they come in pairs."""
        quote = self.layout.quote.encode()
        if quote not in block.text:
            return False
        return parsed_rows != block.line_count or _count_byte(block.text, quote) % 2 == 1

    def _has_blank_rows(self, block: _Block) -> bool:
        """Look for a line such as `,,,`. An empty line does not count, since pyarrow skips it."""
        filler = f'{self.separator} "'.encode()
        return any(line and not line.strip(filler) for line in block.text.splitlines())

    def _parse_strictly(self, file: File, columns: list[str], block: _Block) -> pl.DataFrame:
        """Parse row by row, which is slow, but can mend what is harmless and give the line of what is not."""
        width = len(self.layout.names)
        positions = [self.layout.names.index(name) for name in columns]
        text = io.StringIO(block.text.decode(errors="surrogateescape"), newline="")
        reader = csv_reader(text, self.separator, self.layout.quote, is_padded=self.layout.is_padded, strict=True)
        rows = []
        line = block.first_line
        try:
            for row in reader:
                if "".join(row).strip():
                    if len(row) != width:
                        row = self._fitted_to_header(row, f"Line {line:,} of {quoted(file.path)}")
                    rows.append([row[position] or None for position in positions])
                line = block.first_line + reader.line_num
        except csv.Error:
            raise FastliftError(
                f"{quoted(file.path)} has a stray quote in the row that starts on line {line:,}. "
                "Put a value that holds a quote in quotes, and double the inner one"
            ) from None
        arrays = []
        for column_index in range(len(columns)):
            arrays.append(pa.array([row[column_index] for row in rows], pa.string()))
        return pl.DataFrame(pa.table(arrays, names=columns))

    def _fitted_to_header(self, row: list[str], line_name: str) -> list[str]:
        """Accept a long row if its extra fields are blank, and pad a short one if the user asked for that."""
        width = len(self.layout.names)
        surplus = [text for text in row[width:] if text.strip()]
        if surplus:
            raise FastliftError(
                f"{line_name} has more fields than its header, ending in {quoted(surplus[0])}. "
                f"Quote values that hold {quoted(self.separator)}, or name the right --separator"
            )
        if len(row) < width and self.options.short_rows != "pad":
            raise FastliftError(
                f"{line_name} has {len(row)} fields, but the header has {width}, so its values may be in the wrong "
                "columns. Correct it or, if only its last values are missing, use --short-rows pad"
            )
        return row + [""] * (width - len(row))

    def _refuse_totals(self, file: File, head: bytes, tail: bytes) -> None:
        """Raise an error if the first or the last row is a total. Both are compared with the rows in `head`."""
        top_lines = head.lstrip(b"\r\n")[:_LONGEST_TOTALS_ROW].splitlines()
        for first_row in self._filled_rows(top_lines[:1]):
            if could_be_total(first_row):
                other_rows = self._filled_rows(head.splitlines())[1:]
                refuse_totals(first_row, other_rows, file.path, "first")

        # Blank rows may follow the last one. One byte of filler is kept, as it may be that row's closing quote.
        filler = f'{self.separator} "\r\n'.encode()
        last_row_end = len(tail.rstrip(filler)) + 1
        bottom_lines = tail[:last_row_end][-_LONGEST_TOTALS_ROW:].splitlines()
        for last_row in self._filled_rows(bottom_lines[-1:]):
            if could_be_total(last_row):
                other_rows = self._filled_rows(head.splitlines())[:-1]
                refuse_totals(last_row, other_rows, file.path, "last")

    def _filled_rows(self, raw_lines: list[bytes]) -> list[list[str]]:
        """Parse some lines leniently, and leave out the blank rows."""
        lines = [line.decode(errors="replace") for line in raw_lines]
        return [row for row in csv_reader(lines, self.separator, self.layout.quote) if "".join(row).strip()]


def _count_byte(text: bytes, byte: bytes) -> int:
    """Count with NumPy, which, unlike `bytes.count`, lets other threads run."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(byte)))
