"""`select` for a Spark frame: the same picker, run by the executors."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame, functions

from fastlift.engines.engine import Engine
from fastlift.engines.spark.engine import Record, SparkEngine, received, run_tasks
from fastlift.engines.spark.frames import arrow_schema, as_arrow, only
from fastlift.selection.picker import Picker, with_rank_and_bin

_PARTS = 64  # a group's rows go to the part that is its number modulo this
_GROUP = "\x1fgroup"  # a column that no user's can clash with


def select_on_spark(engine: Engine, picker: Picker, names: list[str], added: dict[str, str]) -> DataFrame:
    """Return the selected rows as a lazy Spark frame, group by group in rank order.

    Args:
        names: The source's columns to keep.
        added: The names to give the columns "rank" and "bin", which follow them.
    """
    assert isinstance(engine, SparkEngine)
    added_with_group = added | {"group": _GROUP}
    integer_columns = dict.fromkeys(added_with_group.values(), functions.lit(None).cast("long"))
    spark_schema = only(engine.frame, names).withColumns(integer_columns).limit(0).schema
    schema = arrow_schema(spark_schema)

    def send_candidates(batches: Iterator[pl.DataFrame]) -> Iterator[Record]:
        for candidates in picker.candidates(batches):
            for (part,), rows in candidates.group_by(pl.col("group") % _PARTS):
                yield Record(part, rows)

    def rank_candidates(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for part, records in groupby(received(batches), key=lambda record: record.part):
            candidates = (rows for _, rows in records if rows is not None)
            for ranked in picker.of_groups(slice(part, None, _PARTS)).ranked(candidates):
                yield from as_arrow(with_rank_and_bin(ranked, names, added_with_group), schema)

    records = engine.scan(send_candidates).union(_empty_record_per_part(engine, len(picker.wanted)))
    selected = records.repartition("part").sortWithinPartitions("part").mapInArrow(rank_candidates, spark_schema)
    return selected.orderBy(_GROUP, added["rank"]).drop(_GROUP)


def _empty_record_per_part(engine: SparkEngine, group_count: int) -> DataFrame:
    """With one of these, a part's task notices if a frame that is not deterministic sends it no rows."""
    parts = range(min(group_count, _PARTS))
    one_task = engine.frame.sparkSession.range(1, numPartitions=1)
    return run_tasks(one_task, lambda _: [Record(part, None) for part in parts])
