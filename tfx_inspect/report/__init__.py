"""The typed result of an inspection, and its HTML, text and JSON forms."""
