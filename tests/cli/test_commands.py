"""The command line, run as a user would run it."""

import inspect
import io
import json
import os
import pty
import subprocess
import sys

import polars as pl
import pytest

import fastlift
from fastlift.options.commands import flags_of
from tests.helpers import FASTLIFT, assert_same, cli, scored_rows


@pytest.fixture(autouse=True)
def scores(rows, in_tmp):
    rows.write_parquet("scores.parquet")


def test_the_main_job(rows):
    done = cli("run", "scores.parquet", "--by", "region")
    for text in (
        "600 evaluated, none left out",
        "The top 10% holds",
        "has the highest lift",
        "\nnorth ",
        "Wrote to fastlift-out",
    ):
        assert text in done.stdout
    assert done.stderr == ""
    assert "\x1b" not in done.stdout
    charts = [f"{name}.vl.json" for name in ("gains", "lift", "bins", "ks", "segments")]
    assert set(os.listdir("fastlift-out")) == {"gains.parquet", "summary.parquet", "run.json", *charts}
    assert_same(fastlift.load("fastlift-out"), fastlift.run(rows, by="region"))


def test_the_library_neither_prints_nor_writes(rows, capfd):
    fastlift.run(rows.head(20))
    assert (capfd.readouterr(), os.listdir()) == (("", ""), ["scores.parquet"])


@pytest.mark.parametrize("name", ["run", "select", "check"])
def test_keywords_are_spelled_like_flags(name):
    flags = {"source", *flags_of(name)}
    keywords = set(inspect.signature(getattr(fastlift, name)).parameters)
    assert keywords <= flags <= keywords | {"config", "out", "report", "title", "format", "quiet"}


def test_formats():
    printed = json.loads(cli("run", "scores.parquet", "--format", "json").stdout)
    assert (printed["summary"][0]["rows"], len(printed["gains"])) == (600, 10)
    table = pl.read_csv(io.StringIO(cli("run", "scores.parquet", "--format", "csv").stdout))
    assert table["cum_gain"].to_list() == fastlift.load("fastlift-out").gains["cum_gain"].to_list()
    assert cli("run", "scores.parquet", "--quiet").stdout == ""


def test_a_pipe_gets_utf8_in_any_locale(rows):
    rows.with_columns(region=pl.lit("Zürich")).write_parquet("scores.parquet")
    settings = {"env": os.environ | {"PYTHONIOENCODING": "ascii"}, "encoding": "utf-8"}
    assert ",Zürich," in cli("run", "scores.parquet", "--by", "region", "--format", "csv", **settings).stdout


def test_long_lists_say_what_they_leave_out():
    printed = repr(fastlift.run(scored_rows(5000, regions=range(100)), by="region", bins=100))
    assert "Showing 20 of 100 segments" in printed
    assert "Showing 25 of 100 bins" in printed


def test_names_cannot_steer_the_terminal(rows):
    rows.with_columns(pl.col("region").replace("west", "\x1b[2J[red]x")).write_parquet("scores.parquet")
    assert "\\x1b[2J[red]x" in cli("run", "scores.parquet", "--by", "region").stdout


@pytest.mark.parametrize(
    "arguments", [["absent.parquet"], ["scores.parquet", "--by", "x"], ["scores.parquet", "--nope"], []]
)
def test_bad_input_exits_2_and_writes_nothing(arguments):
    done = cli("run", *arguments, code=2)
    assert (done.stdout, os.listdir()) == ("", ["scores.parquet"])
    assert "Error" in done.stderr


def test_a_config_file(in_tmp):
    (in_tmp / "job.toml").write_text(
        'source = "scores.parquet"\nby = ["region"]\nbins = 4\nbase-rate = 0.1\nauc = true'
    )
    cli("run", "--config", "job.toml", "--depths", "5%", "--no-auc")
    options = fastlift.load("fastlift-out").record.options
    assert options.by == ("region",)
    assert options.bins is None
    assert options.depths == ("5%",)
    assert options.base_rate == 0.1
    assert options.auc is False

    (in_tmp / "job.toml").write_text("bin = 4")
    refused = cli("run", "scores.parquet", "--config", "job.toml", code=2)
    assert 'unknown key "bin". Did you mean "bins"?' in refused.stderr


def test_a_closed_pipe_is_quiet():
    with subprocess.Popen([*FASTLIFT, "run", "scores.parquet"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as job:
        job.stdout.close()
        assert job.stderr.read() == b""
    assert job.returncode == 0


def test_progress_shows_on_a_terminal():
    screen, terminal = pty.openpty()
    at_once = "import fastlift.cli as cli; cli.output._PROGRESS_DELAY = 0; cli.main()"
    command = [sys.executable, "-c", at_once, "run", "scores.parquet"]
    subprocess.run(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}, check=True)
    os.close(terminal)
    assert b"Counting" in os.read(screen, 100_000)
    os.close(screen)


@pytest.mark.slow
def test_report_renders_saved_results_alone(in_tmp):
    cli("run", "scores.parquet")
    os.remove("scores.parquet")
    cli("report", "fastlift-out", "--title", "May <campaign>")
    assert "<title>May &lt;campaign&gt;</title>" in (in_tmp / "fastlift-out/report.html").read_text()
    cli("report", "fastlift-out", "--report", "png,svg")
    assert (in_tmp / "fastlift-out/gains.png").read_bytes().startswith(b"\x89PNG")
    assert "Cumulative lift" in (in_tmp / "fastlift-out/lift.svg").read_text()
    assert (in_tmp / "fastlift-out/report.html").exists()


def test_sample_is_seeded_and_replaces_only_samples():
    for name in ("a.parquet", "a.parquet", "b.csv"):
        cli("sample", name, "--rows", 50)
    assert pl.read_parquet("a.parquet")["score"].equals(pl.read_csv("b.csv")["score"])
    assert "not a fastlift sample" in cli("sample", "scores.parquet", code=2).stderr


@pytest.mark.parametrize("arguments", [["--help"], ["run", "--help"], ["--version"]])
def test_help_imports_neither_polars_nor_altair(arguments):
    done = cli(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "fastlift" in done.stdout
    assert {"typer", "polars", "altair"} & set(done.stderr.split()) == {"typer"}
