"""Feature roles, such as image or text. `base.FeatureRole` says what one supplies."""
