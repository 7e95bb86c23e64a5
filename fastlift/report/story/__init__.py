"""The sentences for the findings, in a module per subject. They decide nothing.

Start at `answer.py`, which chooses and orders the paragraphs that open a report.
"""
