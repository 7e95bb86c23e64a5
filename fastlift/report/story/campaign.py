"""What a campaign caused, and whether its ranking helped."""

from fastlift.findings.effect import Effect
from fastlift.findings.finding import Estimate, Verdict
from fastlift.findings.targeting import Targeting
from fastlift.report.numbers import about, depth, interval, significant
from fastlift.report.sentences import say, template
from fastlift.report.view import View

NOT_RANDOMIZED = template("No effect can be stated: the campaign does not look randomized.")

_TARGETING = {
    Verdict.HIGHER: template(
        "The Qini area, between the curve of extra $positives and a random order's, is $area ($interval): "
        "this ranking is better than a random one."
    ),
    Verdict.LOWER: template(
        "The Qini area, between the curve of extra $positives and a random order's, is $area ($interval): "
        "this ranking is worse than a random one."
    ),
    Verdict.UNCLEAR: template(
        "The Qini area, between the curve of extra $positives and a random order's, is $area ($interval): "
        "this ranking is no clear gain on a random one."
    ),
    Verdict.NOT_JUDGED: template("The ranking cannot be set against a random one."),
}


def effect_sentence(view: View, effect: Effect) -> str:
    """Say how much more or less happens because the top of the ranking is treated."""
    share = effect.share_of_everyone
    return say(
        _effect_template(view, effect),
        depth=depth(effect.depth),
        items=view.words.items,
        positives=view.words.positives,
        count=None if effect.extra is None else about(abs(effect.extra)),
        share=None if share is None else f"{share:.0%}",
    )


def _effect_template(view: View, effect: Effect) -> str:
    has_share = effect.share_of_everyone is not None
    match effect.verdict:
        case Verdict.NOT_JUDGED:
            return template("No effect can be stated for the top $depth: it lacks treated or control $items.")
        case Verdict.UNCLEAR:
            return template("Treating the top $depth has no clear effect on $positives.")
        case Verdict.LOWER:
            return view.vocabulary.effect_of_less_with_share if has_share else view.vocabulary.effect_of_less
        case Verdict.HIGHER if has_share:
            return template(
                "Treating the top $depth causes about $count more $positives, $share of what treating everyone would."
            )
        case Verdict.HIGHER:
            return template("Treating the top $depth causes about $count more $positives.")


def uplift_sentence(view: View, effect: Effect) -> str:
    """Give the uplift at the headline cut, beside that of treating everyone."""
    show_rate = view.words.rate
    of_everyone = Estimate.of(view.summary(effect.series), "uplift")
    return say(
        "Uplift, the treated $items' rate less the control's, is $uplift in the top $depth (95% interval $interval), "
        "against $everyone for everyone ($everyone_interval).",
        items=view.words.items,
        uplift=show_rate(effect.estimate.value),
        depth=depth(effect.depth),
        interval=interval(effect.estimate, show_rate),
        everyone=show_rate(of_everyone.value),
        everyone_interval=interval(of_everyone, show_rate),
    )


def targeting_sentence(view: View, targeting: Targeting) -> str:
    """Say whether the ranking beats a random one, by its Qini area."""
    return say(
        _TARGETING[targeting.verdict],
        positives=view.words.positives,
        area=significant(targeting.estimate.value),
        interval=interval(targeting.estimate, significant),
    )
