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
from fastlift.text import first_line, quoted
from fastlift.threads import in_parallel

HEAD_ROWS = 10_000
Schema = dict[str, pl.DataType]
Query = Callable[[pl.LazyFrame], pl.LazyFrame]

_READ_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, EOFError)
_MESSAGES_OF_OUTAGES = ("error sending request", "Service Unavailable", "Internal Server Error", "Too Many Requests")


@dataclass
class Part(ABC):
    """Rows that share a schema: one file, or many alike."""

    name: str
    schema: Schema

    @abstractmethod
    def frames(self, columns: list[str], *, is_wide: bool = False) -> Iterator[pl.LazyFrame]:
        """Queries that hold these columns, to be run one after another. `is_wide` rows may be of any size."""

    def pieces(self) -> Iterator["Part"]:
        """Files or slices of them that can be read on their own: by a Spark task, or to find a broken one."""
        yield self


@dataclass
class FramePart(Part):
    frame: pl.LazyFrame

    @classmethod
    def of(cls, name: str, frame: pl.LazyFrame) -> "FramePart":
        return cls(name, dict(frame.collect_schema()), frame)

    def frames(self, columns: list[str], *, is_wide: bool = False) -> Iterator[pl.LazyFrame]:
        yield self.frame


@dataclass
class Source:
    parts: list[Part]
    names: list[str]
    rows: int | None = None  # roughly; known only where a second read is cheap and gives the same rows
    untyped: bool = False  # the format stores numbers and dates as text
    has_semicolons: bool = False  # as where 1.200 means 1200
    repeated_names: frozenset[str] = frozenset()  # a header has them twice
    files: list[File] = field(default_factory=list)
    observations: list[Observation] = field(default_factory=list)

    @cached_property
    def schema(self) -> Schema:
        """Every column of any part, in a type that holds all of its values."""
        if len(self.parts) == 1:
            return self.parts[0].schema
        found: dict[str, list[pl.DataType]] = {}
        for part in self.parts:
            for name, dtype in part.schema.items():
                types = found.setdefault(_spelling(name, [n for n in found if n not in part.schema]), [])
                types += [] if dtype in types else [dtype]
        return {name: _common_type(types) for name, types in found.items()}

    def batches(
        self,
        columns: Sequence[str],
        query: Query = lambda rows: rows,
        carried: Sequence[str] = (),
        *,
        keeps_few: bool = False,
    ) -> Iterator[pl.DataFrame]:
        """The result of a row-by-row query over all parts, in any order. A part may lack `carried` columns.

        `keeps_few` says that the query drops nearly every row, which then need not be decoded.
        """
        for part in self.parts:
            with self._explaining_errors(part, [*carried, *columns]):
                for frame in self._frames(part, columns, carried, is_wide=bool(carried) and not keeps_few):
                    yield from query(frame).collect_batches(
                        chunk_size=None if carried else limits.BATCH_ROWS, maintain_order=False
                    )

    def collect(
        self, columns: Sequence[str], query: Query, carried: Sequence[str] = (), *, most: int | None = None
    ) -> pl.DataFrame:
        """The result of a query on each frame in turn, until there are `most` rows."""
        found: list[pl.DataFrame] = []
        for part in self.parts:
            with self._explaining_errors(part, [*carried, *columns]):
                for frame in self._frames(part, columns, carried, is_wide=bool(carried)):
                    found.append((query(frame) if most is None else query(frame).head(most)).collect())
                    if most is not None and (most := most - found[-1].height) <= 0:
                        return pl.concat(found)
        empty = pl.LazyFrame(schema={name: self.schema[name] for name in (*carried, *columns)})
        return pl.concat(found) if found else query(empty).collect()

    def head(self, columns: Sequence[str], rows: int = HEAD_ROWS) -> pl.DataFrame:
        """Enough rows to see how a column writes its values."""
        return self.collect(columns, lambda frame: frame, most=rows)

    def pieces(self) -> Iterator["Source"]:
        for part in self.parts:
            for piece in part.pieces():
                source = replace(self, parts=[piece], files=[])
                source.schema = self.schema
                yield source

    def check_unchanged(self) -> None:
        if any(in_parallel(File.has_changed, self.files, waits=any(file.entry for file in self.files))):
            raise source_changed()

    def _frames(
        self, part: Part, columns: Sequence[str], carried: Sequence[str], *, is_wide: bool = False
    ) -> Iterator[pl.LazyFrame]:
        names = list(dict.fromkeys([*carried, *columns]))
        own = _own_names(part, names)
        if lacking := [name for name in columns if name not in own]:
            if part.schema and any(frame.head(1).collect().height for frame in part.frames(list(part.schema)[:1])):
                raise FastliftError(
                    f"{quoted(part.name)} has no column {quoted(lacking[0])}, which the other parts have. "
                    "Add the column, or leave the file out"
                )
            return
        picked = [
            (_widened(own[name], part, self.schema[name]) if name in own else pl.lit(None, self.schema[name])).alias(
                name
            )
            for name in names
        ]
        for frame in part.frames(list(own.values()), is_wide=is_wide):
            yield frame.select(picked)

    @contextmanager
    def _explaining_errors(self, part: Part, columns: list[str]) -> Iterator[None]:
        """Turn a failed scan into a message that names the file at fault."""
        try:
            yield
        except FastliftError:
            self.check_unchanged()
            raise
        except UnavailableError:
            raise
        except _READ_ERRORS as error:
            self.check_unchanged()
            own = list(_own_names(part, columns).values())
            for piece in part.pieces():
                with reading(piece.name):
                    for frame in piece.frames(own):
                        for _ in frame.select(map(column, own)).collect_batches():
                            pass
            if isinstance(error, OSError):
                raise
            raise FastliftError(f"Cannot use these rows: {first_line(error)}") from None


