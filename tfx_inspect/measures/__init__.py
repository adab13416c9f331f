"""All that a scan measures: the statistics of the features, and what the chosen checks need."""
