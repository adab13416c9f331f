"""Class ids and names that a companion file lists."""
