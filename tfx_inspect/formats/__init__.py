"""File formats. `base.Format` says what one supplies, and `registry` lists them."""
