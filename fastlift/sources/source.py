"""A table of scored rows, in parts whose columns may differ."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property

import polars as pl

from fastlift.errors import FastliftError, source_changed
from fastlift.sources.files import File
from fastlift.text import printable, quoted

HEAD_ROWS = 10_000
READ_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, EOFError)


@dataclass
class Part:
    """Rows that share a schema: one file, or many alike."""

    name: str
    schema: dict[str, pl.DataType]
    scan: Callable[[list[str]], pl.LazyFrame]
    split: Callable[[], Iterator["Part"]] | None = None
    separator: str | None = None

    def pieces(self) -> Iterator["Part"]:
        """Files or slices of them that can be read on their own: by a Spark task, or to find a broken one."""
        return self.split() if self.split else iter([self])

    @classmethod
    def of_frame(cls, name: str, frame: pl.LazyFrame) -> "Part":
        return cls(name, dict(frame.collect_schema()), lambda columns: frame.select(map(column, columns)))


@dataclass
class Source:
    parts: list[Part]
    names: list[str]
    rows: int | None = None  # roughly; known only where a second read is cheap and gives the same rows
    untyped: bool = False  # the format stores numbers and dates as text
    has_semicolons: bool = False  # as where 1.200 means 1200
    files: list[File] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @cached_property
    def schema(self) -> dict[str, pl.DataType]:
        """Every column of any part, in a type that holds all of its values."""
        if len(self.parts) == 1:
            return self.parts[0].schema
        found: dict[str, list[pl.DataType]] = {}
        for part in self.parts:
            for name, dtype in part.schema.items():
                types = found.setdefault(_spelling(name, [n for n in found if n not in part.schema]), [])
                types += [] if dtype in types else [dtype]
        return {name: _common_type(types) for name, types in found.items()}

    def scan(self, columns: Sequence[str], optional: Sequence[str] = ()) -> pl.LazyFrame:
        """The named columns of all parts. Only an `optional` column may be absent from a part."""
        names = list(dict.fromkeys([*optional, *columns]))
        frames = []
        for part in self.parts:
            own = {name: _spelling(name, list(part.schema)) for name in names}
            own = {name: spelled for name, spelled in own.items() if spelled in part.schema}
            if lacking := [name for name in columns if name not in own]:
                if part.schema and part.scan(list(part.schema)[:1]).head(1).collect().height:
                    raise FastliftError(
                        f"{quoted(part.name)} has no column {quoted(lacking[0])}, which the other parts have. "
                        "Add the column, or leave the file out"
                    )
                continue
            frames.append(
                part.scan(list(own.values())).select(
                    (column(own[name]) if name in own else pl.lit(None)).cast(self.schema[name]).alias(name)
                    for name in names
                )
            )
        return pl.concat(frames) if frames else pl.LazyFrame(schema={name: self.schema[name] for name in names})

    def pieces(self) -> Iterator["Source"]:
        for part in self.parts:
            for piece in part.pieces():
                source = replace(self, parts=[piece])
                source.schema = self.schema
                yield source

    def head(self, columns: Sequence[str]) -> pl.DataFrame:
        """Enough rows to see how a column writes its values."""
        return self.scan(columns).head(HEAD_ROWS).collect()

    def check_unchanged(self) -> None:
        if any(file.has_changed() for file in self.files):
            raise source_changed()

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        """Turn a failed scan into a message that names the file at fault."""
        try:
            yield
        except READ_ERRORS as error:
            self.check_unchanged()
            for part in self.parts:
                for piece in part.pieces():
                    with reading(piece.name):
                        for _ in piece.scan(list(piece.schema)).collect_batches():
                            pass
            if isinstance(error, OSError):
                raise
            raise FastliftError(f"Cannot use these rows: {first_line(error)}") from None
        self.check_unchanged()


def column(name: str) -> pl.Expr:
    """`pl.col`, for users' names: it would take "^a$" for a pattern and "*" for every column."""
    if name == "*" or (name.startswith("^") and name.endswith("$")):
        return pl.col(f"^{pl.escape_regex(name)}$")
    return pl.col(name)


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except (*READ_ERRORS, UnicodeError) as error:
        if isinstance(error, OSError) and "No space left" in str(error):
            raise
        if isinstance(error, UnicodeError) or "invalid utf-8" in str(error).lower():
            raise FastliftError(
                f"{quoted(name)} is not text in the expected encoding (UTF-8 by default). "
                "Name its encoding, such as --encoding cp1252"
            ) from None
        if "CSV malformed" in str(error) or "as dtype `str`" in str(error):
            raise FastliftError(
                f"{quoted(name)} has a stray quote ({first_line(error)}). "
                "Put a value that holds a quote in quotes, and double the inner one"
            ) from None
        raise FastliftError(
            f"Cannot read {quoted(name)}: {first_line(error)}. Check that the file is whole and readable"
        ) from None


def first_line(error: BaseException) -> str:
    return printable(str(error).strip().partition("\n")[0].rstrip(". "))[:600]


def _spelling(name: str, known: list[str]) -> str:
    """How another part spells a column: writers disagree on case."""
    if name in known:
        return name
    return next((other for other in known if other.strip().casefold() == name.strip().casefold()), name)


def _common_type(types: list[pl.DataType]) -> pl.DataType:
    if len(types) == 1:
        return types[0]
    try:
        frames = [pl.LazyFrame(schema={"value": dtype}) for dtype in types]
        return pl.concat(frames, how="vertical_relaxed").collect_schema()["value"]
    except pl.exceptions.PolarsError:
        # The clash matters only if the column is used, and then the cast says so.
        return types[0]
