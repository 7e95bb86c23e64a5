"""What the headline cut captures, and the figures that support it."""

from collections.abc import Iterator

from fastlift.findings.capture import Capture
from fastlift.findings.finding import Estimate, Verdict
from fastlift.report.numbers import SHOW, depth, interval, times, whole_percent
from fastlift.report.sentences import say, template
from fastlift.report.view import View
from fastlift.tables.run import TableRow
from fastlift.text import percent, quoted

# By how the cut is given.
_CAPTURES = {
    "depth": template("The top $depth holds $gain of $positives, $lift random."),
    "exposure": template("The top $depth of exposure holds $gain of $positives, $lift random."),
    "cutoff": template("The cut-off $rule selects $depth of $size, with $gain of $positives, $lift random."),
    "capacity": template("Taking $cut selects $rows, with a rate of $rate and $gain of $positives, $lift random."),
    "capacity_with_amount": template(
        "Taking $cut selects $rows, with a rate of $rate, $gain of $positives and $share of their $amount, "
        "$lift random."
    ),
}
_CAPTURES_NEAR_RANDOM = {
    "depth": template("The top $depth holds $gain of $positives, $lift random: no clear gain on a random pick."),
    "exposure": template(
        "The top $depth of exposure holds $gain of $positives, $lift random: no clear gain on a random pick."
    ),
    "cutoff": template(
        "The cut-off $rule selects $depth of $size, with $gain of $positives, $lift random: "
        "no clear gain on a random pick."
    ),
    "capacity": template(
        "Taking $cut selects $rows, with a rate of $rate and $gain of $positives, $lift random: "
        "no clear gain on a random pick."
    ),
    "capacity_with_amount": template(
        "Taking $cut selects $rows, with a rate of $rate, $gain of $positives and $share of their $amount, "
        "$lift random: no clear gain on a random pick."
    ),
}
_three_places = SHOW["fine"]


def capture_sentence(view: View, capture: Capture) -> str:
    """Say what share of the positives the headline cut holds, and how many times a random pick's that is."""
    if capture.estimate.value is None:
        return say("No share of $positives can be given at this cut.", positives=view.words.positives)
    if view.record.check and capture.verdict == Verdict.NOT_JUDGED:
        return say("The check could not judge lift.")
    given_as = "exposure" if view.options.exposure else "depth"
    rule = None
    if capture.cutoff is not None:
        given_as = "cutoff"
        rule = view.rule(capture.series, capture.cutoff)
    amount_gain = view.leading_cut(capture.series).get("cum_amount_gain")
    if view.is_capacity:
        given_as = "capacity" if amount_gain is None else "capacity_with_amount"
    templates = _CAPTURES_NEAR_RANDOM if capture.is_near_random else _CAPTURES
    return say(
        templates[given_as],
        rule=rule,
        cut=view.cut_name,
        rows=view.words.count(capture.rows or 0),
        rate=view.words.rate(capture.rate),
        share=whole_percent(amount_gain),
        amount=quoted(view.options.amount),
        depth=depth(capture.depth),
        size=view.words.size,
        gain=whole_percent(capture.gain),
        positives=view.words.positives,
        lift=times(capture.estimate.value),
    )


def capture_details(view: View, capture: Capture) -> Iterator[str]:
    """Yield a paragraph for each supporting figure that the run has: lift, amount, Gini, AUC and KS."""
    if capture.estimate.value is None:
        return
    summary = view.summary(capture.series)
    yield " ".join(_lift_sentences(view, capture, summary))
    amount_gain = view.headline_cut(capture.series).get("cum_amount_gain")
    if amount_gain is not None and not view.is_capacity:  # whose first sentence has it
        yield say(
            "The same $items hold $share of the $amount of all $positives.",
            items=view.words.items,
            share=percent(amount_gain),
            amount=quoted(view.options.amount),
            positives=view.words.positives,
        )
    if summary.get("lorenz_gini") is not None:
        yield _lorenz_gini_sentence(view, summary)
    if summary.get("auc") is not None:
        yield " ".join(_auc_sentences(view, summary))
    if summary.get("ks") is not None and not capture.is_inverted:
        yield _ks_sentence(view, summary)


def _lift_sentences(view: View, capture: Capture, summary: TableRow) -> Iterator[str]:
    if capture.estimate.low is None:
        yield say("That multiple is the lift. It has no interval, so it was not judged.")
    else:
        yield say("That multiple is the lift; its 95% interval is $interval.", interval=interval(capture.estimate))
    if capture.has_peak:
        yield say(
            "Of the bins' ends, the top $depth has the highest lift: $lift, with $gain of $positives.",
            lift=times(summary["max_lift"]),
            depth=depth(summary["max_lift_depth"]),
            gain=whole_percent(summary["max_lift_gain"]),
            positives=view.words.positives,
        )


def _lorenz_gini_sentence(view: View, summary: TableRow) -> str:
    gini = Estimate.of(summary, "lorenz_gini")
    text = template("The Gini of the gains curve, twice its area above the diagonal, is $gini ($interval).")
    if view.outcome.has_normalised_gini:
        text = template(
            "The Gini of the gains curve, twice its area above the diagonal, is $gini ($interval), "
            "or $normalised of what a perfect ranking would reach."
        )
    return say(
        text,
        gini=_three_places(gini.value),
        interval=interval(gini, _three_places),
        normalised=_three_places(summary["gini"]),
    )


def _auc_sentences(view: View, summary: TableRow) -> Iterator[str]:
    auc = Estimate.of(summary, "auc")
    yield say(
        "AUC, the chance that one of the $positives outranks one of the others, is $auc ($interval).",
        positives=view.words.positives,
        auc=_three_places(auc.value),
        interval=interval(auc, _three_places),
    )
    if "lorenz_gini" not in summary:  # only the Gini of the curve that is drawn goes by that name
        yield say("Gini is $gini.", gini=_three_places(summary["gini"]))
    yield say("Average precision is $precision.", precision=_three_places(summary["average_precision"]))


def _ks_sentence(view: View, summary: TableRow) -> str:
    text = template("KS, the widest gap between the shares of $positives and of the others, is $ks.")
    if summary["ks"]:
        text = template(
            "KS, the widest gap between the shares of $positives and of the others, is $ks, in the top $depth."
        )
    return say(text, positives=view.words.positives, ks=_three_places(summary["ks"]), depth=depth(summary["ks_depth"]))
