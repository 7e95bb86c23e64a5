"""Which model leads, whether that is more than noise, and what qualifies it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fastlift.findings.best_model import BestModel, Reversal
from fastlift.findings.finding import Verdict
from fastlift.measures.comparison import MOST_MODELS
from fastlift.report.sentences import all_quoted, say, template, with_and
from fastlift.report.view import View
from fastlift.report.words import FIGURES
from fastlift.text import quoted


class _NoWinner(NamedTuple):
    """The headline's templates: if the leader is ahead of the runner-up, and if the two are level."""

    if_ahead: str
    if_level: str


# By what keeps the leader from being the clear winner.
_NO_WINNER: dict[tuple[str, ...], _NoWinner] = {
    ("close",): _NoWinner(
        if_ahead=template("No clear winner: $leader leads by $criterion, but cannot be told apart from $close."),
        if_level=template("No clear winner: by $criterion, $leader cannot be told apart from $close."),
    ),
    ("close_in_a_class",): _NoWinner(
        if_ahead=template(
            "No clear winner: $leader leads by $criterion, but is not clearly better in every class than $close."
        ),
        if_level=template("No clear winner: by $criterion, $leader is not clearly better in every class than $close."),
    ),
    ("untested",): _NoWinner(
        if_ahead=template("No clear winner: $leader leads by $criterion, but was not tested against $untested."),
        if_level=template("No clear winner: by $criterion, $leader was not tested against $untested."),
    ),
    ("close", "untested"): _NoWinner(
        if_ahead=template(
            "No clear winner: $leader leads by $criterion, but cannot be told apart from $close "
            "and was not tested against $untested."
        ),
        if_level=template(
            "No clear winner: by $criterion, $leader cannot be told apart from $close "
            "and was not tested against $untested."
        ),
    ),
    ("close_in_a_class", "untested"): _NoWinner(
        if_ahead=template(
            "No clear winner: $leader leads by $criterion, but is not clearly better in every class than $close "
            "and was not tested against $untested."
        ),
        if_level=template(
            "No clear winner: by $criterion, $leader is not clearly better in every class than $close "
            "and was not tested against $untested."
        ),
    ),
}


def best_model_sentences(view: View, best: BestModel) -> Iterator[str]:
    """Say which model leads and whether it wins, and then all that qualifies that."""
    reversals = [_reversal(view, reversal) for reversal in best.reversals]
    headline = say(
        _headline_template(view, best),
        leader=quoted(view.record.series[best.series].name),
        criterion=_criterion(view, best.figure),
        close=_names(best.close),
        untested=_names(best.untested),
        reversal=reversals[0] if reversals else None,
    )
    yield headline
    if reversals and best.verdict == Verdict.HIGHER:
        del reversals[0]  # the headline has told it
    if best.beaten and best.reversals:
        leader = quoted(view.record.series[best.series].name)
        yield say("Overall, $leader is better than $models, beyond noise.", leader=leader, models=_names(best.beaten))
    elif best.beaten:
        yield say("It is better than $models, beyond noise.", models=_names(best.beaten))
    if not best.has_every_pair:
        yield say("Past $count models, each is tested against the leader alone.", count=MOST_MODELS)
    if best.better_at_cut:
        yield say(
            "But in $cut, its $figure is below that of $models, beyond noise.",
            cut=view.cut_name,
            figure=say(FIGURES[view.outcome.headline.name].in_sentence),
            models=_names(best.better_at_cut),
        )
    for reversal in reversals:
        yield say("But $reversal.", reversal=reversal)


def _reversal(view: View, reversal: Reversal) -> str:
    return say(
        "$model is better than it, beyond noise, in $segments",
        model=quoted(reversal.winner),
        segments=with_and(all_quoted(map(view.name, reversal.groups))),
    )


def _headline_template(view: View, best: BestModel) -> str:
    if best.verdict == Verdict.NOT_JUDGED and view.has_profit and view.profit().value is not None:
        return template("No clear winner: $leader leads by $criterion, but that gap was not tested.")
    if best.verdict == Verdict.NOT_JUDGED:
        return template("The models cannot be compared by $criterion.")
    if best.verdict == Verdict.HIGHER and best.reversals:
        return template("$leader is the best model overall, by $criterion, but $reversal.")
    if best.verdict == Verdict.HIGHER:
        return template("$leader is the best model, by $criterion.")
    obstacles = []
    if best.close:
        obstacles.append("close" if view.outcome.series_per_model == 1 else "close_in_a_class")
    if best.untested:
        obstacles.append("untested")
    headlines = _NO_WINNER[tuple(obstacles)]
    return headlines.if_level if best.is_level else headlines.if_ahead


def _criterion(view: View, figure: str) -> str:
    """Name the figure that the models were tested on, with the cut if it is not of the whole ranking."""
    name = say(FIGURES[figure].in_sentence)
    if figure == "profit" and not view.has_typed_profit:
        return say("profit at each model's best cut-off")
    if figure == "profit" and view.options.at is None:
        return say("profit at the given cut-off")
    if figure in (view.outcome.headline.name, "profit"):
        return say("$figure in $cut", figure=name, cut=view.cut_name)
    return name


def _names(models: Sequence[str]) -> str:
    return with_and(all_quoted(models), MOST_MODELS)
