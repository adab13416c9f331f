"""Turn a profile into findings, one family of checks a module."""
