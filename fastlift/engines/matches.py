"""Account for every outcome: none may count twice, or be lost to a difference in spelling."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import polars as pl

from fastlift import limits
from fastlift.engines.engine import RESULT, Engine, Message
from fastlift.errors import FastliftError
from fastlift.observations import LoneOutcomes, Observation, SharedOutcomes
from fastlift.rows import ids
from fastlift.rows.joining import KEY, Join
from fastlift.sources.source import regroup
from fastlift.text import counted


@dataclass(frozen=True)
class Matching:
    join: Join
    outcomes: int  # how many there are
    near_miss: Callable[[], tuple[str, str] | None]  # an outcome's key that matches nothing, and a scored one like it

    def check(self, engine: Engine) -> list[Observation]:
        parts = 1 + 4 * self.outcomes // limits.SORT_ROWS

        def route(batches: Iterator[pl.DataFrame]) -> Iterator[Message]:
            for keys in regroup((rows.select(KEY).drop_nulls() for rows in batches), limits.SORT_ROWS // 4):
                yield from ((part, own) for (part,), own in keys.group_by((pl.col(KEY).hash() % parts).alias("part")))

        def reduce(_: int, chunks: Iterator[pl.DataFrame]) -> Iterator[Message]:
            keys = pl.concat(chunks)[KEY].sort()
            repeated = keys.filter(keys == keys.shift())
            yield RESULT, (len(keys) - len(repeated), repeated.n_unique(), repeated.min())

        found = engine.shuffle("Matching outcomes", route, reduce)
        matched, repeated = (sum(counts[place] for counts in found) for place in (0, 1))
        observations: list[Observation] = []
        if repeated:
            example = ids.shown(min(example for _, count, example in found if count))
            self._refuse_repeated(counted(repeated, "outcome"), example)
            observations.append(SharedOutcomes(repeated))
        if lost := self.outcomes - matched:
            if self.join.is_text and (near := self.near_miss()):
                raise FastliftError(
                    f"Some outcomes would match a scored row but for letter case or padding in {self.join.id_names}: "
                    f"the outcomes have {ids.shown(near[0])} where the scores have {ids.shown(near[1])}. "
                    "Write the ids the same way in both tables"
                )
            observations.append(LoneOutcomes(lost, self.outcomes))
        return observations

    def _refuse_repeated(self, outcomes: str, example: str) -> None:
        if self.join.options.repeated_ids != "keep":
            raise FastliftError(
                f"The scored rows repeat values of {self.join.id_names}, such as {example}, so {outcomes} would count "
                "more than once. Add a column to the key, as in --id customer,day; keep one row per id with --where; "
                "or, if each of those rows does share the outcome, use --repeated-ids keep"
            )
