"""Account for every outcome: none may count twice, or be lost to a difference in spelling."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import polars as pl

from fastlift import limits
from fastlift.engines.engine import Engine, Message, Sending
from fastlift.errors import FastliftError
from fastlift.observations import LoneOutcomes, Observation, SharedOutcomes
from fastlift.rows import ids
from fastlift.rows.joining import KEY, Join
from fastlift.sources.source import regroup
from fastlift.text import counted

_SORTED_AT_ONCE = 4  # parts, which share the budget SORT_ROWS


class _KeyCounts(NamedTuple):
    """How the scored rows of one part matched the outcomes."""

    matched: int  # outcomes that some row matched
    repeated: int  # outcomes that several rows matched
    least_repeated_key: Any


class Matching:
    """Checks how the outcomes matched the scored rows, once the two are joined."""

    def __init__(self, join: Join, outcome_count: int, near_miss: Callable[[], tuple[str, str] | None]) -> None:
        """`near_miss` looks for an outcome's key that matches nothing, and a scored row's key that is like it."""
        self.join = join
        self._outcome_count = outcome_count
        self._near_miss = near_miss

    def check(self, engine: Engine) -> list[Observation]:
        """Scan the joined rows' keys for outcomes that matched several rows or none. Refuses what looks a mistake."""
        part_count = 1 + _SORTED_AT_ONCE * self._outcome_count // limits.SORT_ROWS
        _, parts = engine.shuffle("Matching outcomes", partial(_route_keys, part_count), _count_keys)
        observations: list[Observation] = []

        repeated = sum(part.repeated for part in parts)
        if repeated:
            example = min(part.least_repeated_key for part in parts if part.repeated)
            self._refuse_repeated(repeated, example)
            observations.append(SharedOutcomes(repeated))

        unmatched = self._outcome_count - sum(part.matched for part in parts)
        if unmatched:
            self._refuse_near_miss()
            observations.append(LoneOutcomes(unmatched, self._outcome_count))
        return observations

    def _refuse_repeated(self, repeated: int, example: Any) -> None:
        if self.join.options.repeated_ids != "keep":
            raise FastliftError(
                f"The scored rows repeat values of {self.join.id_names}, such as {ids.shown(example)}, so "
                f"{counted(repeated, 'outcome')} would count more than once. "
                "Add a column to the key, as in --id customer,day; keep one row per id with --where; "
                "or, if each of those rows does share the outcome, use --repeated-ids keep"
            )

    def _refuse_near_miss(self) -> None:
        near_miss = self._near_miss() if self.join.is_text else None
        if near_miss:
            outcome_key, scored_key = near_miss
            raise FastliftError(
                f"Some outcomes would match a scored row but for letter case or padding in {self.join.id_names}: "
                f"the outcomes have {ids.shown(outcome_key)} where the scores have {ids.shown(scored_key)}. "
                "Write the ids the same way in both tables"
            )


def _route_keys(part_count: int, batches: Iterator[pl.DataFrame]) -> Sending[None]:
    """Send the keys of the rows that have an outcome to parts, so that equal keys meet in one."""
    matched_keys = (rows.select(KEY).drop_nulls() for rows in batches)
    part_of_key = (pl.col(KEY).hash() % part_count).alias("part")
    for keys in regroup(matched_keys, limits.SORT_ROWS // _SORTED_AT_ONCE):
        for (part,), keys_of_part in keys.group_by(part_of_key):
            yield Message.to_part(part, keys_of_part)


def _count_keys(_part: int, chunks: Iterator[pl.DataFrame]) -> Sending[_KeyCounts]:
    yield from ()  # there is no later round to send rows to
    keys = pl.concat(chunks)[KEY].sort()
    repeats = keys.filter(keys == keys.shift())
    return _KeyCounts(len(keys) - len(repeats), repeats.n_unique(), repeats.min())
