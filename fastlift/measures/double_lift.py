"""`--double-lift`: where two predictions disagree most, which of them is nearer to what happened."""

from fastlift.measures.bins import HIGHEST_SCORE, LOWEST_SCORE
from fastlift.measures.formulas import Formulas, ratio
from fastlift.measures.measure import Column, Measure
from fastlift.measures.products import SIZE_SQUARES
from fastlift.measures.sums import BIN, in_bin
from fastlift.ranking.sums import OUTCOME, ROWS, SIZE, Product

_FIRST_PREDICTION: Product = (*SIZE, "first")
_SECOND_PREDICTION: Product = (*SIZE, "second")


class DoubleLift(Measure):
    """Its model's score is the ratio of the two predictions, and its bins make a table of their own."""

    kinds = ("ratio",)
    columns = (
        Column("ratio_min", "Lowest ratio", "score"),
        Column("ratio_max", "Highest ratio", "score"),
        Column("predicted_first", "First prediction", "rate"),
        Column("predicted_second", "Second prediction", "rate"),
    )
    sums = (SIZE_SQUARES, _FIRST_PREDICTION, _SECOND_PREDICTION)

    def gains(self) -> Formulas:
        return {
            "bin": BIN,
            "ratio_min": LOWEST_SCORE,
            "ratio_max": HIGHEST_SCORE,
            "rows": in_bin(ROWS),
            "exposure": in_bin(SIZE),
            "rate": ratio(in_bin(OUTCOME), in_bin(SIZE)),
            "predicted_first": ratio(in_bin(_FIRST_PREDICTION), in_bin(SIZE)),
            "predicted_second": ratio(in_bin(_SECOND_PREDICTION), in_bin(SIZE)),
        }
