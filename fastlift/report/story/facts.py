"""What was evaluated: the columns, the classes, and the rows left out."""

from collections.abc import Iterator

from fastlift.report.notes import other_values
from fastlift.report.sentences import all_quoted, say, template, with_commas, with_or
from fastlift.report.view import View
from fastlift.tables.record import Classes
from fastlift.text import printable, quantity

Fact = tuple[str, str | None]  # its name, and its text if the run has it


def facts(view: View) -> list[tuple[str, str]]:
    return [(name, printable(text)) for name, text in _facts(view) if text]


def _facts(view: View) -> Iterator[Fact]:
    record, options, summary = view.record, view.options, view.summary()
    yield say("Source"), with_commas(record.sources, 3)
    yield say("Outcomes"), with_commas(record.outcome_sources, 3)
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
        yield say("Weight"), say("$column, $total in all", column=options.weight, total=quantity(summary["rows"]))
    yield say("Count"), options.count
    if options.exposure:
        total = quantity(summary["exposure"])
        yield say("Exposure"), say("$column, $total in all", column=options.exposure, total=total)
    if view.has_outcomes:
        yield say("Amount"), options.amount
    if view.has_outcomes and view.outcome.has_one_base_rate:
        yield say("Base rate"), _base_rate(view) if "base_rate" in summary else _rates_of_arms(view)
    if view.segment_count:
        yield say("Segments"), _segments(view)
    yield say("Baseline"), options.cutoffs_from


def _scores(view: View) -> str:
    low = {series.name for series in view.record.series if series.low}
    return ", ".join(
        say("$name (lowest first)", name=name) if name in low else say("$name (highest first)", name=name)
        for name in view.models
    )


def _response(view: View) -> str:
    return say(
        view.vocabulary.response_fact,
        column=view.outcome.response.column,
        sides=_sides(view.record.label, template("positive is $values"), template("negative is $values")),
        classes=with_commas(all_quoted(view.outcome.classes), 20),
    )


def _treatment(view: View) -> str:
    sides = _sides(view.record.treatment, template("treated is $values"), template("control is $values"))
    return say("$column; $sides", column=view.outcome.sides.column, sides=sides)


def _sides(classes: Classes, of_wanted: str, of_others: str) -> str:
    clauses = []
    if classes.wanted:
        clauses.append(say(of_wanted, values=with_or(all_quoted(classes.wanted))))
    if others := other_values(classes.others, classes.rare_others):
        clauses.append(say(of_others, values=others))
    return "; ".join(clauses)


def _rows(view: View) -> str:
    left_out = view.record.rows["left_out"]
    used = f"{view.record.rows['read'] - left_out:,}"
    if left_out:
        return say("$used evaluated, $count left out", used=used, count=f"{left_out:,}")
    return say("$used evaluated, none left out", used=used)


def _base_rate(view: View) -> str:
    summary, words = view.summary(), view.words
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
