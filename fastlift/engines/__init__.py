"""Where the scans run: on this machine's threads, or on Spark's executors."""
