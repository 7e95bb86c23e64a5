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
    "base_rate": FigureName(template("the base rate"), template("Base rate")),
}


@dataclass(frozen=True)
class Words:
    items: str  # the rows themselves
    rows: str  # what is counted, which may be their weight
    rows_in_header: str
    positives: str
    size: str  # what depth is a share of
    rate_format: Format
    vocabulary: Vocabulary

    @classmethod
    def of(cls, record: Record) -> Self:
        options, response = record.options, record.outcome.response
        items = say("rows")
        positives = say("positives") if response.is_yes_or_no else quoted(response.column)
        if options.names:
            items, positives = options.names
        rows = rows_in_header = items
        if options.is_weighted and options.names:
            rows = rows_in_header = say("weighted $items", items=items)
        elif options.is_weighted:
            rows, rows_in_header = say("units of weight"), say("weight")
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
        return say("All $items", items=self.items)

    def count(self, rows: float) -> str:
        return say("$count $rows", count=quantity(rows), rows=self.rows)

    def rate(self, value: float | None) -> str:
        return significant(value) if self.rate_format == "rate" else percent(value)

    def fine_rate(self, value: float) -> str:
        return significant(value) if self.rate_format == "rate" else f"{significant(100 * value)}%"

    def field(self, column: str, header: str | None = None, *, is_interval: bool = False) -> Field:
        """A column of the tables, as a report heads and formats it."""
        known = COLUMNS[column]
        text = Template(header or known.header).safe_substitute(rows=self.rows_in_header, positives=self.positives)
        return Field(capitalised(text), self.rate_format if known.format == "rate" else known.format, is_interval)


def capitalised(text: str) -> str:
    return printable(text[:1].upper() + text[1:])
