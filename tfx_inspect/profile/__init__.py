"""The statistics of a feature and of a split, gathered in one pass."""
