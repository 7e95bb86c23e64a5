"""What a run records of itself."""

import shlex

import pytest

import fastlift
from tests.helpers import assert_same, cli
from tests.report.story.saying import ID, ROWS


@pytest.mark.slow
def test_the_recorded_command_replays(in_tmp):
    ROWS.with_columns(w=ID % 3 + 1).write_parquet("my rows.parquet")
    cli("run", "my rows.parquet", "--weight", "w", "--by", "region", "--where", "region <> 'west'", "--out", "base")
    cli("check", "my rows.parquet", "--baseline", "base", "--weight", "id", "--max-psi", "3", "--out", "night")
    for folder in ("base", "night"):
        cli(*shlex.split(fastlift.load(folder).record.command())[1:], "--out", "again")
        assert_same(fastlift.load("again"), fastlift.load(folder))
