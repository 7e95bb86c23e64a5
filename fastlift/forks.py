"""Polars' threads do not survive a fork, so a forked child of a process that used them would wait for ever."""

import os
import sys
import threading

from fastlift.errors import FastliftError

_IMPORTING_PID = os.getpid()
_PROBE_SECONDS = 3
_pids_that_ran: set[int] = set()  # a forked child inherits its parent's entry


def refuse_forked_child() -> None:
    """Raise an error if Polars would hang in this process. Call it before the first query of a run."""
    pid = os.getpid()
    if pid in _pids_that_ran:
        return
    parent_has_run = bool(_pids_that_ran)
    if parent_has_run or (_is_forked() and not _polars_answers()):
        raise FastliftError(
            "This process was forked from one that had used Polars, where it would hang. Start workers with spawn: "
            'multiprocessing.get_context("spawn")'
        )
    _pids_that_ran.add(pid)


def _is_forked() -> bool:
    if os.getpid() != _IMPORTING_PID:
        return True
    # A worker may have imported this module only after it was forked.
    multiprocessing = sys.modules.get("multiprocessing")
    if multiprocessing is None or multiprocessing.parent_process() is None:
        return False
    return bool(multiprocessing.get_start_method(allow_none=True) == "fork")


def _polars_answers() -> bool:
    """Try a tiny query, since nothing else tells whether the parent used Polars outside fastlift."""
    import polars as pl

    query = pl.LazyFrame({"key": [1, 2]}).group_by("key").len()
    probe = threading.Thread(target=query.collect, kwargs={"engine": "streaming"}, daemon=True)
    probe.start()
    probe.join(_PROBE_SECONDS)
    return not probe.is_alive()
