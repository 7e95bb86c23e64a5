"""Files that are read one after another, a block at a time. At most one is open, and none is mapped."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Protocol

import polars as pl

from fastlift import limits
from fastlift.sources.files import File
from fastlift.sources.partitions import PartitionedFile
from fastlift.sources.read_errors import reading
from fastlift.sources.source import Part, Schema, regroup


class Reader(Protocol):
    """How to read some files of one format. Files whose readers compare equal can share a part."""

    @property
    def schema(self) -> Schema:
        """The columns that the files store, without those of their partition folders."""

    def read(self, file: File, columns: list[str]) -> Iterator[pl.DataFrame]:
        """Yield these columns of a file, a block of rows at a time."""


@dataclass
class StreamedPart(Part):
    """Files that share a reader and have the same partition columns."""

    reader: Reader
    files: list[PartitionedFile]

    def frames(self, columns: list[str], *, is_wide: bool = False) -> Iterator[pl.LazyFrame]:
        batches = regroup(self._blocks(columns), rows=limits.BATCH_ROWS // 2, size=limits.BATCH_BYTES)
        return (batch.lazy() for batch in batches)

    def pieces(self) -> Iterator[Part]:
        for partitioned in self.files:
            yield replace(self, name=partitioned.file.path, files=[partitioned])

    def _blocks(self, columns: list[str]) -> Iterator[pl.DataFrame]:
        stored_schema = self.reader.schema
        stored_columns = [name for name in columns if name in stored_schema]
        if not stored_columns:
            stored_columns = list(stored_schema)[:1]  # something must be read, to know how many rows there are
        for file, partition_values in self.files:
            constants = self._partition_columns(partition_values, columns)
            with reading(file.path):
                for block in self.reader.read(file, stored_columns):
                    yield _with_constants(block, constants)

    def _partition_columns(self, partition_values: dict[str, Any], columns: list[str]) -> list[pl.Series]:
        """Return a file's value in each partition column that is wanted, as a column of one row."""
        return [pl.Series(key, [partition_values[key]], self.schema[key]) for key in partition_values if key in columns]


def _with_constants(block: pl.DataFrame, constants: list[pl.Series]) -> pl.DataFrame:
    """Add columns of one row to a block, each repeated to the block's height."""
    if not constants:
        return block
    return block.hstack([constant.new_from_index(0, block.height) for constant in constants])
