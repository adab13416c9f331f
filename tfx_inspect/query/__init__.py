"""Filters and SQL over records, by way of DuckDB."""
