"""Spark only distributes the passes. Its executors run the same code as the local threads."""