def column(name: str) -> pl.Expr:
    """`pl.col`, for users' names: it would take "^a$" for a pattern and "*" for every column."""
    if name == "*" or (name.startswith("^") and name.endswith("$")):
        return pl.col(f"^{pl.escape_regex(name)}$")
    return pl.col(name)


def regroup(frames: Iterable[pl.DataFrame], rows: float = float("inf"), size: float = 0) -> Iterator[pl.DataFrame]:
    """Join frames until they have this many rows, or this many bytes."""
    held: list[pl.DataFrame] = []
    count = weight = 0.0
    for frame in frames:
        held.append(frame)
        count, weight = count + frame.height, weight + (frame.estimated_size() if size else 0)
        if count >= max(rows, 1) or (count and 0 < size <= weight):
            yield pl.concat(held) if len(held) > 1 else frame
            held, count, weight = [], 0, 0
    if count:
        yield pl.concat(held)


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except UnavailableError:
        raise
    except (*_READ_ERRORS, ValueError) as error:  # pyarrow's errors are ValueErrors
        if isinstance(error, UnicodeError) or "invalid utf8" in str(error).lower().replace("-", ""):
            raise wrong_encoding(name) from None
        if any(message in str(error) for message in _MESSAGES_OF_OUTAGES):
            raise UnavailableError(f"Cannot read {quoted(name)}: {first_line(error)}. Try again later") from None
        raise FastliftError(
            f"Cannot read {quoted(name)}: {first_line(error)}. Check that the file is whole and readable"
        ) from None


def wrong_encoding(name: str) -> FastliftError:
    return FastliftError(
        f"{quoted(name)} is not text in the expected encoding (UTF-8 by default). "
        "Name its encoding, such as --encoding cp1252"
    )


def _own_names(part: Part, names: list[str]) -> dict[str, str]:
    spelled = {name: _spelling(name, list(part.schema)) for name in names}
    return {name: own for name, own in spelled.items() if own in part.schema}


def _spelling(name: str, known: list[str]) -> str:
    """How another part spells a column: writers disagree on case."""
    if name in known:
        return name
    return next((other for other in known if other.strip().casefold() == name.strip().casefold()), name)


def _widened(name: str, part: Part, wanted: pl.DataType) -> pl.Expr:
    values, own = column(name), part.schema[name]
    if own == pl.Float32 and wanted == pl.Float64:
        return values.cast(pl.String).cast(wanted)  # so that 0.7 here ties with 0.7 in the other parts
    return values if own == wanted else values.cast(wanted)


def _common_type(types: list[pl.DataType]) -> pl.DataType:
    if len(types) == 1:
        return types[0]
    try:
        frames = [pl.LazyFrame(schema={"value": dtype}) for dtype in types]
        return pl.concat(frames, how="vertical_relaxed").collect_schema()["value"]
    except pl.exceptions.PolarsError:
        # The clash matters only if the column is used, and then the cast says so.
        return types[0]
