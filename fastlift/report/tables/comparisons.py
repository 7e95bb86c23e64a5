"""The tables that have a row per pair of models."""

from fastlift.findings.pairs import pooled_pairs, tested_figure
from fastlift.report.document import Table
from fastlift.report.sentences import say
from fastlift.report.tables.layout import OUTCOME_COLUMNS, Picks, interval_of, table_of
from fastlift.report.view import View
from fastlift.tables.run import TableRow


def comparison_tables(view: View) -> list[Table]:
    """Tabulate each pair's tests on the pooled rows, and the rows that only one of the two models selects."""
    column_by_header = {say("Model"): "model", say("Against"): "against"}
    if "class" in view.outcome.series_keys:
        column_by_header[say("Class")] = "class"
    label_headers = list(column_by_header)
    pairs = []
    for pair in pooled_pairs(view):
        labels = {header: pair[column] for header, column in column_by_header.items()}
        pairs.append(pair | labels)

    tables = [_table_of_tests(view, pairs, label_headers)]
    if view.run.comparisons is not None:  # results of format 1 have no swap set
        tables.append(_swap_set_table(view, pairs, label_headers))
    return tables


def _table_of_tests(view: View, pairs: list[TableRow], label_headers: list[str]) -> Table:
    headline_figure = view.outcome.headline.name
    figures = [tested_figure(view), view.area or headline_figure, headline_figure]
    picks: Picks = []
    for figure in dict.fromkeys(figures):  # once each
        picks += [f"{figure}_diff", interval_of(f"{figure}_diff"), f"{figure}_p", f"{figure}_verdict"]
    footnote = say("Verdicts allow for the number of pairs; intervals and p-values do not.")
    return table_of(view, say("Comparisons"), picks, pairs, label_headers, footnote)


def _swap_set_table(view: View, pairs: list[TableRow], label_headers: list[str]) -> Table:
    picks: Picks = []
    for counted in ("rows", *OUTCOME_COLUMNS):
        picks += [f"{counted}_both", f"{counted}_only_model", f"{counted}_only_against"]
    footnote = say(
        "What the model gains and loses in $cut, if it replaces the one that it is set against.", cut=view.cut_name
    )
    return table_of(view, say("Swap set"), picks, pairs, label_headers, footnote)
