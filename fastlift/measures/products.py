"""The products whose sums give variances. In each, a row of weight w counts w squared."""

from fastlift.ranking.sums import SQUARES, Product

SIZE_SQUARES: Product = (*SQUARES, "exposure", "exposure")
OUTCOME_SQUARES: Product = (*SQUARES, "outcome", "outcome")
OUTCOME_BY_SIZE: Product = (*SQUARES, "outcome", "exposure")

VARIANCE_SUMS = (SQUARES, SIZE_SQUARES, OUTCOME_BY_SIZE, OUTCOME_SQUARES)

OUTCOME_CUBES: Product = (*SQUARES, "weight", "outcome", "outcome", "outcome")  # how heavy a target's tail is
