"""A check reports the drift of every scored row, and its other figures for the rows that have a label."""

from dataclasses import replace

import polars as pl

from fastlift.measures.drift import share_of_bin
from fastlift.tables.run import NUMBERS, Run


def with_drift_of(every_row: Run, today: Run) -> Run:
    """Today's run, with the `psi` of a run of every scored row, and each bin's `scored_share` of those rows."""
    per_bin = every_row.numbers("gains", as_in=today).hstack(every_row.gains.select("bin", "depth", "psi"))
    per_bin = per_bin.sort(*NUMBERS, "bin").with_columns(scored_share=share_of_bin(pl.col("depth"), pl.col("bin")))
    bin_keys = today.numbers("gains").with_columns(today.gains["bin"])
    per_bin = bin_keys.join(per_bin, on=[*NUMBERS, "bin"], how="left", maintain_order="left")

    per_group = every_row.numbers("summary", as_in=today).with_columns(every_row.summary["psi"])
    per_group = today.numbers("summary").join(per_group, on=NUMBERS, how="left", maintain_order="left")
    return replace(
        today,
        gains=today.gains.with_columns(per_bin["psi"], per_bin["scored_share"]),
        summary=today.summary.with_columns(per_group["psi"]),
    )
