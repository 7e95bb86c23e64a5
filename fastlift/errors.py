"""The one exception that bad input raises."""

from importlib import import_module
from types import ModuleType

from fastlift.text import redact


class FastliftError(Exception):
    """Bad usage or input. The message names the cause and the remedy."""

    def __init__(self, message: str) -> None:
        super().__init__(redact(message))


def source_changed() -> FastliftError:
    return FastliftError("The source changed while it was being read. Run again once its writer has finished")


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        raise FastliftError(
            f'{purpose} needs the {extra} extra. In a clone of fastlift, run: pip install ".[{extra}]"'
        ) from None
