"""Runs the targets one after another, on one core."""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from fuzz.sanitizers import run_libfuzzer, sanitized_extension

# Each target's inputs in a full run and in a quick one.
_INPUTS = {
    "native": (5_000_000, 100_000),
    "kernels-sanitized": (20_000, 1000),
    "decoders-sanitized": (10_000, 500),
    "decoders": (50_000, 3000),
    "framing": (30_000, 2000),
    "outlines": (50_000, 2000),
    "tensors": (300_000, 10_000),
    "images": (200_000, 10_000),
    "contents": (100_000, 3000),
    "files": (10_000, 100),
    "typed": (10_000, 150),
    "reports": (10_000, 500),
}


def main():
    parser = argparse.ArgumentParser(prog="python -m fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(_INPUTS))
    parser.add_argument("--quick", action="store_true", help="a short pass, with seed 1")
    parser.add_argument("--seed", type=int, help="repeat an earlier run")
    options = parser.parse_args()
    if unknown := set(options.targets) - set(_INPUTS):
        parser.error(f"there is no target {unknown.pop()!r}")
    if not shutil.which("clang"):
        parser.error("clang is missing. On Debian, install clang and libclang-rt-dev.")
    seed = options.seed or (1 if options.quick else random.randrange(1, 2**31))
    os.chdir(Path(__file__).parent.parent)
    print(f"Seed {seed}", flush=True)
    total, all_passed = 0, True
    with tempfile.TemporaryDirectory() as folder:
        for name in options.targets or _INPUTS:
            before = _cpu_seconds()
            passed, ran = _run(name, _INPUTS[name][options.quick], seed, Path(folder))
            outcome = f"{ran:>10,} inputs" if passed else "FAILED"
            print(f"{name:20}{outcome:>17}{_cpu_seconds() - before:6.0f} s of CPU", flush=True)
            total, all_passed = total + ran * passed, all_passed and passed
    print(f"{'In all':20}{total:>10,} inputs")
    return not all_passed


def _run(name, inputs, seed, folder):
    if name == "native":
        return run_libfuzzer(folder, inputs, seed)
    target = name.removesuffix("-sanitized")
    command = [sys.executable, "-m", "fuzz.running", target, str(inputs), str(seed)]
    extension, environment = ([], {}) if target == name else sanitized_extension(folder)
    result = subprocess.run(
        command + extension, env=os.environ | environment, stderr=subprocess.PIPE, text=True
    )
    if result.returncode:
        lines = result.stderr.splitlines(keepends=True)
        sys.stderr.writelines(line for line in lines if not line.startswith("[libprotobuf"))
    return result.returncode == 0, inputs


def _cpu_seconds():
    return os.times().children_user + os.times().children_system


sys.exit(main())
