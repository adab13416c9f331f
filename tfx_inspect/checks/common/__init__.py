"""What several checks share: accumulators, masks, scopes and statistical tests."""
