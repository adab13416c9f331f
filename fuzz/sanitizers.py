"""Builds the C code with AddressSanitizer and UBSan, and runs it."""

import os
import platform
import re
import subprocess
import sys
import sysconfig
from pathlib import Path
from random import Random

from fuzz import kernels
from fuzz.encodings import random_example
from fuzz.running import FINDS

_SOURCES = sorted(Path("tfx_inspect/records/native").glob("*.c"))
_CLANG = ["clang", "-O1", "-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


def run_libfuzzer(folder, inputs, seed):
    """Half of the inputs meet each CRC path. Returns whether all passed, and how many ran."""
    program, corpus = folder / "harness", folder / "corpus"
    sources = [source for source in _SOURCES if not source.name.startswith("module")]
    subprocess.run(
        [*_CLANG, "-fsanitize=fuzzer", "fuzz/harness.c", *sources, "-o", program], check=True
    )
    corpus.mkdir()
    random = Random(seed)
    seeds = [bytes([n % 2]) + random_example(random) for n in range(100)]
    seeds += [bytes([choice]) + kernels.make(random) for choice in b"fltns" * 5]
    seeds.append(b"\1" + b"\x23" * 101 + b"\x24" * 101)  # Groups, nested past the limit.
    for number, data in enumerate(seeds):
        (corpus / str(number)).write_bytes(data)
    FINDS.mkdir(parents=True, exist_ok=True)
    options = [f"-runs={inputs // 2}", f"-seed={seed}", "-max_len=512", "-timeout=20"]
    command = [program, *options, f"-artifact_prefix={FINDS}/", corpus]
    ran = 0
    for crc in ({}, {"PORTABLE_CRC": "1"}):
        result = subprocess.run(command, env=os.environ | crc, capture_output=True, text=True)
        if result.returncode:
            print(result.stderr[-6000:], file=sys.stderr)
            return False, ran
        ran += int(re.search(r"Done (\d+) runs", result.stderr)[1])
    return True, ran


def sanitized_extension(folder):
    """The argument and the environment that make `fuzz.running` use one."""
    extension = folder / "_native.abi3.so"
    if not extension.exists():
        flags = ["-shared", "-shared-libasan", "-fPIC", "-I", sysconfig.get_paths()["include"]]
        subprocess.run([*_CLANG, *flags, *_SOURCES, "-o", extension], check=True)
    environment = {
        "LD_PRELOAD": _runtime(),
        "ASAN_OPTIONS": "detect_leaks=0",  # Python frees little at exit.
        "PYTHONMALLOC": "malloc",  # Or small objects would have no guard bytes.
    }
    return [extension], environment


def _runtime():
    for name in (f"libclang_rt.asan-{platform.machine()}.so", "libclang_rt.asan.so"):
        path = subprocess.check_output(["clang", f"-print-file-name={name}"], text=True).strip()
        if os.path.exists(path):
            return path
    sys.exit("clang has no AddressSanitizer runtime. On Debian, install libclang-rt-dev.")
