"""Every released format opens, and a newer one is refused."""

import json
from pathlib import Path

import polars as pl
import pytest

import fastlift
from fastlift import FastliftError
from fastlift.saving.formats import FORMAT_VERSION
from tests.helpers import assert_same, cli, scored_rows

RESULT = fastlift.run(scored_rows(300), by="region")


def test_saved_results_load_whole(tmp_path):
    RESULT.save(tmp_path)
    loaded = fastlift.load(tmp_path)
    assert_same(loaded, RESULT)
    assert loaded.record == RESULT.record
    assert repr(loaded) == repr(RESULT)


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_format_loads_renders_and_serves_as_a_baseline(tmp_path, version):
    saved = Path(__file__).parents[1] / f"formats/{version}"
    run = fastlift.load(saved / "run")
    check = fastlift.load(saved / "check")
    assert (run.gains.height, run.summary["rows"][0], check.passed) == (2 * 6 * 10, 5000, True)
    for result in (run, check):
        assert tmp_path / "report.html" in result.save(tmp_path, report="html,xlsx,md")
        assert repr(fastlift.load(tmp_path)) == repr(result)
    for result, name in ((run, "run"), (check, "check")):
        for path in (saved / name).glob("*.parquet"):
            table = pl.read_parquet(path)
            assert getattr(result, path.stem).select(table.columns).equals(table)
    cli("sample", tmp_path / "today.parquet", "--rows", 5000, "--seed", 1)
    assert fastlift.check(tmp_path / "today.parquet", baseline=saved / "run").passed


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"format_version": 99, "fastlift_version": "9.0"}))
    with pytest.raises(FastliftError, match=r"format 99 by fastlift 9\.0.*Upgrade fastlift"):
        fastlift.load(tmp_path)
