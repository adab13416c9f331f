"""Lists of token ids, and the vocabularies that turn them into text."""
