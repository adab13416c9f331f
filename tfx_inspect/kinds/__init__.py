"""Feature kinds. `base.FeatureKind` says what one supplies, and `registry` lists them."""
