"""JSON Lines. Plain values are read as text, because a field's type may change from line to line."""

from typing import Any

import polars as pl

from fastlift.errors import FastliftError
from fastlift.options import Options
from fastlift.sources.files import File
from fastlift.sources.source import Part, first_line
from fastlift.sources.text_files import as_utf8
from fastlift.text import quoted


def open_json_lines(file: File, options: Options) -> Part:
    file, head = as_utf8(file, options.encoding)
    if not head.lstrip().partition("\n")[0].rstrip().endswith("}") or head.lstrip().startswith("["):
        raise FastliftError(
            f"{quoted(file.path)} is not JSON Lines. Save one object per line, "
            'as pandas does with to_json(orient="records", lines=True)'
        )
    with file.open() as stream:
        # Polars' JSON reader takes neither a byte-order mark nor a path that looks like a glob.
        if stream.read(3) == b"\xef\xbb\xbf":
            file = File.copied(file.path, stream)
    content = file.content
    if isinstance(content, str) and set(content) & set("*?["):
        with file.open() as stream:
            file = File.copied(file.path, stream)
    try:
        inferred = pl.scan_ndjson(file.content, infer_schema_length=500_000).collect_schema()
    except pl.exceptions.ComputeError as error:
        raise FastliftError(
            f"Cannot read {quoted(file.path)}: a line is not valid JSON ({first_line(error)}). "
            "Check that the file is whole, and write null in place of NaN or Infinity"
        ) from None
    schema = {name: _widened(dtype) if dtype.is_nested() else pl.String for name, dtype in inferred.items()}
    return Part.of_frame(file.path, pl.scan_ndjson(file.content, schema=schema))


def _widened(dtype: Any) -> Any:
    """A list that starts as [1, 0] may go on with [0.3, 0.7]."""
    if isinstance(dtype, pl.List):
        return pl.List(_widened(dtype.inner))
    if isinstance(dtype, pl.Struct):
        return pl.Struct({field.name: _widened(field.dtype) for field in dtype.fields})
    return pl.Float64 if dtype.is_integer() else dtype
