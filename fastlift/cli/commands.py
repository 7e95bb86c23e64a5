"""The commands. Each one's docstring is its text in `--help`.

All but `sample` take `given`: the options that were typed, under the library's keywords. They import `delivery` only
when they run, because it imports Polars.
"""

from typing import Annotated, Any

import typer

import fastlift
from fastlift.cli.config import with_config
from fastlift.cli.flags import Command, with_flags
from fastlift.cli.output import progress_bar, show, tell
from fastlift.errors import FastliftError
from fastlift.text import counted, percent, printable

_CHECK_EXIT_CODES = {"passed": 0, "failed": 3, "inconclusive": 4}

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def _show_version(wanted: bool) -> None:
    if wanted:
        show(f"fastlift {fastlift.__version__}")
        raise typer.Exit


@app.callback()
def root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Exact cumulative-gains and lift analysis of scored rows."""


def run(given: dict[str, Any]) -> None:
    """Make gains and lift tables and charts, pooled and per segment. They go to fastlift-out by default."""
    given = with_config("run", given)
    from fastlift.cli.delivery import deliver

    deliver(fastlift.run, given, default_out="fastlift-out")


def select(given: dict[str, Any]) -> None:
    """Export the top rows, in rank order. No label is needed."""
    given = with_config("select", given)
    if "out" not in given:
        raise FastliftError("Name the file to write, like: --out top.csv")
    quiet = given.pop("quiet", False)
    out = str(given.pop("out"))
    with progress_bar(quiet=quiet):
        written = fastlift.select(given.pop("source"), out=out, **given)
    if not quiet:
        share = percent(written.rows / written.scored_rows, trim=True)
        show(printable(f"Wrote {counted(written.rows, 'row')} of {written.scored_rows:,} ({share}) to {written.path}"))
    for note in written.note_data:
        tell(f"Note: {note.with_flags()}")


def check(given: dict[str, Any]) -> None:
    """Exit with 3 if the model got worse than its baseline, or 4 if that cannot be judged. Writes to fastlift-check."""
    given = with_config("check", given)
    if "baseline" not in given:
        raise FastliftError("Name the results to compare with, like: --baseline fastlift-out")
    from fastlift.cli.delivery import deliver

    result = deliver(fastlift.check, given, default_out="fastlift-check")
    raise typer.Exit(_CHECK_EXIT_CODES[result.outcome])


def report(given: dict[str, Any]) -> None:
    """Render saved results without reading the rows again. HTML by default."""
    if len(given.get("folder", [])) != 1:
        raise FastliftError("Name one folder of results, like: fastlift report fastlift-out")
    from fastlift.cli.delivery import render_saved

    render_saved(given)


def trend(given: dict[str, Any]) -> None:
    """Show saved results over time. Writes to fastlift-trend by default."""
    if "results" not in given:
        raise FastliftError("Name the folders of results, like: fastlift trend checks/*")
    from fastlift.cli.delivery import deliver_trend

    deliver_trend(given)


def _add_command(command: Command, *, argument: str, metavar: str, help: str) -> None:
    register = app.command()
    register(with_flags(command, argument=argument, metavar=metavar, help=help))


_SOURCE_HELP = "Files, folders, globs or URLs; - for stdin."
_add_command(run, argument="source", metavar="SOURCE", help=_SOURCE_HELP)
_add_command(select, argument="source", metavar="SOURCE", help=_SOURCE_HELP)
_add_command(check, argument="source", metavar="SOURCE", help=_SOURCE_HELP)
_add_command(report, argument="folder", metavar="DIR", help="The --out folder of a run or a check.")
_add_command(
    trend, argument="results", metavar="DIR", help="The --out folders of runs or checks, or a folder that holds them."
)


@app.command()
def sample(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A .parquet or .csv file.")],
    rows: Annotated[int, typer.Option(min=1, metavar="N", help="How many rows.")] = 100_000,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="The same seed gives the same rows.")] = 0,
) -> None:
    """Write synthetic scores to try fastlift on."""
    from fastlift.api.sample import write_sample

    write_sample(file, rows, seed)
    show(printable(f"Wrote {counted(rows, 'row')} to {file}"))
