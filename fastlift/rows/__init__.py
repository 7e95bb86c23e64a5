"""Pick and check a source's columns, and turn batches of them into arrays.

Start at `plan.py`, which finds the columns that the options name, once per run. Each batch then passes through
`RowPlan.query`, `RowPlan.clean` and `BatchReader.read`, and comes out as a `Batch` of arrays.

A column's *role* is the name that the plan gives it: `score0`, `score1` and so on for the scores, and otherwise the
option that names it, such as `label` or `weight`.
"""
