"""Whether the bins' rates fall from the top of the ranking to the bottom."""

from fastlift.findings.bin_order import BinOrder
from fastlift.findings.finding import Verdict
from fastlift.report.notes import note_on
from fastlift.report.sentences import say
from fastlift.report.view import View


def bin_order_sentence(view: View, order: BinOrder) -> str:
    """Name the two bins that are out of order, in the words of the run's note on them, or say that none is."""
    if order.out_of_order:
        return note_on(order.out_of_order, view.vocabulary).plain(view.options.names)
    if order.verdict == Verdict.UNCLEAR:
        return say("No bin has a clearly higher rate than an earlier one.")
    return say("The order of the bins was not judged.")
