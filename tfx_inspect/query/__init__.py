"""Filters and SQL over records, and batches as Arrow tables."""
