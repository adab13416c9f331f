"""A report: building it from a scan, and its JSON, HTML and text forms."""
