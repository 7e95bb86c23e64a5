"""JSON Lines. Plain values are read as text, because a field's type may change from line to line."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import polars as pl

from fastlift.errors import FastliftError
from fastlift.options import Options
from fastlift.sources.files import File
from fastlift.sources.source import Schema
from fastlift.sources.text_files import line_blocks, open_text
from fastlift.text import first_line, quoted


@dataclass(frozen=True)
class JsonLinesReader:
    """Reads the JSON Lines files that have one set of fields, a block of lines at a time."""

    schema_items: tuple[tuple[str, pl.DataType], ...]  # a dict would not be hashable
    encoding: str | None

    @classmethod
    def of(cls, file: File, options: Options) -> "JsonLinesReader":
        """Make the reader for a file. Every line is looked at, since a field may first occur in the last."""
        schema: Schema = {}
        for block in _json_blocks(file, options.encoding):
            if not schema and not _starts_with_object_line(block):
                raise FastliftError(
                    f"{quoted(file.path)} is not JSON Lines. Save one object per line, "
                    'as pandas does with to_json(orient="records", lines=True)'
                )
            with _explaining_bad_json(file):
                block_schema = pl.scan_ndjson(block, infer_schema_length=None).collect_schema()
            for name, dtype in block_schema.items():
                # The first block in which a field holds a list or an object settles its type.
                if name in schema and schema[name].is_nested():
                    continue
                schema[name] = _integers_as_floats(dtype) if dtype.is_nested() else pl.String()
        return cls(tuple(schema.items()), options.encoding)

    @property
    def schema(self) -> Schema:
        return dict(self.schema_items)

    def read(self, file: File, columns: list[str]) -> Iterator[pl.DataFrame]:
        schema = {name: dtype for name, dtype in self.schema_items if name in columns}
        for block in _json_blocks(file, self.encoding):
            with _explaining_bad_json(file):
                rows = pl.read_ndjson(block, schema=schema)
            yield rows


def _json_blocks(file: File, encoding: str | None) -> Iterator[bytes]:
    """Yield the blocks of a file that are not blank, with line feeds if their lines ended in carriage returns alone."""
    with open_text(file, encoding) as stream:
        for block in line_blocks(stream, file.size):
            block.decode()  # raises here, because the parser would call a wrong encoding bad JSON
            if not block.isspace():
                yield block if b"\n" in block else block.replace(b"\r", b"\n")


def _starts_with_object_line(block: bytes) -> bool:
    line, _, _ = block.lstrip().partition(b"\n")
    return line.startswith(b"{") and line.rstrip().endswith(b"}")


@contextmanager
def _explaining_bad_json(file: File) -> Iterator[None]:
    try:
        yield
    except pl.exceptions.ComputeError as error:
        raise FastliftError(
            f"Cannot read {quoted(file.path)}: a line is not valid JSON ({first_line(error)}). "
            "Check that the file is whole, and write null in place of NaN or Infinity"
        ) from None


def _integers_as_floats(dtype: Any) -> Any:
    """Widen the integers in a nested type, since a list that starts as [1, 0] may go on with [0.3, 0.7]."""
    if isinstance(dtype, pl.List):
        return pl.List(_integers_as_floats(dtype.inner))
    if isinstance(dtype, pl.Struct):
        return pl.Struct({field.name: _integers_as_floats(field.dtype) for field in dtype.fields})
    return pl.Float64 if dtype.is_integer() else dtype
