"""How often fastlift's verdicts, intervals and checks are right, on rows whose truth is known.

`designs.py` draws rows in the shapes that real data has. `rankings.py`, `campaigns.py` and `monitoring.py` run fastlift
on them and score what it says. `cells.py` adds the scores up, and holds them to their bars.
"""
