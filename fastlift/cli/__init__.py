"""Flags in, exit code out. Polars is imported only once a command runs."""

import gc
import os
import signal
import sys
from contextlib import suppress

from fastlift.cli.commands import app
from fastlift.cli.output import tell
from fastlift.errors import FastliftError

_ALLOCATOR = "_RJEM_MALLOC_CONF"  # a parent that uses Polars passes it on; of two settings, the later holds


def main() -> None:
    # Imports make most of a run's objects, and looking for garbage among them takes a fifth of a small run.
    gc.set_threshold(1_000_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # nothing multiplies matrices, and idle threads spin
    # Each of Polars' memory arenas keeps what it has freed, and by default there are four to a core.
    arenas = f"narenas:{(os.cpu_count() or 1) // 2 or 1}"
    os.environ[_ALLOCATOR] = ",".join(filter(None, [arenas, os.environ.get(_ALLOCATOR)]))
    # NumPy's AVX-512 sort is several times slower than its AVX2 one on AMD's Zen 4.
    if "AuthenticAMD" in _processor():
        os.environ.setdefault("NPY_DISABLE_CPU_FEATURES", "X86_V4 AVX512_ICL AVX512_SPR")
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


def _processor() -> str:
    with suppress(OSError), open("/proc/cpuinfo") as description:
        return description.read(256)
    return ""
