"""Everything that imports TFX, Beam or TFDV. Importing this package itself loads none of them."""
