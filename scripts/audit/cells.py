"""A *cell* is one question about one kind of verdict, interval or check, in one design. Each has a bar."""

from typing import NamedTuple

import polars as pl

MOST_WRONG = 0.07
LEAST_COVERED = 0.92
LEAST_FOUND = 0.8
BARS = {"wrong": MOST_WRONG, "covers": LEAST_COVERED, "found": LEAST_FOUND}
SIDES = ["higher", "lower"]


class Score(NamedTuple):
    """What one trial adds to a cell."""

    kind: str
    question: str  # "wrong", "covers" or "found"
    share: float  # 1 or 0; for an interval, the share of a table's rows in which it holds the truth
    case: str = ""  # tells apart several cells of one kind and question


def wrong(findings, kind, case=""):
    """Whether any verdict of this kind takes a side that is false. It gives no score if the kind does not apply."""
    verdicts = findings.filter(kind=kind)["verdict"]
    if len(verdicts):
        yield Score(kind, "wrong", float(verdicts.is_in(SIDES).any()), case)


def found(findings, kind, verdict, case="", **about):
    """Whether this verdict was reached. `about` has values of the other columns, such as the segment's name."""
    of_kind = findings.filter(kind=kind)
    if of_kind.height:
        yield Score(kind, "found", float(of_kind.filter(verdict=verdict, **about).height > 0), case)


def tabulated(scores_by_design):
    """Average the trials' scores. A row is `past_bar` if it has too many wrong verdicts, or too few right ones."""
    rows = [(design, *score) for design, scores in scores_by_design for score in scores]
    frame = pl.DataFrame(rows, schema=["design", *Score._fields], orient="row")
    cells = frame.group_by("kind", "question", "case", "design").agg(pl.mean("share"), trials=pl.len())
    bar = pl.col("question").replace_strict(BARS)
    shortfall = pl.when(question="wrong").then(pl.col("share") - bar).otherwise(bar - pl.col("share"))
    cells = cells.with_columns(shortfall=shortfall, past_bar=shortfall > 1e-9)
    return cells.sort("kind", "question", "shortfall", "design", descending=[False, False, True, False])


def worst_cells(cells):
    """Write a Markdown table for the verdicts and checks, and one for the intervals, with each kind's worst cells."""
    worst = {}
    for cell in cells.unique(["kind", "question"], keep="first", maintain_order=True).iter_rows(named=True):
        worst.setdefault(cell["kind"], {})[cell["question"]] = _share_and_place(cell)
    verdicts = ["| Kind | Most often wrong | Least often found |", "|---|---|---|"]
    intervals = ["| Interval | Least often holds the truth |", "|---|---|"]
    for kind, by_question in worst.items():
        if "covers" in by_question:
            intervals.append(f"| `{kind}` | {by_question['covers']} |")
        if by_question.keys() - {"covers"}:
            verdicts.append(f"| `{kind}` | {by_question.get('wrong', '')} | {by_question.get('found', '')} |")
    return "\n".join([*verdicts, "", *intervals])


def _share_and_place(worst_cell):
    """If even the worst cell is flawless, then all are, and there is no place to name."""
    flawless_share = 0 if worst_cell["question"] == "wrong" else 1
    if worst_cell["share"] == flawless_share:
        return f"{flawless_share:.0%}"
    place = ", ".join(filter(None, [worst_cell["design"], worst_cell["case"]]))
    return f"{worst_cell['share']:.1%} ({place})"
