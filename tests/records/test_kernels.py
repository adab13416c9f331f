"""The C loops against their Python twins, and the library with no extension."""

import gzip
import json
import subprocess
import sys
from random import Random

import numpy as np
import pandas as pd
import pytest

from fuzz import kernels as fuzzed
from tests.writing import example, frame, masked_crc, write
from tfx_inspect.records import kernels

READ_EVERYTHING = """
import json, sys, warnings
if sys.argv[2] == "missing":
    sys.modules["tfx_inspect.records._native"] = sys.modules["isal"] = None
import tfx_inspect
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    data = tfx_inspect.load(sys.argv[1], on_error="skip")
    report = tfx_inspect.inspect(data)
    result = {
        "records": [record.to_json() for record in data],
        "verified": tfx_inspect.verify(data).to_dict(),
        "findings": [[finding.code, finding.message] for finding in report.findings],
        "features": json.loads(report.to_json())["features"],
    }
print(json.dumps([result, sum("C extension" in str(w.message) for w in caught)]))
"""


def test_each_loop_equals_its_twin_and_checks_its_indices():
    assert kernels.is_native()
    random = Random(0)
    for _ in range(1000):
        fuzzed.check(fuzzed.make(random))


@pytest.mark.parametrize("hardware", [False, True])
def test_both_crc_paths(hardware):
    data = Random(0).randbytes(5000)
    try:
        assert kernels.backend().choose_crc(hardware) == "portable" or hardware
        assert kernels.masked_crc(b"123456789") == 0xC78AB0E5
        for size in [*range(70), 5000]:
            assert kernels.masked_crc(data[:size]).to_bytes(4, "little") == masked_crc(data[:size])
    finally:
        kernels.backend().choose_crc(True)


@pytest.mark.parametrize("shift", [0, 32, 46])
def test_many_keys_are_grouped_whichever_bits_they_differ_in(shift):
    keys = np.random.default_rng(0).integers(0, 2**18, 400_000, np.uint64) << np.uint64(shift)
    codes, firsts = kernels.group_keys(keys)
    assert np.array_equal(keys[firsts][codes], keys)
    assert np.array_equal(firsts, np.sort(np.unique(keys, return_index=True)[1]))


@pytest.mark.parametrize("shift", [0, 32, 46])
def test_repeated_hashes_are_found_whichever_bits_they_differ_in(shift):
    keys = np.random.default_rng(0).integers(0, 2**18, 400_000, np.uint64) << np.uint64(shift)
    expected = np.sort(keys[pd.Series(keys).duplicated()])
    assert np.array_equal(kernels.repeated_hashes(*np.split(keys, [0, 7, 300_000])), expected)
    assert len(kernels.repeated_hashes()) == 0


def test_equal_runs_and_no_others_share_a_hash():
    runs = [b"a" * n + end for n in range(20) for end in (b"", b"\0", b"b")] * 2
    hashes = kernels.hash_runs(b"".join(runs), np.cumsum([0, *map(len, runs)])).tolist()
    assert hashes[:60] == hashes[60:] and len(set(hashes)) == 60


def test_without_the_extension_there_is_one_warning_and_the_same_result(tmp_path):
    rows = [
        {"x": n / 7, "label": n % 2, "text": f"some words about item {n % 50}", "odd": n or "a"}
        for n in range(300)
    ]
    write(tmp_path / "train/a.tfrecord", [*rows, b"junk", example({}, {"s": [1, 2]})], "zlib")
    frames = [frame(example(row)) for row in rows[:40]]
    frames[3] = b"\xff" * 12 + frames[3][12:]
    write(tmp_path / "eval/b.gz", []).write_bytes(gzip.compress(b"".join(frames))[:-20])
    (native, silent), (fallback, warnings) = (
        json.loads(subprocess.check_output([sys.executable, "-c", READ_EVERYTHING, tmp_path, how]))
        for how in ("built", "missing")
    )
    assert (silent, warnings) == (0, 1)
    assert len(native["verified"]["faults"]) == 3 and native["findings"]
    assert fallback == native
