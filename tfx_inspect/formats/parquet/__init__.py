"""The Parquet format. Only `format` is imported before a Parquet file is met: pyarrow is slow."""
