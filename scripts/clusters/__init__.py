"""Small Flink, Spark and Prism clusters on this machine, for tests and benchmarks."""
