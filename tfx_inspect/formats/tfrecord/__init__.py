"""The TFRecord format: plain, gzip or zlib, with recovery after damage."""
