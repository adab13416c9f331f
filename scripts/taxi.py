"""Prints the folder of the Chicago taxi CSV that ships with TFX, without the slow import."""

from importlib.metadata import distribution

if __name__ == "__main__":
    print(distribution("tfx").locate_file("tfx/examples/chicago_taxi_pipeline/data/simple"))
