"""Saved runs: their files, their formats, and how a folder of them is replaced safely."""
