"""What the text formats share: decoding, and blocks of whole lines."""

import codecs
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, cast

from fastlift import limits
from fastlift.errors import FastliftError
from fastlift.sources.files import File
from fastlift.text import quoted

LINE_ENDS = (b"\n", b"\r")

_LONGEST_BOM = 4  # in bytes


@contextmanager
def open_text(file: File, encoding: str | None) -> Iterator[IO[bytes]]:
    """Open a file as a stream of UTF-8, without a byte-order mark. With no `encoding`, it is UTF-8, 16 or 32."""
    with file.open_unzipped() as stream:
        first_bytes = stream.read(_LONGEST_BOM)
        codec = _codec_name(encoding, first_bytes)
        if codec in ("utf-8", "utf-8-sig"):
            has_bom = first_bytes.startswith(codecs.BOM_UTF8)
            stream.seek(len(codecs.BOM_UTF8) if has_bom else 0)
            yield stream
        else:
            stream.seek(0)
            yield cast(IO[bytes], codecs.EncodedFile(stream, "utf-8", codec))


def _codec_name(encoding: str | None, first_bytes: bytes) -> str:
    try:
        codec = codecs.lookup(encoding or json.detect_encoding(first_bytes)).name
        "a".encode(codec)  # this refuses a codec that is not for text, such as base64
    except LookupError:
        raise FastliftError(f"--encoding {quoted(encoding)} is unknown. Try cp1252 or latin-1") from None
    return codec


def line_blocks(stream: IO[bytes], file_size: int, quote: bytes = b"") -> Iterator[bytes]:
    """Yield a stream's text in blocks of whole lines, never cut inside a value that is between `quote` characters."""
    # A small file is spared a large buffer. Its text may still be several times its size, if it is zipped.
    read_bytes = min(limits.TEXT_BYTES, 8 * file_size + 1024)
    pending = b""
    while more := stream.read(read_bytes):
        end = _end_of_whole_rows(pending, quote)
        if end:
            yield pending[:end]
        pending = pending[end:] + more
    if pending:
        yield pending


def _end_of_whole_rows(text: bytes, quote: bytes) -> int:
    """Return the position just after the last line break that is outside quotes, or 0 if there is none."""
    line_break = b"\n" if b"\n" in text else b"\r"
    end_of_lines = text.rfind(line_break) + 1
    end = end_of_lines
    if quote and quote in text:
        quotes_before_end = text.count(quote, 0, end)
        while quotes_before_end % 2:  # `end` is inside a value, so move it back before the line of the last quote
            last_quote = text.rfind(quote, 0, end)
            line_start = text.rfind(line_break, 0, last_quote) + 1
            quotes_before_end -= text.count(quote, line_start, end)
            end = line_start
    longest_quoted_value = 4 * limits.TEXT_BYTES + 2**20
    if end == 0 and len(text) > longest_quoted_value:
        return end_of_lines  # no value is that long, so the quote is a stray one, which the parser will find
    return end
