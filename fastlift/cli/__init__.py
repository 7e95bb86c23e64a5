"""Flags in, exit code out. Polars is imported only once a command runs."""

import gc
import os
import signal
import sys
from contextlib import suppress

from fastlift.cli.commands import app
from fastlift.cli.output import tell
from fastlift.errors import FastliftError

_EXIT_COULD_NOT_FINISH = 1
_EXIT_BAD_INPUT = 2
_EXIT_TERMINATED = 128 + signal.SIGTERM  # as a shell reports it

_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000
_ALLOCATOR_VARIABLE = "_RJEM_MALLOC_CONF"  # the settings of jemalloc, which Polars uses
_CPUINFO_CHARACTERS = 256  # enough to include the vendor


def main() -> None:
    """Run the command that the process's arguments name, and turn an error into a message and an exit code."""
    # Imports make most of a run's objects, and looking for garbage among them takes a fifth of a small run.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # The libraries read these settings as they are imported.
    _tune_numpy()
    _limit_memory_arenas()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(_EXIT_TERMINATED))
    try:
        app(prog_name="fastlift")
    except FastliftError as error:
        tell(f"Error: {error}")
        sys.exit(_EXIT_BAD_INPUT)
    except OSError as error:
        tell(f"Could not finish: {error}")
        sys.exit(_EXIT_COULD_NOT_FINISH)
    finally:
        gc.freeze()  # so that Python does not look for garbage as it exits


def _tune_numpy() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # nothing multiplies matrices, and idle threads spin
    # NumPy's AVX-512 sort is several times slower than its AVX2 one on AMD's Zen 4.
    if _has_amd_processor():
        os.environ.setdefault("NPY_DISABLE_CPU_FEATURES", "X86_V4 AVX512_ICL AVX512_SPR")


def _has_amd_processor() -> bool:
    with suppress(OSError), open("/proc/cpuinfo") as description:
        return "AuthenticAMD" in description.read(_CPUINFO_CHARACTERS)
    return False


def _limit_memory_arenas() -> None:
    """Each of Polars' memory arenas keeps what it has freed, and by default there are four to a core."""
    cores = os.cpu_count() or 1
    settings = f"narenas:{max(cores // 2, 1)}"
    # A parent that uses Polars passes the variable on. Of two settings, the later holds.
    if inherited := os.environ.get(_ALLOCATOR_VARIABLE):
        settings += f",{inherited}"
    os.environ[_ALLOCATOR_VARIABLE] = settings
