"""Every flag, declared once. All default to None, so that a config file or the library can fill them."""

from typing import Annotated, Any

import typer


def _flag(panel: str, metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel=panel, show_default=False)


Text = str | None
Texts = list[str] | None

Sources = Annotated[
    Texts, typer.Argument(metavar="SOURCE", help="Files, folders, globs or URLs; - for stdin.", show_default=False)
]

Score = Annotated[Texts, _flag("Columns", "COL", "Repeat to compare models. COL:low if a low score means positive.")]
OneScore = Annotated[Texts, _flag("Columns", "COL", "The score. COL:low if a low score means positive.")]
Label = Annotated[Text, _flag("Columns", "COL", "What really happened.")]
Positive = Annotated[
    Texts, _flag("Columns", "VALUE", "The label of the event. Repeatable. Not needed for 0/1 or yes/no.")
]
By = Annotated[Texts, _flag("Columns", "COL", "Segment by this. Repeatable. COL:day, :week, :month, :quarter, :year.")]
Weight = Annotated[Text, _flag("Columns", "COL", "Sampling weight.")]
Count = Annotated[Text, _flag("Columns", "COL", "How many rows an aggregated row stands for.")]
Exposure = Annotated[Text, _flag("Columns", "COL", "Measure depth and rates per unit of this.")]
Amount = Annotated[Text, _flag("Columns", "COL", "Also report the share of the positives' amount captured.")]
Columns = Annotated[Texts, _flag("Columns", "A,B", "The columns to write. Default: all.")]
TieId = Annotated[Text, _flag("Columns", "COL", "Break ties by a hash of this, not of the whole row.")]

Bins = Annotated[int | None, _flag("Where to cut", "N", "Equal-frequency bins. Default: 10.")]
Depths = Annotated[Texts, _flag("Where to cut", "LIST", "End bins at these depths, like 1%,0.05,500rows.")]
Cutoffs = Annotated[Texts, _flag("Where to cut", "LIST", "End bins at these scores, like 0.8,0.5.")]
CutoffsFrom = Annotated[Text, _flag("Where to cut", "DIR", "Use the cut-offs of an earlier run.")]
At = Annotated[Text, _flag("Where to cut", "DEPTH", "The headline depth. Default: 10%.")]
Rank = Annotated[Text, _flag("Where to cut", "within|overall", "Rank inside each segment (default), or all together.")]
Ties = Annotated[Text, _flag("Where to cut", "split|keep", "Split a tie at an edge (default), or keep it whole.")]
Top = Annotated[Text, _flag("Where to cut", "DEPTH", "Select down to this depth, like 10% or 500rows.")]
Cutoff = Annotated[Text, _flag("Where to cut", "X", "Select the rows that reach this score.")]

BaseRate = Annotated[Text, _flag("Measures", "P", "Reweight negatives so that the pooled rate is P.")]
Cost = Annotated[Text, _flag("Measures", "C", "The cost of acting on a row.")]
Value = Annotated[Text, _flag("Measures", "V", "What a positive earns. Default: its --amount.")]
Auc = Annotated[
    bool | None,
    typer.Option(
        "--auc/--no-auc", help="Add AUC, Gini and average precision.", rich_help_panel="Measures", show_default=False
    ),
]

Baseline = Annotated[Text, _flag("Limits", "DIR", "The --out folder of an earlier run. Required.")]
MaxDrop = Annotated[Text, _flag("Limits", "SHARE", "Fail if lift fell by more than this. Default: 10%.")]
MaxPsi = Annotated[Text, _flag("Limits", "X", "Fail if PSI is above this. Default: 0.25.")]
MinLift = Annotated[Text, _flag("Limits", "X", "Fail if lift is below this.")]

Where = Annotated[Texts, _flag("Input", "SQL", "Keep only the rows that match. Repeatable.")]
Missing = Annotated[Text, _flag("Input", "drop|error", "Leave out rows that lack a value (default), or refuse them.")]
Outcomes = Annotated[Texts, _flag("Input", "SOURCE", "A second table that holds the labels.")]
JoinId = Annotated[Text, _flag("Input", "COL", "The column that joins --outcomes.")]
Unmatched = Annotated[Text, _flag("Input", "missing|negative", "What a row without an outcome is. Default: missing.")]
Separator = Annotated[Text, _flag("Input", "CHAR", "Between CSV fields. Default: detected.")]
Decimal = Annotated[Text, _flag("Input", ".|,", "The decimal mark in text. Default: detected.")]
Encoding = Annotated[Text, _flag("Input", "NAME", "Of text that is not UTF-8, like cp1252.")]
Sheet = Annotated[Text, _flag("Input", "NAME", "The sheet of a workbook.")]
Spark = Annotated[Text, _flag("Input", "MASTER", "Run the scans on this Spark cluster.")]
Config = Annotated[Text, _flag("Input", "FILE", "A TOML file of options. Flags win.")]

RunOut = Annotated[Text, _flag("Output", "DIR", "Default: fastlift-out.")]
CheckOut = Annotated[Text, _flag("Output", "DIR", "Default: fastlift-check.")]
FileOut = Annotated[Text, _flag("Output", "FILE", "A .csv or .parquet file. Required.")]
Report = Annotated[Texts, _flag("Output", "html,png,svg", "Render these.")]
Title = Annotated[Text, _flag("Output", "TEXT", "The report's title.")]
Format = Annotated[Text, _flag("Output", "table|json|csv", "What stdout gets. Default: table.")]
Quiet = Annotated[
    bool | None,
    typer.Option("--quiet", "-q", help="Print only notes and errors.", rich_help_panel="Output", show_default=False),
]
