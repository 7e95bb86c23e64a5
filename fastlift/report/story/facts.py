"""What was evaluated: the columns, the classes, and the rows left out."""

from collections.abc import Iterator

from fastlift.report.document import Fact
from fastlift.report.notes.wording import other_values
from fastlift.report.sentences import all_quoted, say, template, with_commas, with_or
from fastlift.report.view import View
from fastlift.tables.record import Classes
from fastlift.text import printable, quantity

_MOST_NAMED_SOURCES = 3
_MOST_NAMED_CLASSES = 20


def facts(view: View) -> list[Fact]:
    """List what a run evaluated, in the order in which a report shows it."""
    return [Fact(name, printable(text)) for name, text in _names_and_texts(view) if text]


def _names_and_texts(view: View) -> Iterator[tuple[str, str | None]]:
    """A text is empty or None where the run has no such thing."""
    record = view.record
    options = view.options
    summary = view.summary()
    yield say("Source"), with_commas(record.sources, _MOST_NAMED_SOURCES)
    yield say("Outcomes"), with_commas(record.outcome_sources, _MOST_NAMED_SOURCES)
    yield say("Filter"), options.where
    if "as_of" in record.arguments:
        yield say("As of"), record.as_of
    yield say("Score"), _scores(view)
    if view.has_outcomes:
        yield say(view.vocabulary.response_heading), _response(view)
    if not view.outcome.sides_are_events:
        yield say("Treatment"), _treatment(view)
    yield say("Rows"), _rows(view)
    if options.weight:
        yield say("Weight"), _column_with_total(options.weight, summary["rows"])
    yield say("Count"), options.count
    yield say("Propensity"), options.propensity
    if options.is_clustered:
        yield say("Cluster"), options.cluster
    if options.exposure:
        yield say("Exposure"), _column_with_total(options.exposure, summary["exposure"])
    if view.has_outcomes:
        yield say("Amount"), options.amount
    if view.has_outcomes and view.outcome.has_one_base_rate:
        rates = _base_rate(view) if "base_rate" in summary else _rates_of_arms(view)
        yield say("Base rate"), rates
    if view.segment_count:
        yield say("Segments"), _segments(view)
    yield say("Baseline"), options.cutoffs_from


def _column_with_total(column: str, total: float) -> str:
    return say("$column, $total in all", column=column, total=quantity(total))


def _scores(view: View) -> str:
    low_models = {series.name for series in view.record.series if series.low}
    scores = []
    for model in view.models:
        if model in low_models:
            scores.append(say("$name (lowest first)", name=model))
        else:
            scores.append(say("$name (highest first)", name=model))
    return ", ".join(scores)


def _response(view: View) -> str:
    return say(
        view.vocabulary.response_fact,
        column=view.outcome.response.column,
        sides=_sides(view.record.label, template("positive is $values"), template("negative is $values")),
        classes=with_commas(all_quoted(view.outcome.classes), _MOST_NAMED_CLASSES),
    )


def _treatment(view: View) -> str:
    sides = _sides(view.record.treatment, template("treated is $values"), template("control is $values"))
    return say("$column; $sides", column=view.outcome.sides.column, sides=sides)


def _sides(classes: Classes, wanted_template: str, others_template: str) -> str:
    """Say which of a column's values were taken for each of its two sides."""
    clauses = []
    if classes.wanted:
        clauses.append(say(wanted_template, values=with_or(all_quoted(classes.wanted))))
    others = other_values(classes.others, classes.rare_others)
    if others:
        clauses.append(say(others_template, values=others))
    return "; ".join(clauses)


def _rows(view: View) -> str:
    left_out = view.record.rows["left_out"]
    used = f"{view.record.rows['read'] - left_out:,}"
    if left_out:
        return say("$used evaluated, $count left out", used=used, count=f"{left_out:,}")
    if any(note.kind == "other_arms" for note in view.record.notes):
        return say("$used evaluated, all of those in the two arms", used=used)
    return say("$used evaluated, none left out", used=used)


def _base_rate(view: View) -> str:
    summary = view.summary()
    words = view.words
    assert view.outcome.captured
    size = words.count(summary["rows"])
    if view.options.exposure:
        size = say("$total of exposure", total=quantity(summary["exposure"]))
    return say(
        "$rate ($count $positives in $size)",
        rate=words.rate(summary["base_rate"]),
        count=quantity(summary[view.outcome.captured]),
        positives=words.positives,
        size=size,
    )


def _rates_of_arms(view: View) -> str:
    summary = view.summary()
    return say(
        "$treated_rate in $treated treated, $control_rate in $control control",
        treated_rate=view.words.rate(summary["rate_treated"]),
        treated=quantity(summary["rows_treated"]),
        control_rate=view.words.rate(summary["rate_control"]),
        control=quantity(summary["rows_control"]),
    )


def _segments(view: View) -> str:
    text = template("$count by $columns, ranked within each")
    if view.options.rank == "overall":
        text = template("$count by $columns, ranked together")
    return say(text, count=f"{view.segment_count:,}", columns=view.segment_title)
