"""Checks, which turn a finished scan into findings. Each module holds one family."""
