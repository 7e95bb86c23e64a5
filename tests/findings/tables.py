"""Results whose tables hold chosen figures, so that a verdict can be tried just on either side of its bar."""

from dataclasses import replace
from functools import cache

import polars as pl
from scipy.stats import norm

import fastlift
from fastlift.findings.evidence import Evidence
from tests.report.story.saying import CAMPAIGN, COIN, ROWS, SCORE

Z = norm.isf(0.025)
_MORE = {"p_1": SCORE, "p_0": 1 - SCORE, "q_1": COIN, "q_0": COIN}


def bar(tests):
    """The z that each of some two-sided tests must pass, for all to share 5%."""
    return norm.isf(0.025 / tests)


@cache
def result_of(**options):
    """Of 3,000 rows in north, south and west. Give several scores as a tuple."""
    rows = CAMPAIGN if "treatment" in options else ROWS
    return fastlift.run(rows.head(3000).with_columns(**_MORE), **options)


def edited(result, table="summary", **columns):
    """A list gives a value for each of the table's rows, and anything else one for all."""
    rows = getattr(result, table)
    values = {
        name: pl.Series(
            value if isinstance(value, list) else [value] * rows.height, dtype=rows[name].dtype, strict=False
        )
        for name, value in columns.items()
    }
    return replace(result, **{table: rows.with_columns(**values)})


def evidence_of(result, **columns):
    return Evidence(edited(result, **columns))


def interval(name, value, low, high):
    return {name: value, f"{name}_low": low, f"{name}_high": high}
