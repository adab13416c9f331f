"""Mergeable, bounded accumulators that summarise batches of records."""
