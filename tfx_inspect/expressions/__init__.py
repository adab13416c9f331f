"""The user's SQL text, by itself: parsing, rewriting and redacting it, and DuckDB's errors."""
