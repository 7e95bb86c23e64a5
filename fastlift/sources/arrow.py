"""Arrow tables and IPC files. Only the columns that a run uses are handed to Polars."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any

import polars as pl
import pyarrow as pa

from fastlift.sources.files import File
from fastlift.sources.source import Part, Schema

_IPC_FILE_MAGIC = b"ARROW1"


def from_arrow(rows: Any, columns: list[str] | None = None) -> pl.DataFrame:
    """Convert an Arrow table or record batch, or just these columns of it, even if Polars lacks some of its types."""
    if columns is not None:
        rows = rows.select(columns)
    supported_schema = pa.schema([_supported_field(field) for field in rows.schema])
    if supported_schema.types != rows.schema.types:
        rows = rows.cast(supported_schema)
    return pl.DataFrame(rows)


def schema_of(schema: Any) -> Schema:
    """Return the Polars types that `from_arrow` gives to the columns of an Arrow schema."""
    polars_schema: Schema = {}
    for field in schema:
        try:
            polars_schema |= pl.Schema(pa.schema([_supported_field(field)]))
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
            polars_schema[field.name] = pl.Object()  # refused by name if it is used
    return polars_schema


def _supported_field(field: Any) -> Any:
    return field.with_type(_supported_type(field.type))


def _supported_type(dtype: Any) -> Any:
    """Polars panics on a time zone such as +05:30 and on decimal256. These stand-ins lose nothing."""
    if pa.types.is_timestamp(dtype) and (dtype.tz or "").startswith(("+", "-")):
        return pa.timestamp(dtype.unit, "UTC")
    if pa.types.is_decimal256(dtype):
        return pa.string()
    if pa.types.is_struct(dtype):
        return pa.struct([_supported_field(field) for field in dtype])
    if pa.types.is_list(dtype) or pa.types.is_large_list(dtype):
        element_type = _supported_type(dtype.value_type)
        if element_type != dtype.value_type:
            return pa.large_list(element_type)
    return dtype


@dataclass
class ArrowPart(Part):
    """The rows of an Arrow table in memory."""

    table: Any

    def frames(self, columns: list[str], *, is_wide: bool = False) -> Iterator[pl.LazyFrame]:
        yield from_arrow(self.table, columns).lazy()


@dataclass(frozen=True)
class IpcReader:
    """Reads Arrow IPC files, in either the file format (Feather) or the stream format, a record batch at a time."""

    schema_items: tuple[tuple[str, pl.DataType], ...]  # a dict would not be hashable

    @classmethod
    def of(cls, file: File) -> "IpcReader":
        """Make the reader for files with the schema of this one."""
        with file.open() as stream:
            schema = schema_of(_open_ipc(stream).schema)
        return cls(tuple(schema.items()))

    @property
    def schema(self) -> Schema:
        return dict(self.schema_items)

    def read(self, file: File, columns: list[str]) -> Iterator[pl.DataFrame]:
        with file.open() as stream:
            for batch in _record_batches(_open_ipc(stream)):
                yield from_arrow(batch, columns)


def _open_ipc(stream: IO[bytes]) -> Any:
    stream.seek(0)
    is_file_format = stream.read(len(_IPC_FILE_MAGIC)) == _IPC_FILE_MAGIC
    stream.seek(0)
    return pa.ipc.open_file(stream) if is_file_format else pa.ipc.open_stream(stream)


def _record_batches(ipc: Any) -> Iterator[Any]:
    if isinstance(ipc, pa.ipc.RecordBatchFileReader):
        for index in range(ipc.num_record_batches):
            yield ipc.get_batch(index)
    else:
        yield from ipc
