"""Data over time: what is usual for a series of spans, and how one span differs from it."""
