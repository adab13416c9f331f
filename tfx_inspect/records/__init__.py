"""Records in memory: addresses, batches, columns and faults, and the decoders that make them."""
