"""What the typed cut or the best one earns, and the rule and costs behind it."""

from fastlift.findings.finding import Verdict
from fastlift.findings.profit import BestCut, Profit, TypedCut
from fastlift.report.numbers import about, depth, interval, money
from fastlift.report.sentences import say, template
from fastlift.report.view import View
from fastlift.text import quantity, quoted

_OF_BEST_CUT = {
    Verdict.HIGHER: template(
        "$acting earns the most: $profit here, and about $forecast on as many new $items ($interval)."
    ),
    Verdict.UNCLEAR: template(
        "No cut-off clearly makes a profit. $acting earns $profit here, "
        "but expect about $forecast on as many new $items ($interval)."
    ),
    # Only in results of version 0.4.0, whose interval need not reach up to the profit on these rows.
    Verdict.LOWER: template(
        "No cut-off will make a profit. $acting earns $profit here, "
        "but expect about $forecast on as many new $items ($interval)."
    ),
    Verdict.NOT_JUDGED: template("$acting earns the most here: $profit. Expect less on new $items."),
}
_OF_TYPED_CUT = {
    Verdict.HIGHER: template("$acting earns $profit ($interval)."),
    Verdict.UNCLEAR: template("$acting makes no clear profit or loss: $profit ($interval)."),
    Verdict.LOWER: template("$acting makes a loss: $profit ($interval)."),
    Verdict.NOT_JUDGED: template("$acting comes to $profit here, which was not judged."),
}


def profit_paragraphs(view: View, profit: Profit) -> list[str]:
    """Write two paragraphs: what the cut earns, and the rule and costs behind it."""
    reasons = [_costs(view)]
    if profit.typed_cut:
        decision = _typed_cut_sentence(view, profit, profit.typed_cut)
        # A campaign's best cut is one of its bins' ends, and so with typed cut-offs it is no optimum.
        is_among_typed = bool(view.options.cutoffs) and not view.outcome.sides_are_events
        if profit.best_cut and not view.is_capacity and not is_among_typed:
            reasons.append(_best_cut_as_detail(view, profit.series, profit.best_cut))
    elif profit.best_cut:
        decision = _best_cut_sentence(view, profit, profit.best_cut)
        reasons.insert(0, _rule_sentence(view, profit.series, profit.best_cut))
    else:
        decision = say("No cut-off makes a profit: acting on none of the $items is best.", items=view.words.items)
    if profit.typed_cut or profit.best_cut:
        reasons.append(say(view.vocabulary.profit_of_all, profit=money(profit.profit_of_all)))
    if profit.baseline_profit is not None:
        reasons.append(say("The baseline's best cut-off earns $profit here.", profit=money(profit.baseline_profit)))
    return [decision, " ".join(reasons)]


def _best_cut_sentence(view: View, profit: Profit, cut: BestCut) -> str:
    selected = say("the top $rows ($depth)", rows=view.words.count(round(cut.rows)), depth=depth(cut.depth))
    return say(
        _OF_BEST_CUT[profit.verdict],
        acting=say(view.vocabulary.acting, cut=selected),
        profit=money(cut.profit),
        forecast=about(profit.estimate.value or 0),
        items=view.words.items,
        interval=interval(profit.estimate, about),
    )


def _typed_cut_sentence(view: View, profit: Profit, cut: TypedCut) -> str:
    selected = view.cut_name
    if view.options.ties == "keep":  # the cut may lie deeper than was asked
        selected = view.name_of_cut_at(cut.depth)
    if cut.cutoff is not None:
        rule = view.rule(profit.series, cut.cutoff)
        if not cut.depth:
            return say(
                "None of the $items has $rule, so that cut-off earns nothing.", items=view.words.items, rule=rule
            )
        selected = say("the $items with $rule ($depth)", items=view.words.items, rule=rule, depth=depth(cut.depth))
    if profit.estimate.value is None:
        return say("No profit can be stated for $cut.", cut=selected)
    return say(
        _OF_TYPED_CUT[profit.verdict],
        acting=say(view.vocabulary.acting, cut=selected),
        profit=money(profit.estimate.value),
        interval=interval(profit.estimate, about),
    )


def _best_cut_as_detail(view: View, series: int, cut: BestCut) -> str:
    return say(
        "In hindsight, the best cut is the top $depth, at $rule, with $profit.",
        depth=depth(cut.depth),
        rule=view.rule(series, cut.cutoff),
        profit=money(cut.profit),
    )


def _rule_sentence(view: View, series: int, cut: BestCut) -> str:
    text = template("They are those with $rule.")
    if cut.tied_but_left:
        text = template("They are those with $rule, less $count who tie at that score.")
    return say(text, rule=view.rule(series, cut.cutoff), count=quantity(cut.tied_but_left))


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
