"""The entry points `inspect` and `show`."""
