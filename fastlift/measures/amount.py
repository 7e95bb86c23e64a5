"""`--amount`: the share of the positives' amount that a cut captures."""

from fastlift.arrays import ratio
from fastlift.factors import Factor
from fastlift.measures.binned import Binned
from fastlift.measures.binning import BINS, HEADLINE
from fastlift.measures.measure import Column, Columns, Measure
from fastlift.options import Options
from fastlift.ranking.sums import ROWS, Product

AMOUNT: Product = (*ROWS, "amount")


class Amount(Measure):
    columns = (
        Column("cum_amount", "Amount so far", "money"),
        Column("cum_amount_gain", "Share of amount so far", "share"),
        Column("amount_gain_at", "Share of amount", "share"),
    )
    # Leaving out a positive that lacks its amount would move the depths.
    inputs = (Factor("amount", allows_negative=True, when_null="zero", only_of_events=True),)
    sums = (AMOUNT,)

    @staticmethod
    def applies(options: Options) -> bool:
        return bool(options.amount)

    def gains(self, model: Binned) -> Columns:
        amount = model.selected[AMOUNT][1][:, BINS]
        return {"cum_amount": amount, "cum_amount_gain": ratio(amount, model.totals[AMOUNT][1])}

    def summary(self, model: Binned) -> Columns:
        return {"amount_gain_at": ratio(model.selected[AMOUNT][1][:, HEADLINE], model.totals[AMOUNT][1])}
