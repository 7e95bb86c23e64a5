"""A table of scored rows, in parts whose columns may differ."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property

import polars as pl

from fastlift import limits
from fastlift.errors import FastliftError, UnavailableError, source_changed
from fastlift.observations import Observation
from fastlift.sources.files import File
from fastlift.sources.read_errors import READ_ERRORS, reading
from fastlift.text import first_line, quoted
from fastlift.threads import in_parallel

HEAD_ROWS = 10_000
Schema = dict[str, pl.DataType]
Query = Callable[[pl.LazyFrame], pl.LazyFrame]


@dataclass
class Part(ABC):
    """Rows that share a schema: a frame, one file, or many files alike."""

    name: str  # for messages
    schema: Schema

    @abstractmethod
    def frames(self, columns: list[str], *, is_wide: bool = False) -> Iterator[pl.LazyFrame]:
        """Yield lazy frames that together hold the part's rows, with at least these columns. Run them one at a time.

        `is_wide` warns that a row may be of any size, so that a count of rows puts no bound on memory.
        """

    def pieces(self) -> Iterator["Part"]:
        """Yield files, or slices of them, that can be read on their own: by a Spark task, or to find a broken one."""
        yield self


@dataclass
class FramePart(Part):
    """The rows of one Polars frame."""

    frame: pl.LazyFrame

    @classmethod
    def of(cls, name: str, frame: pl.LazyFrame) -> "FramePart":
        """Make a part of a frame, with the frame's own schema."""
        return cls(name, dict(frame.collect_schema()), frame)

    def frames(self, columns: list[str], *, is_wide: bool = False) -> Iterator[pl.LazyFrame]:
        yield self.frame


@dataclass
class Source:
    """All the rows that the user gave, as one table with one schema, however its parts spell and type their columns.

    Its queries take two lists of columns. Every part that has rows must have the `columns`, which a run computes
    with. The `carried` ones are only passed through to the output, and are null where a part lacks them.
    """

    parts: list[Part]
    names: list[str]  # the paths and URLs as given, but redacted, or the type of a frame
    rows: int | None = None  # roughly; known only where a second read is cheap and gives the same rows
    untyped: bool = False  # the format stores numbers and dates as text
    has_semicolons: bool = False  # they separate a file's columns, as in countries where 1.200 means 1200
    repeated_names: frozenset[str] = frozenset()  # a header has them twice
    files: list[File] = field(default_factory=list)
    observations: list[Observation] = field(default_factory=list)

    @cached_property
    def schema(self) -> Schema:
        """Every column of any part, spelled as in the first part that has it, in a type that holds all its values."""
        if len(self.parts) == 1:
            return self.parts[0].schema
        dtypes_by_name: dict[str, list[pl.DataType]] = {}
        for part in self.parts:
            # Names that differ only in case are one column across parts, but two columns within a part.
            unmatched_names = [name for name in dtypes_by_name if name not in part.schema]
            for name, dtype in part.schema.items():
                dtypes = dtypes_by_name.setdefault(_spelling_among(name, unmatched_names), [])
                if dtype not in dtypes:
                    dtypes.append(dtype)
        return {name: _common_type(dtypes) for name, dtypes in dtypes_by_name.items()}

    def batches(
        self,
        columns: Sequence[str],
        query: Query = lambda rows: rows,
        carried: Sequence[str] = (),
        *,
        keeps_few: bool = False,
    ) -> Iterator[pl.DataFrame]:
        """Run a row-by-row query over all parts, and yield its result in batches, in any order.

        `keeps_few` says that the query drops nearly every row, which then need not be decoded.
        """
        is_wide = bool(carried) and not keeps_few
        for part in self.parts:
            with self._explaining_errors(part, [*carried, *columns]):
                for frame in self._frames(part, columns, carried, is_wide=is_wide):
                    batch_rows = None if carried else limits.BATCH_ROWS
                    yield from query(frame).collect_batches(chunk_size=batch_rows, maintain_order=False)

    def collect(
        self, columns: Sequence[str], query: Query, carried: Sequence[str] = (), *, most: int | None = None
    ) -> pl.DataFrame:
        """Run a query on each frame of each part in turn, and stack the results. Stop once they have `most` rows."""
        results: list[pl.DataFrame] = []
        row_count = 0
        for part in self.parts:
            with self._explaining_errors(part, [*carried, *columns]):
                for frame in self._frames(part, columns, carried, is_wide=bool(carried)):
                    queried = query(frame)
                    if most is not None:
                        queried = queried.head(most - row_count)
                    result = queried.collect()
                    results.append(result)
                    row_count += result.height
                    if most is not None and row_count >= most:
                        return pl.concat(results)
        no_rows = pl.LazyFrame(schema={name: self.schema[name] for name in (*carried, *columns)})
        return pl.concat(results) if results else query(no_rows).collect()

    def head(self, columns: Sequence[str], rows: int = HEAD_ROWS) -> pl.DataFrame:
        """Read the first rows. By default they are enough to see how a column writes its values."""
        return self.collect(columns, lambda frame: frame, most=rows)

    def pieces(self) -> Iterator["Source"]:
        """Split the source into sources that can be read on their own. Each keeps the schema of the whole."""
        for part in self.parts:
            for piece in part.pieces():
                source = replace(self, parts=[piece], files=[])
                source.schema = self.schema
                yield source

    def check_unchanged(self) -> None:
        """Raise an error if any file has been written to or removed since it was listed."""
        is_remote = any(file.entry for file in self.files)
        if any(in_parallel(File.has_changed, self.files, waits=is_remote)):
            raise source_changed()

    def _frames(
        self, part: Part, columns: Sequence[str], carried: Sequence[str], *, is_wide: bool = False
    ) -> Iterator[pl.LazyFrame]:
        """Yield a part's frames with just these columns, under the source's names and in its types."""
        names = list(dict.fromkeys([*carried, *columns]))
        stored_names = _stored_names(part, names)
        lacking = [name for name in columns if name not in stored_names]
        if lacking:
            if _has_rows(part):
                raise FastliftError(
                    f"{quoted(part.name)} has no column {quoted(lacking[0])}, which the other parts have. "
                    "Add the column, or leave the file out"
                )
            return
        expressions = []
        for name in names:
            if name in stored_names:
                expression = _cast_column(part, stored_names[name], self.schema[name])
            else:
                expression = pl.lit(None, self.schema[name])
            expressions.append(expression.alias(name))
        for frame in part.frames(list(stored_names.values()), is_wide=is_wide):
            yield frame.select(expressions)

    @contextmanager
    def _explaining_errors(self, part: Part, columns: list[str]) -> Iterator[None]:
        """Turn a failed scan into a message that names the file at fault, unless a changed file explains it."""
        try:
            yield
        except FastliftError:
            self.check_unchanged()
            raise
        except UnavailableError:
            raise
        except READ_ERRORS as error:
            self.check_unchanged()
            _raise_for_broken_piece(part, columns)
            if isinstance(error, OSError):
                raise
            raise FastliftError(f"Cannot use these rows: {first_line(error)}") from None


