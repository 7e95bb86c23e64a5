"""Turn the errors of Polars, pyarrow and the system into messages that name the file and a remedy."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from fastlift.errors import FastliftError, UnavailableError
from fastlift.text import first_line, quoted

READ_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, EOFError)

_OUTAGE_PHRASES = ("error sending request", "Service Unavailable", "Internal Server Error", "Too Many Requests")


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Explain any failure to read in this block as a fault of the named file, or of the server that holds it."""
    try:
        yield
    except UnavailableError:
        raise
    except (*READ_ERRORS, ValueError) as error:  # pyarrow's errors are ValueErrors
        if _is_encoding_error(error):
            raise wrong_encoding(name) from None
        message = f"Cannot read {quoted(name)}: {first_line(error)}"
        if any(phrase in str(error) for phrase in _OUTAGE_PHRASES):
            raise UnavailableError(f"{message}. Try again later") from None
        raise FastliftError(f"{message}. Check that the file is whole and readable") from None


def wrong_encoding(name: str) -> FastliftError:
    """Return the error for a text file that cannot be decoded."""
    return FastliftError(
        f"{quoted(name)} is not text in the expected encoding (UTF-8 by default). "
        "Name its encoding, such as --encoding cp1252"
    )


def _is_encoding_error(error: BaseException) -> bool:
    if isinstance(error, UnicodeError):
        return True
    return "invalid utf8" in str(error).lower().replace("-", "")  # the libraries write both "UTF8" and "utf-8"
