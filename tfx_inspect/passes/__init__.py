"""Passes over a source: units of work, the driver that runs them, and fetching by address."""
