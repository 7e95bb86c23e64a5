"""What goes wrong: bad input, or a machine that cannot finish."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType

from fastlift.text import quoted, redact

_OUT_OF_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class FastliftError(Exception):
    """Bad usage or input. The message names the cause and the remedy."""

    def __init__(self, message: str) -> None:
        super().__init__(redact(message))


class UnavailableError(OSError):
    """A disk, a server or the network failed. The input may be fine, and a retry may work."""

    def __init__(self, message: str) -> None:
        super().__init__(redact(message))


def source_changed() -> FastliftError:
    """Return the error for a source that was written to during a run, whose passes may have seen different rows."""
    return FastliftError("The source changed while it was being read. Run again once its writer has finished")


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say which extra installs it. `purpose` is the subject of that message."""
    try:
        return import_module(module)
    except ImportError:
        raise FastliftError(
            f'{purpose} needs the {extra} extra. In a clone of fastlift, run: pip install ".[{extra}]"'
        ) from None


@contextmanager
def writing_in(folder: object, remedy: str = "Free some space there") -> Iterator[None]:
    """Name the folder if a write in this block runs out of space, which the system's own error does not."""
    try:
        yield
    except UnavailableError:
        raise
    except OSError as error:
        if error.errno in _OUT_OF_SPACE or "No space left" in str(error):
            raise UnavailableError(f"No space left in {quoted(folder)}. {remedy}") from None
        raise
