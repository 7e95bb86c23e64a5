"""What the rows and their outcome are called, in every sentence, header and axis."""

from dataclasses import dataclass
from string import Template
from typing import NamedTuple, Self

from fastlift.measures.measure import Format
from fastlift.report.document import Field
from fastlift.report.numbers import significant
from fastlift.report.sentences import say, template
from fastlift.report.vocabulary import Vocabulary, vocabulary_of
from fastlift.tables.columns import COLUMNS
from fastlift.tables.record import Record
from fastlift.text import percent, printable, quantity, quoted


class FigureName(NamedTuple):
    """The templates of a figure's name: inside a sentence, and as a heading."""

    in_sentence: str
    heading: str


# What rankings are judged by, under the names that the outcomes and the findings use.
FIGURES = {
    "lift": FigureName(template("lift"), template("Lift")),
    "uplift": FigureName(template("uplift"), template("Uplift")),
    "auc": FigureName(template("AUC"), template("AUC")),
    "binned_auc": FigureName(template("AUC over the bins"), template("AUC over the bins")),
    "lorenz_gini": FigureName(template("Gini"), template("Gini")),
    "qini": FigureName(template("the Qini area"), template("Qini area")),
    "ks": FigureName(template("KS"), template("KS")),
    "profit": FigureName(template("profit"), template("Profit")),
    "actual_to_expected": FigureName(template("observed over predicted"), template("Observed / predicted")),
    "base_rate": FigureName(template("the base rate"), template("Base rate")),
}


@dataclass(frozen=True)
class Words:
    """The nouns of one run, which follow its `--names`, weights and exposure, and the way its rates are written."""

    items: str  # the rows themselves
    rows: str  # what is counted, which may be their weight
    rows_in_header: str
    positives: str
    size: str  # what depth is a share of
    rate_format: Format  # "share" for a label, and "rate" for the mean of a target
    vocabulary: Vocabulary

    @classmethod
    def of(cls, record: Record) -> Self:
        """Choose the words from a run's options and outcome."""
        options = record.options
        response = record.outcome.response
        items = say("rows")
        positives = say("positives") if response.is_yes_or_no else quoted(response.column)
        if options.names:
            items, positives = options.names

        if not options.is_weighted:
            rows = items
            rows_in_header = items
        elif options.names:
            rows = say("weighted $items", items=items)
            rows_in_header = rows
        else:
            rows = say("units of weight")
            rows_in_header = say("weight")

        return cls(
            items=items,
            rows=rows,
            rows_in_header=rows_in_header,
            positives=positives,
            size=say("exposure") if options.exposure else rows,
            rate_format="share" if response.is_yes_or_no else "rate",
            vocabulary=vocabulary_of(record.outcome),
        )

    @property
    def pooled(self) -> str:
        """The name of the group that holds all rows."""
        return say("All $items", items=self.items)

    def count(self, rows: float) -> str:
        """Write a number of rows with its noun, as in "1,200 rows"."""
        return say("$count $rows", count=quantity(rows), rows=self.rows)

    def rate(self, value: float | None) -> str:
        """Write a label's rate as a percentage, and a target's as a plain number."""
        return significant(value) if self.rate_format == "rate" else percent(value)

    def fine_rate(self, value: float) -> str:
        """Write a rate with three significant digits, even as a percentage."""
        if self.rate_format == "rate":
            return significant(value)
        return f"{significant(100 * value)}%"

    def field(self, column: str, header: str | None = None, *, is_interval: bool = False) -> Field:
        """Return the header and format of a column of the saved tables.

        `header` replaces the column's usual one, and may also hold `$rows` and `$positives`.
        """
        declared = COLUMNS[column]
        header_template = Template(header or declared.header)
        text = header_template.safe_substitute(rows=self.rows_in_header, positives=self.positives)
        number_format = self.rate_format if declared.format == "rate" else declared.format
        return Field(capitalised(text), number_format, is_interval)


def capitalised(text: str) -> str:
    """Make text fit for a heading: with a capital first, the other letters as they are, and no control characters."""
    return printable(text[:1].upper() + text[1:])
