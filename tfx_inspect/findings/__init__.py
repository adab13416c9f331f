"""From a source to its findings: measure, check, group and word them, and find their records."""
