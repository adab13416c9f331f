"""Free text: recognising it, and counting its tokens."""
