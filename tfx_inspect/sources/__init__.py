"""What a source means: its splits, shards, companions, TFX artifacts and ML Metadata."""
