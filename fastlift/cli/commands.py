"""The commands. Their keywords are the library's."""

from typing import Annotated

import typer

import fastlift
from fastlift.cli import flags
from fastlift.cli.config import settings
from fastlift.cli.output import progress_bar, show, tell
from fastlift.errors import FastliftError
from fastlift.text import counted, percent, printable

CHECK_FAILED = 3

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def _show_version(wanted: bool) -> None:
    if wanted:
        show(f"fastlift {fastlift.__version__}")
        raise typer.Exit


@app.callback()
def root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Exact cumulative-gains and lift analysis of binary classifiers."""


@app.command()
def run(
    source: flags.Sources = None,
    score: flags.Score = None,
    label: flags.Label = None,
    positive: flags.Positive = None,
    by: flags.By = None,
    weight: flags.Weight = None,
    count: flags.Count = None,
    exposure: flags.Exposure = None,
    amount: flags.Amount = None,
    bins: flags.Bins = None,
    depths: flags.Depths = None,
    cutoffs: flags.Cutoffs = None,
    cutoffs_from: flags.CutoffsFrom = None,
    at: flags.At = None,
    rank: flags.Rank = None,
    ties: flags.Ties = None,
    base_rate: flags.BaseRate = None,
    cost: flags.Cost = None,
    value: flags.Value = None,
    auc: flags.Auc = None,
    where: flags.Where = None,
    missing: flags.Missing = None,
    outcomes: flags.Outcomes = None,
    id: flags.JoinId = None,
    unmatched: flags.Unmatched = None,
    separator: flags.Separator = None,
    decimal: flags.Decimal = None,
    encoding: flags.Encoding = None,
    sheet: flags.Sheet = None,
    spark: flags.Spark = None,
    config: flags.Config = None,
    out: flags.RunOut = None,
    report: flags.Report = None,
    title: flags.Title = None,
    format: flags.Format = None,
    quiet: flags.Quiet = None,
) -> None:
    """Make gains and lift tables and charts, pooled and per segment."""
    given = settings("run", locals())
    from fastlift.cli.delivery import deliver

    deliver(fastlift.run, given, "fastlift-out")


@app.command()
def select(
    source: flags.Sources = None,
    top: flags.Top = None,
    cutoff: flags.Cutoff = None,
    cutoffs_from: flags.CutoffsFrom = None,
    rank: flags.Rank = None,
    ties: flags.Ties = None,
    bins: flags.Bins = None,
    score: flags.OneScore = None,
    by: flags.By = None,
    columns: flags.Columns = None,
    id: flags.TieId = None,
    where: flags.Where = None,
    missing: flags.Missing = None,
    separator: flags.Separator = None,
    decimal: flags.Decimal = None,
    encoding: flags.Encoding = None,
    sheet: flags.Sheet = None,
    config: flags.Config = None,
    out: flags.FileOut = None,
    quiet: flags.Quiet = None,
) -> None:
    """Export the top rows, best first. No label is needed."""
    given = settings("select", locals())
    if "out" not in given:
        raise FastliftError("Name the file to write, like: --out top.csv")
    quiet = given.pop("quiet", False)
    with progress_bar(quiet=quiet):
        written = fastlift.select(given.pop("source"), **given)
    if not quiet:
        share = percent(written.rows / written.scored_rows, trim=True)
        show(printable(f"Wrote {counted(written.rows, 'row')} of {written.scored_rows:,} ({share}) to {written.path}"))
    for note in written.notes:
        tell(f"Note: {note}")


@app.command()
def check(
    source: flags.Sources = None,
    baseline: flags.Baseline = None,
    max_drop: flags.MaxDrop = None,
    max_psi: flags.MaxPsi = None,
    min_lift: flags.MinLift = None,
    score: flags.Score = None,
    label: flags.Label = None,
    positive: flags.Positive = None,
    by: flags.By = None,
    weight: flags.Weight = None,
    count: flags.Count = None,
    exposure: flags.Exposure = None,
    amount: flags.Amount = None,
    where: flags.Where = None,
    outcomes: flags.Outcomes = None,
    id: flags.JoinId = None,
    unmatched: flags.Unmatched = None,
    separator: flags.Separator = None,
    decimal: flags.Decimal = None,
    encoding: flags.Encoding = None,
    sheet: flags.Sheet = None,
    spark: flags.Spark = None,
    config: flags.Config = None,
    out: flags.CheckOut = None,
    report: flags.Report = None,
    title: flags.Title = None,
    format: flags.Format = None,
    quiet: flags.Quiet = None,
) -> None:
    """Exit with 3 if the model got worse than its baseline, whose options are reused."""
    given = settings("check", locals())
    if "baseline" not in given:
        raise FastliftError("Name the results to compare with, like: --baseline fastlift-out")
    from fastlift.cli.delivery import deliver

    if not deliver(fastlift.check, given, "fastlift-check").passed:
        raise typer.Exit(CHECK_FAILED)


@app.command()
def report(
    folder: Annotated[str, typer.Argument(metavar="DIR", help="The --out folder of a run or a check.")],
    report: flags.Report = None,
    title: flags.Title = None,
    quiet: flags.Quiet = None,
) -> None:
    """Render saved results without reading the rows again. HTML by default."""
    from fastlift.cli.delivery import render_saved

    render_saved(folder, report or ["html"], title, quiet=bool(quiet))


@app.command()
def sample(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A .parquet or .csv file.")],
    rows: Annotated[int, typer.Option(min=1, metavar="N", help="How many rows.")] = 100_000,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="The same seed gives the same rows.")] = 0,
) -> None:
    """Write synthetic scores to try fastlift on."""
    from fastlift.results.store import local_folder
    from fastlift.sample import write_sample

    write_sample(local_folder(file), rows, seed)
    show(printable(f"Wrote {counted(rows, 'row')} to {file}"))
