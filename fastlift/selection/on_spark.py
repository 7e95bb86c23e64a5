"""`select` for a Spark frame: the same picker, run by the executors."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame, functions

from fastlift.engines.engine import Engine, Message
from fastlift.engines.spark.engine import SparkEngine, received, relay
from fastlift.engines.spark.frames import arrow_schema, as_arrow, only
from fastlift.selection.picker import Picker, with_rank_and_bin

_PARTS = 64
_GROUP = "\x1fgroup"


def select_on_spark(engine: Engine, picker: Picker, names: list[str], added: dict[str, str]) -> DataFrame:
    assert isinstance(engine, SparkEngine)
    numbers = dict.fromkeys([*added.values(), _GROUP], functions.lit(None).cast("long"))
    shape = only(engine.frame, names).withColumns(numbers).limit(0)
    schema = arrow_schema(shape.schema)

    def route(batches: Iterator[pl.DataFrame]) -> Iterator[Message]:
        for rows in picker.candidates(batches):
            yield from ((part, own) for (part,), own in rows.group_by(pl.col("group") % _PARTS))

    def rank(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        is_due = np.zeros(len(picker.wanted), dtype=bool)

        def candidates() -> Iterator[pl.DataFrame]:
            for part, rows in received(batches):
                is_due[part::_PARTS] = True
                yield from () if rows is None else [rows]

        for ranked in picker.ranked(candidates(), is_due):
            yield from as_arrow(with_rank_and_bin(ranked, names, added | {"group": _GROUP}), schema)

    # Each part is announced, so that its task notices if a frame that is not deterministic sends it no rows.
    parts = range(min(len(picker.wanted), _PARTS))
    announced = relay(engine.frame.sparkSession.range(0, 1, 1, 1), lambda _: ((part, None) for part in parts))
    ranked = engine.send(route).union(announced).repartition("part").mapInArrow(rank, shape.schema)
    return ranked.orderBy(_GROUP, added["rank"]).drop(_GROUP)
