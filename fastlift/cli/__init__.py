"""Flags in, exit code out. Polars and Altair are imported only once a command runs."""

import gc
import os
import signal
import sys

from fastlift.cli.commands import app
from fastlift.cli.output import tell
from fastlift.errors import FastliftError


def main() -> None:
    # Imports make most of a run's objects, and looking for garbage among them takes a fifth of a small run.
    gc.set_threshold(1_000_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # nothing multiplies matrices, and idle threads spin
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    try:
        app(prog_name="fastlift")
    except FastliftError as error:
        tell(f"Error: {error}")
        sys.exit(2)
    except OSError as error:
        tell(f"Could not finish: {error}")
        sys.exit(1)
    finally:
        gc.freeze()
