"""Run contenders in turn, each as a fresh process, and check that they agree."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import fastlift
from benchmarks import peers

# Installed packages have their bytecode, so the contenders may cache theirs.
_ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
_ENVIRONMENT |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}

# A child inherits its parent's peak memory, so a small process in between starts and measures each one.
_MEASURE = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(time.perf_counter() - start, megabytes, os.waitstatus_to_exitcode(status))
"""


@dataclass
class Contender:
    command: list
    read_answer: Callable[[str], dict] = lambda printed: {}
    exit_code: int = 0


@dataclass
class Timing:
    seconds: float
    megabytes: float
    answer: dict


def peer(name, path, keys=(), bins=10, *more):
    arguments = json.dumps([str(path), list(keys), bins, *map(str, more)])
    return Contender([sys.executable, "-m", "benchmarks.peers", name, arguments], json.loads)


def command(*arguments, out, exit_code=0):
    def read_answer(_):
        return peers.answer_of(fastlift.load(out)) if Path(out).is_dir() else {}

    return Contender([sys.executable, "-m", "fastlift", *arguments, "--out", out], read_answer, exit_code)


def race(contenders, repeats):
    """Each one's median time and largest peak memory."""
    rounds = [{name: _time(contender) for name, contender in contenders.items()} for _ in range(repeats)]
    return {
        name: Timing(
            statistics.median(timings[name].seconds for timings in rounds),
            max(timings[name].megabytes for timings in rounds),
            rounds[0][name].answer,
        )
        for name in contenders
    }


def check_agreement(ours, theirs, shape, bins=10):
    """Peers cut at whole rows, and break ties by row order, so they differ by about that much."""
    has_ties = shape.score in ("integer", "rounded", "90% constant", "float32")
    positives = shape.rows * shape.rate
    slack = bins / positives + (2 / positives**0.5 if has_ties else 0)
    tolerances = {"gains": slack, "first_bins": slack + shape.segments * 4 / positives, "auc": 1e-9}
    for name, tolerance in tolerances.items():
        if theirs.answer.get(name) is not None:
            np.testing.assert_allclose(ours.answer[name], theirs.answer[name], atol=tolerance, rtol=0, err_msg=name)


def _time(contender):
    with tempfile.TemporaryFile("w+") as errors:
        arguments = [sys.executable, "-S", "-c", _MEASURE, *map(str, contender.command)]
        done = subprocess.run(arguments, stdout=subprocess.PIPE, stderr=errors, text=True, env=_ENVIRONMENT, check=True)
        printed, _, last = done.stdout.rstrip().rpartition("\n")
        seconds, megabytes, exit_code = map(float, last.split())
        if exit_code != contender.exit_code:
            errors.seek(0)
            raise RuntimeError(f"{contender.command} exited with {exit_code:.0f}:\n{errors.read()}")
    answer = contender.read_answer(printed)
    return Timing(answer.get("seconds", seconds), megabytes, answer)
