"""Open a run's rows, wherever they are, together with the engine that can scan them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from fastlift.engines.engine import EngineMaker
from fastlift.engines.local import LocalEngine
from fastlift.engines.spill import Spill
from fastlift.errors import FastliftError, import_extra
from fastlift.options import Options
from fastlift.rows.outcomes import with_outcomes
from fastlift.sources.opening import locations_of, open_source
from fastlift.sources.source import Source


@dataclass
class Input:
    source: Source
    options: Options  # joining outcomes settles the label
    engine: EngineMaker
    outcome_names: list[str]
    from_files: bool


@contextmanager
def open_input(source: Any, options: Options, outcomes: Any = None, spark: str | None = None) -> Iterator[Input]:
    if outcomes is None and options.unmatched != "missing":
        raise FastliftError("--unmatched is about rows that --outcomes lacks. Add --outcomes SOURCE --id COL")
    if is_spark_frame(source):
        from fastlift.engines.spark import frames

        rows, options, engine = frames.open_frame(source, options, outcomes)
        yield Input(rows, options, engine, [] if outcomes is None else locations_of(outcomes) or ["a frame"], False)
        return
    if is_spark_frame(outcomes):
        raise FastliftError("The outcomes are a Spark frame, but the scores are not. Read both with Spark")
    rows, names = open_source(source, options), []
    if outcomes is not None:
        labels = open_source(outcomes, options)
        (rows, options), names = with_outcomes(rows, labels, options), labels.names
    with Spill() as spill, rows.explaining_errors():
        engine = partial(LocalEngine, rows, spill)
        if spark:
            import_extra("pyspark", "spark", "--spark")
            from fastlift.engines.spark import files

            engine = files.open_files(rows, spark)
        yield Input(rows, options, engine, names, bool(locations_of(source)))


def is_spark_frame(source: Any) -> bool:
    return type(source).__module__.startswith("pyspark.sql")
