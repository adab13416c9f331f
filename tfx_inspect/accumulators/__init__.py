"""Bounded, mergeable summaries: quantiles, frequent values, fingerprints and the sample."""
