"""Selections, masks and the two drivers."""

import gc
import math
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfx_inspect
from tests.writing import example, write
from tfx_inspect.checks.registry import check_named
from tfx_inspect.findings.checking import run_checks
from tfx_inspect.findings.measuring import scan_source
from tfx_inspect.options.declarations import Options
from tfx_inspect.passes import units
from tfx_inspect.passes.driver import Accumulator, Pass, run_pass
from tfx_inspect.passes.selection import Filter, Selection
from tfx_inspect.passes.stream import Stream
from tfx_inspect.records.chunks import Chunk, decode_chunk
from tfx_inspect.sources.resolve import resolve

VALUES = st.one_of(
    st.sampled_from([None, int, float, bytes]),
    st.lists(st.integers(-5, 5), min_size=1, max_size=3),
    st.lists(st.sampled_from([0.5, -2.0]), min_size=1, max_size=2),
    st.lists(st.binary(max_size=3), min_size=1, max_size=2),
)
NAMES = st.sampled_from("abc")
PAYLOADS = st.builds(
    example, st.dictionaries(NAMES, VALUES), st.dictionaries(NAMES, st.lists(VALUES, max_size=3))
)


def decoded(payloads):
    return decode_chunk(Chunk.of(payloads, 0, range(len(payloads))))[0]


def content(batch):
    columns = [
        (c.name, c.kind, c.sequence, c.rows.tolist(), c.offsets.tolist(), list(c.values))
        for c in batch.columns
    ]
    steps = {name: (s.rows.tolist(), s.counts.tolist()) for name, s in batch.steps.items()}
    return columns, steps, [(batch.payload(row), batch.example(row)) for row in range(len(batch))]


@given(st.lists(st.tuples(PAYLOADS, st.booleans()), min_size=1, max_size=8))
def test_a_subset_is_what_decoding_only_those_records_gives(marked):
    payloads, mask = zip(*marked, strict=True)
    subset = decoded(payloads).subset(np.array(mask))
    assert subset.ids.tolist() == np.flatnonzero(mask).tolist()
    assert content(subset) == content(decoded([p for p, kept in marked if kept]))


class Total(Accumulator):
    def __init__(self, split):
        self.names, self.sum = set(), 0

    def add(self, batch):
        self.names |= {column.name for column in batch.columns}
        self.sum += int(batch.columns_named("n")[0].values.sum())

    def merge(self, other):
        self.names |= other.names
        self.sum += other.sum


def records_of(selection):
    return [record for run in Stream(selection).runs() for record in run.records()]


def is_flagged(batch):
    return batch.columns_named("flag")[0].values == 1


def test_both_drivers_apply_the_filter_and_then_the_projection(tmp_path, monkeypatch):
    monkeypatch.setattr(units, "UNIT_FILES", 1)
    for shard in range(10):
        numbers = range(shard * 30, shard * 30 + 30)
        write(tmp_path / f"{shard}", [{"n": n, "flag": int(n % 70 == 3)} for n in numbers])
    selection = Selection(resolve(tmp_path), ("n",), (Filter(is_flagged),))
    total = run_pass(Pass("Adding", selection, Total))["all"].accumulator
    assert (total.names, total.sum) == ({"n"}, sum(range(3, 300, 70)))
    records = records_of(selection)
    assert [r.example.items_of("n")[0] for r in records] == list(range(3, 300, 70))
    assert [r.address.index for r in records] == [n % 30 for n in range(3, 300, 70)]


def test_the_sample_does_not_depend_on_where_a_large_file_is_cut(tmp_path, monkeypatch):
    write(tmp_path / "a-large", [{"n": n} for n in range(3000)])
    write(tmp_path / "b-small", [{"n": n} for n in range(3000, 3300)])
    monkeypatch.setattr(units, "LARGE_FILE_BYTES", 50_000)
    samples = []
    for part_bytes in (7_000, 20_000, 90_000):
        monkeypatch.setattr(units, "PART_BYTES", part_bytes)
        records = tfx_inspect.load(tmp_path).sample(60)
        assert all(record["n"] % 3000 == record.address.index for record in records)
        samples.append(([r["n"] for r in records], tfx_inspect.inspect(tmp_path).contents.rows))
    assert samples[0] == samples[1] == samples[2]
    assert samples[0][0][0] < 3000 <= samples[0][0][-1]


@pytest.mark.parametrize("compression", [None, "gzip"])
def test_a_seed_gives_the_sample_that_it_gave_in_the_first_release(tmp_path, compression):
    released = [354, 844, 857, 940, 960]
    for shard in range(2):
        write(tmp_path / f"{shard}", [{"n": 500 * shard + n} for n in range(500)], compression)
    assert [record["n"] for record in tfx_inspect.load(tmp_path).sample(5, seed=7)] == released


@pytest.mark.parametrize(("code", "odd"), [("non-finite", [1.0, math.inf]), ("mixed-kinds", "x")])
def test_a_row_mask_picks_every_record_behind_its_finding(tmp_path, code, odd):
    records = [{"x": odd if n % 40 == 9 else [n / 2, 1.0], "y": math.e} for n in range(400)]
    source = resolve(write(tmp_path / "data", records))
    scan = scan_source(source, Options())
    [case] = run_checks(scan, [check_named(code)]).groups[0].cases
    mask = pickle.loads(pickle.dumps(case.mask))
    blamed = [record.address.index for record in records_of(Selection(source).filtered(mask))]
    assert (blamed, case.count) == (list(range(9, 400, 40)), 10)


def test_only_the_command_changes_the_process(tmp_path):
    """glibc gives a large block a mapping of its own, until a larger one has been freed."""
    script = """if True:
        import ctypes, sys, tfx_inspect
        tfx_inspect.inspect(sys.argv[1])
        class Info(ctypes.Structure):
            _fields_ = [(f"field{n}", ctypes.c_size_t) for n in range(10)]
        mallinfo = getattr(ctypes.CDLL(None), "mallinfo2", None) or sys.exit(77)
        mallinfo.restype = Info
        before = mallinfo().field4
        block = bytes(24 << 20)
        print(mallinfo().field4 - before >= len(block))
    """
    path = write(tmp_path / "data", [{"n": 1}])
    ended = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    if ended.returncode == 77:
        pytest.skip("needs glibc 2.33")
    assert ended.stdout == "True\n", ended.stderr


def test_the_collector_is_left_as_it_was(tmp_path):
    before = gc.get_threshold()
    tfx_inspect.inspect(path := write(tmp_path / "data", [{"x": 1}]))
    with pytest.raises(tfx_inspect.InspectError):
        tfx_inspect.inspect(path, label="y")
    assert gc.get_threshold() == before
