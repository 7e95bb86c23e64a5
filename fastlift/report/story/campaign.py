"""What a campaign caused, and whether its ranking helped."""

from fastlift.findings.effect import Effect
from fastlift.findings.finding import Estimate, Verdict
from fastlift.findings.targeting import Targeting, WidestLead
from fastlift.report.numbers import about, depth, interval, significant
from fastlift.report.sentences import after_lead_in, say, template
from fastlift.report.view import View
from fastlift.text import quantity

NOT_RANDOMIZED = template("No effect can be stated: the campaign does not look randomized.")

_BY_AREA = {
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
_NO_LEAD = {
    Verdict.LOWER: template("No cut clearly beats a random pick of the same size, and some do clearly worse."),
    Verdict.UNCLEAR: template("No cut clearly beats a random pick of the same size."),
    Verdict.NOT_JUDGED: _BY_AREA[Verdict.NOT_JUDGED],
}
_NO_LEAD_BY_AREA = {
    Verdict.LOWER: template("Over all cuts, the ranking does clearly worse than a random pick of the same size."),
    Verdict.UNCLEAR: template("Over all cuts, the ranking does not clearly beat a random pick of the same size."),
}


def effect_sentence(view: View, effect: Effect) -> str:
    """Say how much more or less happens because the top of the ranking is treated."""
    share = effect.share_of_everyone
    return say(
        _effect_template(view, effect),
        cut=view.name_of_cut_at(effect.depth),
        items=view.words.items,
        positives=view.words.positives,
        count=None if effect.extra is None else about(abs(effect.extra)),
        share=None if share is None else f"{share:.0%}",
    )


def _effect_template(view: View, effect: Effect) -> str:
    has_share = effect.share_of_everyone is not None
    match effect.verdict:
        case Verdict.NOT_JUDGED if effect.estimate.value is not None:
            return template("No effect can be stated for $cut: it has no interval that allows for the clusters.")
        case Verdict.NOT_JUDGED:
            return template("No effect can be stated for $cut: it has too few treated or control $items.")
        case Verdict.UNCLEAR:
            return template("Treating $cut has no clear effect on $positives.")
        case Verdict.LOWER:
            return view.vocabulary.effect_of_less_with_share if has_share else view.vocabulary.effect_of_less
        case Verdict.HIGHER if has_share:
            return template(
                "Treating $cut causes about $count more $positives, $share of what treating everyone would."
            )
        case Verdict.HIGHER:
            return template("Treating $cut causes about $count more $positives.")


def uplift_sentence(view: View, effect: Effect) -> str:
    """Give the uplift at the headline cut, beside that of treating everyone."""
    show_rate = view.words.rate
    of_everyone = Estimate.of(view.summary(effect.series), "uplift")
    return say(
        "Uplift, the treated $items' rate less the control's, is $uplift in $cut (95% interval $interval), "
        "against $everyone for everyone ($everyone_interval).",
        items=view.words.items,
        uplift=show_rate(effect.estimate.value),
        cut=view.name_of_cut_at(effect.depth),
        interval=interval(effect.estimate, show_rate),
        everyone=show_rate(of_everyone.value),
        everyone_interval=interval(of_everyone, show_rate),
    )


def targeting_paragraphs(view: View, targeting: Targeting) -> list[str]:
    """Name the cut that beats a random pick by most, or say that none does. A Qini area follows, if there is one."""
    paragraphs = []
    lead = targeting.widest_lead
    without_lead = _NO_LEAD_BY_AREA if targeting.is_by_area else _NO_LEAD
    if targeting.verdict == Verdict.HIGHER and lead and (not targeting.is_by_area or (lead.extra.value or 0) > 0):
        paragraphs.append(_lead_sentence(view, targeting.series, lead))
    elif targeting.verdict in without_lead:
        paragraphs.append(say(without_lead[targeting.verdict]))
    if targeting.is_by_area:
        area = significant(targeting.estimate.value)
        ends = interval(targeting.estimate, significant)
        paragraphs.append(say(_BY_AREA[targeting.verdict], positives=view.words.positives, area=area, interval=ends))
    return paragraphs


def _lead_sentence(view: View, series: int, lead: WidestLead) -> str:
    text = template(
        "Treating the top $depth, with $rule, beats a random pick by most: expect about $count more $positives "
        "than from as many random $items ($interval)."
    )
    if lead.tied_but_left:
        text = template(
            "Treating the top $depth, with $rule less $tied who tie at that score, beats a random pick by most: "
            "expect about $count more $positives than from as many random $items ($interval)."
        )
    sentence = say(
        text,
        depth=depth(lead.depth),
        rule=view.rule(series, lead.cutoff),
        tied=quantity(lead.tied_but_left),
        count=about(lead.extra.value or 0),
        positives=view.words.positives,
        items=view.words.items,
        interval=interval(lead.extra, about),
    )
    if view.options.cutoffs:
        return say("Of the given cut-offs, $sentence", sentence=after_lead_in(sentence))
    return sentence
