"""The declaration of a numeric input column. Whatever reads such a column declares it: a measure, or an outcome."""

from typing import Literal, NamedTuple


class Factor(NamedTuple):
    """A number per row, and the rules for reading it. Every sum that a ranking keeps is of a product of factors.

    Attributes:
        name: The option that names the column. It also stands for the column in a sum's product.
        allows_negative: Whether a value may be negative. If not, one is an error, as an infinite value always is.
        when_null: Whether a row without a value is left out, or counts as 0. Either gets a note.
        only_of_events: Only the positives' values are read, so the other rows may lack one. Its sums can then be
            used only `among=POSITIVES`.
        zero_is_no_row: A row with 0 is passed over, as if the source did not hold it.
        is_chance: Every value must lie above 0 and below 1.
    """

    name: str
    allows_negative: bool = False
    when_null: Literal["leave_out", "zero"] = "leave_out"
    only_of_events: bool = False
    zero_is_no_row: bool = False
    is_chance: bool = False


# These say how much a row counts. Any run may have them, and one that it lacks is 1 in every row.
ROW_SIZES = (
    Factor("count", zero_is_no_row=True),
    Factor("weight", zero_is_no_row=True),
    Factor("exposure"),
)
