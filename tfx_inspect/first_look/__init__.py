"""What the first records show, from which a scan plans what to measure."""
