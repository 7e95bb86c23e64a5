"""`--amount`: the share of the positives' amount that a cut captures."""

from fastlift.factors import Factor
from fastlift.measures.formulas import Formulas, ratio
from fastlift.measures.measure import Column, Measure
from fastlift.measures.sums import cumulative, total
from fastlift.options import Options
from fastlift.ranking.sums import POSITIVES, ROWS, Product

AMOUNT: Product = (*ROWS, "amount")

_CAPTURED = cumulative(AMOUNT, among=POSITIVES)
_CAPTURED_SHARE = ratio(_CAPTURED, total(AMOUNT, among=POSITIVES))


class Amount(Measure):
    """Gain in money, such as the share of the fraud losses that lies in the top 1%."""

    columns = (
        Column("cum_amount", "Amount so far", "money"),
        Column("cum_amount_gain", "Share of amount so far", "share"),
        Column("amount_gain_at", "Share of amount", "share"),
    )
    # Leaving out a positive that lacks its amount would move the depths. For a column that is summed over all
    # rows, drop `only_of_events`.
    inputs = (Factor("amount", allows_negative=True, when_null="zero", only_of_events=True),)
    sums = (AMOUNT,)

    @staticmethod
    def applies(options: Options) -> bool:
        return bool(options.amount)

    def gains(self) -> Formulas:
        return {"cum_amount": _CAPTURED, "cum_amount_gain": _CAPTURED_SHARE}

    def summary(self) -> Formulas:
        return {"amount_gain_at": _CAPTURED_SHARE}
