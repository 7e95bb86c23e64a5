"""CSV and its relatives. Every column is read as text; `rows` turns the ones it needs into numbers.

pyarrow parses a block of lines. It lets a stray quote swallow rows, so wherever a block's lines and rows do not
add up, Python's strict reader has the last word.
"""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import IO, Any

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow import csv as arrow_csv

from fastlift import limits
from fastlift.errors import FastliftError
from fastlift.options import Options
from fastlift.sources.files import File
from fastlift.sources.headers import column_names, could_be_total, header_index, refuse_totals, starts_with_names
from fastlift.sources.source import Schema, wrong_encoding
from fastlift.sources.text_files import blocks, open_text
from fastlift.text import quoted
from fastlift.threads import ahead

_HEAD_BYTES, _HEAD_ROWS = 256_000, 200
_LONGEST_VALUE = 2**30


@dataclass(frozen=True)
class DelimitedReader:
    names: tuple[str, ...]
    repeated_names: frozenset[str]
    preamble: bytes  # the title and the header
    separator: str
    quote: str
    is_padded: bool  # a space follows each separator
    options: Options
    _conversions: dict[tuple[str, ...], Any] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, file: File, options: Options, earlier: "DelimitedReader | None" = None) -> "DelimitedReader":
        """A file that begins as an `earlier` one did is read in the same way."""
        with open_text(file, options.encoding) as stream:
            start = stream.read(len(earlier.preamble)) if earlier else b""
            if earlier and start and start == earlier.preamble and start.endswith((b"\n", b"\r")):
                return earlier
            start += stream.read(_HEAD_BYTES)
        if len(start) >= _HEAD_BYTES:
            start = start[: max(start.rfind(b"\n"), start.rfind(b"\r")) + 1] or start
        lines = start.splitlines(keepends=True)
        texts = [line.decode(errors="replace") for line in lines]
        separator = options.separator or (earlier.separator if earlier and options.header else _sniff_separator(texts))
        quote = "'" if start.startswith(b"'") else '"'
        header, end = options.header, 0
        reader = _reader(texts, separator, quote)
        rows = [(row, reader.line_num) for row in islice(reader, _HEAD_ROWS)]
        if header:
            end = rows[0][1] if starts_with_names([row for row, _ in rows], header, file.path) else 0
        else:
            header, end = _find_header(file, rows, options)
        names, repeated = column_names([cell.strip().strip(quote) for cell in header])
        is_padded = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
        return cls(tuple(names), repeated, b"".join(lines[:end]), separator, quote, is_padded, options)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_reading"} | {"_conversions": {}}

    @cached_property
    def schema(self) -> Schema:
        return dict.fromkeys(self.names, pl.String())

    def read(self, file: File, columns: list[str]) -> Iterator[pl.DataFrame]:
        first = last = b""

        def numbered(stream: IO[bytes]) -> Iterator[tuple[bytes, range]]:
            nonlocal first, last
            line, skipped = 1 + len(self.preamble.splitlines()), len(self.preamble)
            for block in blocks(stream, file.size, self.quote.encode()):
                block, skipped = block[skipped:], max(skipped - len(block), 0)
                if block and not block.isspace():
                    first, last = first or block[:_HEAD_BYTES], (last[-4096:] + block[-_HEAD_BYTES:])
                    lines = _count(block, b"\n") or _count(block, b"\r")
                    yield block, range(line, line + lines)
                    line += lines

        with open_text(file, self.options.encoding) as stream:
            each = ahead if file.size > limits.TEXT_BYTES else map
            yield from each(lambda own: self._parse(file, own[0], columns, own[1]), numbered(stream))
        self._refuse_totals(file, first, last)

    def _parse(self, file: File, block: bytes, columns: list[str], lines: range) -> pl.DataFrame:
        quote = self.quote.encode()
        try:
            table = self._by_pyarrow(block, columns)
        except pa.ArrowInvalid as error:
            if "UTF8" in str(error):
                raise wrong_encoding(file.path) from None
            return self._strictly(file, block, columns, lines.start)
        has_one_row_a_line = table.num_rows == len(lines) + (not block.endswith((b"\n", b"\r")))
        if quote in block and not (has_one_row_a_line and _count(block, quote) % 2 == 0):
            return self._strictly(file, block, columns, lines.start)
        rows = pl.DataFrame(table)
        if self.is_padded:
            rows = rows.select(pl.all().str.strip_chars().str.strip_chars(self.quote))
        # Only whole rows tell a blank one from one that lacks these values.
        if all(values.null_count for values in table.columns) and self._has_blank_rows(block):
            return self._strictly(file, block, columns, lines.start)
        return rows

    def _by_pyarrow(self, block: bytes, columns: list[str]) -> Any:
        if (key := tuple(columns)) not in self._conversions:
            self._conversions[key] = arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(columns, pa.string()),
                include_columns=columns,
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            )
        return arrow_csv.read_csv(pa.BufferReader(block), *self._reading, self._conversions[key])

    @cached_property
    def _reading(self) -> tuple[Any, Any]:
        return (
            arrow_csv.ReadOptions(column_names=self.names, use_threads=False, block_size=_LONGEST_VALUE),
            arrow_csv.ParseOptions(delimiter=self.separator, quote_char=self.quote, newlines_in_values=True),
        )

    def _has_blank_rows(self, block: bytes) -> bool:
        filler = f'{self.separator} "'.encode()
        return any(line and not line.strip(filler) for line in block.splitlines())

    def _strictly(self, file: File, block: bytes, columns: list[str], first_line: int) -> pl.DataFrame:
        """Row by row, which is slow, but can mend what is harmless and give the line of what is not."""
        width, places = len(self.names), [self.names.index(name) for name in columns]
        text = io.StringIO(block.decode(errors="surrogateescape"), newline="")
        reader, rows, line = _reader(text, self.separator, self.quote, self.is_padded, strict=True), [], first_line
        try:
            for row in reader:
                if "".join(row).strip():
                    if len(row) != width:
                        row = self._fitted(row, f"Line {line:,} of {quoted(file.path)}")
                    rows.append([row[place] or None for place in places])
                line = first_line + reader.line_num
        except csv.Error:
            raise FastliftError(
                f"{quoted(file.path)} has a stray quote in the row that starts on line {line:,}. "
                "Put a value that holds a quote in quotes, and double the inner one"
            ) from None
        arrays = [pa.array([row[place] for row in rows], pa.string()) for place in range(len(columns))]
        return pl.DataFrame(pa.table(arrays, names=columns))

    def _fitted(self, row: list[str], where: str) -> list[str]:
        width = len(self.names)
        if surplus := [cell for cell in row[width:] if cell.strip()]:
            raise FastliftError(
                f"{where} has more fields than its header, ending in {quoted(surplus[0])}. "
                f"Quote values that hold {quoted(self.separator)}, or name the right --separator"
            )
        if len(row) < width and self.options.short_rows != "pad":
            raise FastliftError(
                f"{where} has {len(row)} fields, but the header has {width}, so its values may be in the wrong "
                "columns. Correct it or, if only its last values are missing, use --short-rows pad"
            )
        return row + [""] * (width - len(row))

    def _refuse_totals(self, file: File, first: bytes, last: bytes) -> None:
        filler = f'{self.separator} "\r\n'.encode()
        top = first.lstrip(b"\r\n")[:4096].splitlines()[:1]
        bottom = last[: len(last.rstrip(filler)) + 1][-4096:].splitlines()[-1:]
        for which, line, others in (("first", top, slice(1, None)), ("last", bottom, slice(None, -1))):
            for row in filter(could_be_total, self._rows(line)):
                refuse_totals(row, self._rows(first.splitlines())[others], file.path, which)

    def _rows(self, lines: list[bytes]) -> list[list[str]]:
        texts = [line.decode(errors="replace") for line in lines]
        return [row for row in _reader(texts, self.separator, self.quote) if "".join(row).strip()]


