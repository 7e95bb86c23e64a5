"""Compare runs over time: today with a baseline, and many days with one another.

A check starts in `judge.py`. `lineup.py` joins the runs' `figures` into one frame, `tests.py` has each test's
formulas over it, and `conclusion.py` says what they add up to. `history.py` serves `trend`.
"""
