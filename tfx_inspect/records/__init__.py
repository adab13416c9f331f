"""Find files, decompress, frame and decode them; write records."""
