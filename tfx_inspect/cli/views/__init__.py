"""Results as lines of terminal text."""
