"""The options of an inspection. `declarations.Options` is the one place that lists them."""
