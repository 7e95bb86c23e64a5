"""Run every trial that applies to a design, each with a seed of its own."""

import zlib

import numpy as np

from scripts.audit import campaigns, monitoring, rankings

TRIAL_NAMES = sorted({trial.__name__ for trial in (*campaigns.TRIALS, *rankings.TRIALS, *monitoring.TRIALS)})


def trials_of(design):
    return (*(campaigns.TRIALS if design.outcome == "campaign" else rankings.TRIALS), *monitoring.TRIALS)


def audit(design, trials, only=(), seed=0):
    """Return the design's name, and the scores of so many trials of each kind, or of the kinds named in `only`."""
    scores = []
    for trial in trials_of(design):
        if not only or trial.__name__ in only:
            random = np.random.default_rng([seed, zlib.crc32(f"{design.name} {trial.__name__}".encode())])
            for _ in range(trials):
                scores += trial(random, design)
    return design.name, scores
