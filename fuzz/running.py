"""Runs one Python target: `python -m fuzz.running TARGET INPUTS SEED [EXTENSION]`."""

import importlib
import importlib.util
import sys
import traceback
from pathlib import Path
from random import Random

FINDS = Path("build/fuzz")


def run(name, inputs, seed):
    """Saves and prints the first input that fails in each way, and returns how many there are."""
    target, random, seen = importlib.import_module(f"fuzz.{name}"), Random(seed), set()
    for number in range(inputs):
        data = target.make(random)
        try:
            target.check(data)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            if (way := (type(error), place.filename, place.lineno)) not in seen:
                seen.add(way)
                FINDS.mkdir(parents=True, exist_ok=True)
                (path := FINDS / f"{name}-{seed}-{number}").write_bytes(data)
                print(f"fuzz.{name}.check fails on {path}", file=sys.stderr)
                traceback.print_exc(limit=-2)
    return len(seen)


def _use_extension(path):
    spec = importlib.util.spec_from_file_location("tfx_inspect.records._native", path)
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)


if __name__ == "__main__":
    name, inputs, seed, *extension = sys.argv[1:]
    if extension:
        _use_extension(*extension)
    sys.exit(bool(run(name, int(inputs), int(seed))))