def column(name: str) -> pl.Expr:
    """Refer to a column that a user named. `pl.col` alone would take "^a$" for a pattern and "*" for every column."""
    if name == "*" or (name.startswith("^") and name.endswith("$")):
        return pl.col(f"^{pl.escape_regex(name)}$")
    return pl.col(name)


def regroup(frames: Iterable[pl.DataFrame], rows: float = float("inf"), size: float = 0) -> Iterator[pl.DataFrame]:
    """Stack consecutive frames, and yield each stack once it has `rows` rows or, if `size` is given, `size` bytes.

    No frame is split, so a stack may be larger than that. The last may be smaller, but none is empty.
    """
    held: list[pl.DataFrame] = []
    held_rows = 0
    held_bytes = 0.0
    for frame in frames:
        held.append(frame)
        held_rows += frame.height
        if size:
            held_bytes += frame.estimated_size()
        is_full = held_rows >= rows or 0 < size <= held_bytes
        if held_rows and is_full:
            yield pl.concat(held) if len(held) > 1 else frame
            held = []
            held_rows = 0
            held_bytes = 0
    if held_rows:
        yield pl.concat(held)


def _has_rows(part: Part) -> bool:
    if not part.schema:
        return False
    first_column = next(iter(part.schema))
    return any(frame.head(1).collect().height for frame in part.frames([first_column]))


def _raise_for_broken_piece(part: Part, columns: list[str]) -> None:
    """Read each piece of a part alone, so that the error of a broken one names its file."""
    stored_names = list(_stored_names(part, columns).values())
    for piece in part.pieces():
        with reading(piece.name):
            for frame in piece.frames(stored_names):
                for _ in frame.select(map(column, stored_names)).collect_batches():
                    pass


def _stored_names(part: Part, names: list[str]) -> dict[str, str]:
    """Map the source's names of columns to a part's spelling of them. Those that the part lacks are left out."""
    part_names = list(part.schema)
    stored_names = {}
    for name in names:
        spelling = _spelling_among(name, part_names)
        if spelling in part.schema:
            stored_names[name] = spelling
    return stored_names


def _spelling_among(name: str, candidates: list[str]) -> str:
    """Return the candidate that names the same column, or else `name`. Writers disagree on case and outer spaces."""
    if name in candidates:
        return name
    folded_name = name.strip().casefold()
    for candidate in candidates:
        if candidate.strip().casefold() == folded_name:
            return candidate
    return name


def _cast_column(part: Part, stored_name: str, dtype: pl.DataType) -> pl.Expr:
    """Refer to a part's column, in the type that all the parts share."""
    stored = column(stored_name)
    stored_dtype = part.schema[stored_name]
    if stored_dtype == dtype:
        return stored
    if stored_dtype == pl.Float32 and dtype == pl.Float64:
        return stored.cast(pl.String).cast(dtype)  # so that 0.7 here ties with 0.7 in the other parts
    return stored.cast(dtype)


def _common_type(dtypes: list[pl.DataType]) -> pl.DataType:
    """Return the type to which Polars would widen columns of these types, to stack them."""
    if len(dtypes) == 1:
        return dtypes[0]
    try:
        frames = [pl.LazyFrame(schema={"column": dtype}) for dtype in dtypes]
        return pl.concat(frames, how="vertical_relaxed").collect_schema()["column"]
    except pl.exceptions.PolarsError:
        # The clash matters only if the column is used, and then the cast says so.
        return dtypes[0]
