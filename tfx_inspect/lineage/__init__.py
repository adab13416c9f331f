"""Reads the graph that Transform saved, and applies it to records."""
