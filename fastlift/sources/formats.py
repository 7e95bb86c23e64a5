"""Tell a file's format from its name or its first bytes, and name those that are not read."""

import codecs
from typing import Literal, NamedTuple

from fastlift.errors import FastliftError
from fastlift.sources.files import File
from fastlift.text import quoted

Format = Literal["Parquet", "Arrow", "Excel", "JSON Lines", "CSV"]

_SNIFFED_BYTES = 32


class _Signature(NamedTuple):
    """The signs of a format: how the names of its files end, and the magic bytes near their start."""

    suffixes: tuple[str, ...]
    magic: tuple[bytes, ...]
    magic_offset: int = 0

    def matches_name(self, name: str) -> bool:
        return name.endswith(self.suffixes)

    def matches_content(self, first_bytes: bytes) -> bool:
        return first_bytes.startswith(self.magic, self.magic_offset)


class _UnreadFormat(NamedTuple):
    """A format that is recognised only to tell the user what to do instead."""

    description: str
    signature: _Signature
    remedy: str


def _load_with(function: str) -> str:
    return f"Load it with {function}, and pass the frame to fastlift.run or save it as Parquet"


# CSV has no signature. It is whatever matches nothing else.
_SIGNATURES: dict[Format, _Signature] = {
    "Parquet": _Signature((".parquet", ".parq", ".pq"), (b"PAR1",)),
    "Arrow": _Signature((".arrow", ".feather", ".ipc", ".arrows"), (b"ARROW1", b"\xff\xff\xff\xff")),
    "Excel": _Signature((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")),
    "JSON Lines": _Signature((".jsonl", ".ndjson", ".json"), (b"{",)),
}

_UNREAD_FORMATS = (
    _UnreadFormat(
        "a SAS data set",
        _Signature((".sas7bdat", ".xpt"), (bytes(12) + b"\xc2\xea\x81\x60", b"HEADER RECORD***")),
        _load_with("pandas.read_sas"),
    ),
    _UnreadFormat(
        "an SPSS file",
        _Signature((".sav", ".zsav"), (b"$FL2", b"$FL3")),
        _load_with("pandas.read_spss"),
    ),
    _UnreadFormat(
        "a Stata file",
        _Signature((".dta",), (b"<stata_dta>",)),
        _load_with("pandas.read_stata"),
    ),
    _UnreadFormat(
        "an ARFF file",
        _Signature((".arff",), (b"@relation", b"@RELATION")),
        _load_with("scipy.io.arff.loadarff"),
    ),
    _UnreadFormat(
        "a SQLite database",
        _Signature((".sqlite", ".sqlite3"), (b"SQLite format 3",)),
        _load_with("polars.read_database"),
    ),
    _UnreadFormat(
        "a DuckDB database",
        _Signature((".duckdb",), (b"DUCK",), magic_offset=8),
        _load_with('duckdb.connect(path).sql("FROM your_table")'),
    ),
    _UnreadFormat(
        "an ORC file",
        _Signature((".orc",), (b"ORC\n", b"ORC\x00")),
        _load_with("pandas.read_orc"),
    ),
    _UnreadFormat(
        "an Avro file",
        _Signature((".avro",), (b"Obj\x01",)),
        _load_with("polars.read_avro"),
    ),
    _UnreadFormat(
        "an HDF5 file",
        _Signature((".h5", ".hdf5"), (b"\x89HDF",)),
        _load_with("pandas.read_hdf"),
    ),
    _UnreadFormat(
        "a NumPy file",
        _Signature((".npy", ".npz"), (b"\x93NUMPY",)),
        "Load it with numpy.load, and pass the arrays to fastlift.run",
    ),
    _UnreadFormat(
        "a pickle",
        _Signature((".pkl", ".pickle"), (b"\x80\x04\x95", b"\x80\x05\x95")),
        _load_with("pandas.read_pickle"),
    ),
    _UnreadFormat(
        "an R data file",
        _Signature((".rds", ".rdata", ".rda"), (b"RDX", b"X\n\x00")),
        "In R, save it with arrow::write_parquet",
    ),
    _UnreadFormat(
        "an archive",
        _Signature((".zip", ".7z", ".tar", ".bz2", ".xz", ".zst"), (b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")),
        "Unpack it first; gzip is read as it is",
    ),
)


def format_of(file: File) -> Format:
    """Tell a file's format, or raise an error if it cannot be read. The file is opened only if its name is no help."""
    if not file.size:
        raise FastliftError(f"{quoted(file.path)} is empty, so there are no rows. Check the job that writes it")
    path_without_query, _, _ = file.path.partition("?")
    name = path_without_query.lower().removesuffix(".gz")
    for file_format, signature in _SIGNATURES.items():
        if signature.matches_name(name):
            return file_format

    with file.open_unzipped() as stream:
        first_bytes = stream.read(_SNIFFED_BYTES).removeprefix(codecs.BOM_UTF8)
    for description, signature, remedy in _UNREAD_FORMATS:
        if signature.matches_name(name) or signature.matches_content(first_bytes):
            raise FastliftError(f"{quoted(file.path)} is {description}, which fastlift does not read. {remedy}")
    for file_format, signature in _SIGNATURES.items():
        if signature.matches_content(first_bytes):
            return file_format
    return "CSV"
