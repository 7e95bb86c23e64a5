"""Where bytes live: local folders and cloud buckets."""
