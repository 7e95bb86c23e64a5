"""What the text formats share: decoding, and finding a table under a title."""

import codecs
import io
import json
import shutil
import tempfile
from collections import Counter
from collections.abc import Sequence
from statistics import mode

from fastlift.errors import FastliftError
from fastlift.sources.files import File
from fastlift.text import quoted

_HEAD_BYTES = 256_000


def as_utf8(file: File, encoding: str | None) -> tuple[File, str]:
    """The file as Polars reads text (UTF-8, lines ending in LF or CRLF), and its first lines."""
    with file.open_unzipped() as stream:
        start = stream.read(_HEAD_BYTES)
        try:
            codec = codecs.lookup(encoding or json.detect_encoding(start)).name
            head = codecs.getincrementaldecoder(codec)().decode(start).removeprefix("\ufeff")
        except (LookupError, TypeError):
            raise FastliftError(f"--encoding {quoted(encoding)} is unknown. Try cp1252 or latin-1") from None
        if len(start) == _HEAD_BYTES:
            head = head[: max(head.rfind("\n"), head.rfind("\r")) + 1].rstrip("\r") or head
        if codec in ("utf-8", "utf-8-sig") and "\r" not in head.replace("\r\n", ""):
            return file, head
        stream.seek(0)
        copy = tempfile.TemporaryFile()  # noqa: SIM115
        reader, writer = io.TextIOWrapper(stream, codec), io.TextIOWrapper(copy, "utf-8")
        shutil.copyfileobj(reader, writer)
        reader.detach()
        writer.detach()
    return File(file.path, copy.tell(), copy=copy), head.replace("\r\n", "\n").replace("\r", "\n")


def header_index(rows: Sequence[Sequence[str | None]]) -> int | None:
    """The first row that is as full as the table's usual row. Titles above it are shorter."""
    filled = [[bool(cell and cell.strip()) for cell in row] for row in rows]
    counts = [sum(row) for row in filled if any(row)]
    if not counts:
        return None
    usual = mode(reversed(counts))
    # pandas and R leave the header's first cell empty, above their row names.
    return next(i for i, row in enumerate(filled) if any(row) and sum(row) + (sum(row) > 1 > row[0]) >= usual)


def column_names(header: Sequence[str | None]) -> list[str]:
    """Unique names. Repeats get trailing spaces, so that asking for one finds it ambiguous."""
    names = [(cell or "").strip() or f"column_{place}" for place, cell in enumerate(header, 1)]
    totals, seen = Counter(names), Counter[str]()
    for place, name in enumerate(names):
        seen[name] += 1
        names[place] += " " * seen[name] if totals[name] > 1 else ""
    return names
