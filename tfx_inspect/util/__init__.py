"""Helpers that know nothing of records: text for people, progress, threads and limits."""