def _reader(lines: Any, separator: str, quote: str, is_padded: bool = False, *, strict: bool = False) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_VALUE))
    return csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=is_padded, strict=strict)


def _find_header(file: File, rows: list[tuple[list[str], int]], options: Options) -> tuple[tuple[str, ...], int]:
    """The header's cells, and the number of its last line."""
    index = header_index([row for row, _ in rows], file.path)
    if index is None:
        raise FastliftError(f"{quoted(file.path)} is blank, so there are no rows. Check the job that writes it")
    header, end = rows[index]
    below = [row for row, _ in rows[index + 1 :] if row]
    if "\ufffd" in "".join(header):
        raise wrong_encoding(file.path)
    if len(header) == 1 and below and not options.separator and all(" " in row[0].strip() for row in [header, *below]):
        raise FastliftError(f'{quoted(file.path)} seems to have spaces between its columns. Add --separator " "')
    is_shifted = below and all(len(row) == len(header) + 1 and row[-1].strip() for row in below)
    if is_shifted and len({row[0] for row in below}) == len(below):
        raise FastliftError(
            f"Every row of {quoted(file.path)} has one more field than its header, as when R's write.table adds row "
            "names. Save it with row.names = FALSE, or start the header with a name for them"
        )
    return tuple(header), end


def _sniff_separator(lines: list[str]) -> str:
    import clevercsv

    sample = "".join([line.replace("\0", "") for line in lines if line.strip()][:40])[:20_000]
    dialect = clevercsv.Detector().detect(sample, delimiters=[",", ";", "\t", "|"])
    return (dialect and dialect.delimiter) or ","


def _count(block: bytes, byte: bytes) -> int:
    """Unlike `bytes.count`, it lets other threads run."""
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(byte)))
