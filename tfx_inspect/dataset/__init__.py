"""Lazy, iterable access to records: `load` and what it returns."""
