"""The cut that earns the most, and the rule and costs behind it."""

from fastlift.findings.profit import Profit
from fastlift.report.numbers import about, depth, money
from fastlift.report.sentences import say, template
from fastlift.report.view import View
from fastlift.text import quantity, quoted


def profit_paragraphs(view: View, profit: Profit) -> list[str]:
    """Write two paragraphs: the cut to act on, and the rule and costs behind it."""
    cut = profit.best_cut
    if cut is None:
        decision = say("No cut-off makes a profit: acting on none of the $items is best.", items=view.words.items)
        return [decision, _costs(view)]
    decision = say(
        view.vocabulary.best_cut,
        rows=view.words.count(round(cut.rows)),
        depth=depth(cut.depth),
        profit=money(cut.profit),
        rounded_profit=about(cut.profit),
    )
    who_is_selected = template("They are those with $rule.")
    if cut.tied_but_left:
        who_is_selected = template("They are those with $rule, less $count who tie at that score.")
    reasons = [
        say(who_is_selected, rule=view.rule(profit.series, cut.cutoff), count=quantity(cut.tied_but_left)),
        _costs(view),
        say(view.vocabulary.profit_of_all, profit=money(cut.profit_of_all)),
    ]
    return [decision, " ".join(reasons)]


def _costs(view: View) -> str:
    options = view.options
    text = view.vocabulary.costs_with_value
    if options.value is None:
        text = view.vocabulary.costs_without_value
    return say(
        text,
        cost=money(options.cost or 0),
        value=money(options.value),
        amount=quoted(options.amount),
        positives=view.words.positives,
    )
