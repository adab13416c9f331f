"""Damaged files: each fault with its address, and every untouched record recovered."""

import gzip
import struct
import zlib
from itertools import accumulate
from random import Random

import pytest

import tfx_inspect
from tests.writing import example, frame, masked_crc, write
from tfx_inspect.formats.base import PartLog
from tfx_inspect.formats.reader import read_batches
from tfx_inspect.passes import units
from tfx_inspect.passes.repair import repair
from tfx_inspect.sources.resolve import resolve

pytestmark = pytest.mark.filterwarnings("ignore::tfx_inspect.errors.InspectWarning")

PAYLOADS = [example({"n": n, "text": f"record {n:03}"}) for n in range(128)]  # One size.
FRAMES = [frame(payload) for payload in PAYLOADS]
SIZE = len(FRAMES[0])


def flipped(data, at, bit=0):
    return data[:at] + bytes([data[at] ^ 1 << bit]) + data[at + 1 :]


def faults_in(source, **options):
    return [(f.kind, f.index, f.offset) for f in tfx_inspect.verify(source, **options).faults]


def payloads_in(source):
    return [record.serialized for record in tfx_inspect.load(source, on_error="skip")]


@pytest.fixture
def file_of(tmp_path):
    def saved(*pieces):
        path = tmp_path / "data.tfrecord"
        path.write_bytes(b"".join(pieces))
        return path

    return saved


def damaged_file(seed):
    """A plain file's bytes, its faults, and the index, offset and payload of what is untouched."""
    random = Random(seed)
    data, faults, intact = b"", [], []
    spare = 0  # Damage that takes a search to get past is only exact between intact records.
    count = random.randint(12, 40)
    for index in range(count):
        payload = example({"n": index, "blob": random.randbytes(random.choice((0, 9, 80, 700)))})
        record, kind = frame(payload), None
        way = random.randrange(12) if not spare and index < count - 1 else None
        may_search = intact and intact[-1][0] == index - 1
        spare = 0
        if way in (0, 1):
            kind, at = "bad-crc", random.randrange(12, len(record))
            record = flipped(record, at, random.randrange(8))
        elif way in (2, 3):
            kind, record = "bad-length", flipped(record, random.randrange(12), random.randrange(8))
        elif way == 4 and index > 3:
            kind, record = "bad-payload", frame(b"not an Example")
        elif way == 5 and may_search:
            kind, record, spare = "bad-length", random.randbytes(14) + record[14:], 1
        elif way == 6 and may_search:
            kind, spare = "truncated-record", 1
            record = record[: random.randrange(12, len(record) - 4)]
        elif way == 7 and may_search:
            faults.append(("bad-length", index, len(data)))
            data += random.randbytes(random.randint(1, 15))
        if kind:
            faults.append((kind, index, len(data)))
        else:
            intact.append((index, len(data), payload))
        data += record
    last = FRAMES[0]
    kind, ending = random.choice(
        [
            (None, b""),
            ("bad-crc", flipped(last, 20)),
            ("bad-length", random.randbytes(12) + last[12:]),
            ("truncated-record", last[: random.randrange(12, len(last))]),
            ("truncated-header", last[: random.randrange(1, 12)]),
            ("trailing-bytes", random.randbytes(random.randint(8, 300))),
            ("trailing-bytes", bytes(random.randint(1, 300))),
        ]
    )
    return data + ending, faults + [(kind, count, len(data))] * bool(kind), intact


@pytest.mark.parametrize("seed", [*range(60), 1065])
def test_every_fault_is_found_and_every_untouched_record_is_kept(file_of, monkeypatch, seed):
    data, faults, intact = damaged_file(seed)
    path = file_of(data)
    assert faults_in(path) == faults
    records = tfx_inspect.load(path, on_error="skip")
    assert [(r.address.index, r.address.offset, r.serialized) for r in records] == intact

    (part,) = units.parts_of(resolve(path).splits["all"])
    for chunk_bytes in (1, 13, 257):
        log = PartLog.of(part)
        ids = [i for batch in read_batches([log], chunk_bytes=chunk_bytes) for i in batch.ids]
        assert ids == [index for index, _, _ in intact]
        assert [(f.kind, f.index, f.offset) for f in log.faults] == faults

    monkeypatch.setattr(units, "PART_BYTES", 1000)
    monkeypatch.setattr(units, "LARGE_FILE_BYTES", 2 * 1000)
    assert faults_in(path) == faults
    assert faults_in(file_of(gzip.compress(data))) == faults


@pytest.mark.parametrize("seed", range(40))
def test_blocks_that_are_overwritten_lost_or_inserted_cost_only_what_they_touch(file_of, seed):
    random, data, touched = Random(seed), b"".join(FRAMES), set()
    for start in (random.randrange(4000, 6000), random.randrange(1000, 3000), seed % 2 * 200):
        size = random.choice((1, 30, SIZE + 1, 600))
        block = random.choice((bytes(size), b"\xff" * size, b"x" * size, random.randbytes(size)))
        block, end = random.choice([(block, start + size), (b"", start + size), (block, start)])
        data = data[:start] + block + data[end:]
        touched.update(range(start // SIZE, (end - 1) // SIZE + 1))
    kept = payloads_in(file_of(data))
    assert kept == [p for n, p in enumerate(PAYLOADS) if n not in touched or p in kept]


def test_a_start_that_was_overwritten_with_text_does_not_make_a_text_file(file_of):
    path = file_of(b"x" * SIZE * 100, *FRAMES[100:])
    assert (faults_in(path), payloads_in(path)) == ([("bad-length", 0, 0)], PAYLOADS[100:])


def test_tensorflow_reads_what_repair_writes(tmp_path):
    tf = pytest.importorskip("tensorflow")
    expected = {}
    (source := tmp_path / "in").mkdir()
    for seed in range(12):
        data, _, intact = damaged_file(seed)
        name, compress = [("", bytes), ("GZIP", gzip.compress), ("ZLIB", zlib.compress)][seed % 3]
        (source / f"{seed}.tfrecord").write_bytes(compress(data))
        expected[f"{seed}.tfrecord"] = name, [payload for _, _, payload in intact]
    _, written = repair(resolve(source), tmp_path / "out")
    assert {path.name for path in written} == set(expected)
    for path in written:
        compression, payloads = expected[path.name]
        assert list(tf.data.TFRecordDataset(str(path), compression).as_numpy_iterator()) == payloads


def test_repair_keeps_the_layout_says_what_was_lost_and_leaves_its_input(tmp_path):
    data, faults, intact = damaged_file(0)
    path = write(tmp_path / "in/Split-train/data.tfrecord", [])
    path.write_bytes(data)
    lost, written = repair(resolve(tmp_path / "in"), tmp_path / "out")
    assert written == [tmp_path / "out/Split-train/data.tfrecord"]
    assert written[0].read_bytes() == b"".join(frame(payload) for _, _, payload in intact)
    assert (lost.records, len(lost.faults)) == (len(intact), len(faults))
    assert repair(resolve(path), tmp_path / "one")[1] == [tmp_path / "one/data.tfrecord"]
    for target, problem in (("out", "already exists"), ("in", "would replace the input")):
        with pytest.raises(tfx_inspect.InspectError, match=problem):
            repair(resolve(path), tmp_path / target)
    assert path.read_bytes() == data


def test_iteration_gives_what_comes_before_the_damage_and_then_its_address(file_of):
    path = file_of(*FRAMES[:2], flipped(FRAMES[2], 20), FRAMES[3])
    seen = []
    with pytest.raises(tfx_inspect.DamagedDataError) as raised:
        seen.extend(record["n"] for record in tfx_inspect.load(path))
    error = raised.value
    assert (seen, error.file, error.index, error.offset) == ([0, 1], str(path), 2, 2 * SIZE)
    with pytest.warns(tfx_inspect.InspectWarning, match="record 2 at byte"):
        assert payloads_in(path) == [*PAYLOADS[:2], PAYLOADS[3]]


def test_a_cut_record_does_not_hide_records_that_exactly_fill_its_claim(file_of):
    cut = frame(example({"blob": bytes(500)}))[: -2 * SIZE]
    path = file_of(cut, *FRAMES[:3])
    assert faults_in(path) == [("truncated-record", 0, 0)]
    assert payloads_in(path) == PAYLOADS[:3]
    path = file_of(cut[:-20], FRAMES[0], FRAMES[1][:20], *FRAMES[2:4])
    assert payloads_in(path) == [PAYLOADS[0], *PAYLOADS[2:4]]


@pytest.mark.parametrize("at", [0, 9, 14, -1])
def test_records_inside_a_damaged_payload_are_not_taken_for_its_neighbours(file_of, at):
    outer = frame(example({"file": b"".join(FRAMES[5:9])}))
    path = file_of(FRAMES[0], flipped(outer, at % len(outer)), FRAMES[1])
    assert payloads_in(path) == PAYLOADS[:2]
    assert len(faults_in(path)) == 1


@pytest.mark.parametrize("size", [376, 40056, 35615, 559903])
def test_a_damaged_first_header_that_spells_a_magic_number_is_still_plain(file_of, size):
    for at in range(3, 12):
        path = file_of(flipped(frame(b"x" * size), at), frame(b"next"))
        assert (faults_in(path), payloads_in(path)) == ([("bad-length", 0, 0)], [b"next"])


@pytest.mark.parametrize("claim", [2**30 + 1, 2**40, 2**64 - 1])
def test_an_oversized_claim_is_passed_over(file_of, claim):
    length = struct.pack("<Q", claim)
    path = file_of(FRAMES[0], length, masked_crc(length), FRAMES[1])
    assert faults_in(path) == [("oversized-record", 1, SIZE)]
    assert payloads_in(path) == PAYLOADS[:2]


def test_the_record_limit_is_adjustable(file_of):
    path, size = file_of(FRAMES[0]), len(PAYLOADS[0])
    assert faults_in(path, max_record_bytes=size - 1) == [("oversized-record", 0, 0)]
    assert faults_in(path, max_record_bytes=size) == []


@pytest.mark.parametrize(("compress", "bits"), [(gzip.compress, 31), (zlib.compress, 15)])
def test_a_cut_stream_gives_all_that_still_inflates(file_of, compress, bits):
    whole = compress(b"".join(FRAMES[:100]))
    for size in [*range(2, len(whole), 37), *range(len(whole) - 9, len(whole))]:
        count = len(zlib.decompressobj(bits).decompress(whole[:size])) // SIZE
        result = tfx_inspect.verify(file_of(whole[:size]))
        (fault,) = result.faults
        assert (fault.kind, fault.index, fault.offset) == ("truncated-stream", count, count * SIZE)
        assert result.records == count and "never closed" in fault.message


def test_any_changed_byte_of_a_gzip_member_is_noticed_and_spares_the_next(file_of):
    first, second, third = (gzip.compress(b"".join(FRAMES[n : n + 20])) for n in (0, 20, 40))
    assert faults_in(file_of(first, flipped(second, 3, bit=7))) == [
        ("bad-compression", 20, 20 * SIZE)
    ]
    for at in [0, 1, 2, *range(10, len(second), 7)]:
        path = file_of(first, flipped(second, at), third)
        kept = payloads_in(path)
        assert faults_in(path)
        assert kept[:20] == PAYLOADS[:20] and kept[-20:] == PAYLOADS[40:60]
        assert set(kept) <= set(PAYLOADS)


@pytest.mark.parametrize("level", [0, 9])
def test_a_cut_gzip_file_that_was_appended_to(file_of, level):
    first, second = (gzip.compress(b"".join(FRAMES[n : n + 50]), level) for n in (0, 50))
    kept = payloads_in(file_of(first[: len(first) // 2], second))
    assert kept[:10] == PAYLOADS[:10] and kept[-50:] == PAYLOADS[50:100]


@pytest.mark.parametrize("compress", [gzip.compress, zlib.compress])
def test_even_one_byte_after_a_compressed_stream_is_noticed(file_of, compress):
    # An inflater reads up to 8 bytes ahead, and must give them back.
    for count in range(1, 10):
        path = file_of(compress(FRAMES[0]), b"j" * count)
        assert faults_in(path) == [("trailing-bytes", 1, SIZE)]
    assert faults_in(file_of(compress(b""), b"j")) == [("trailing-bytes", 0, 0)]


def test_what_follows_a_compressed_stream(file_of):
    assert faults_in(file_of(gzip.compress(FRAMES[0]), b"junk")) == [("trailing-bytes", 1, SIZE)]
    cut = file_of(gzip.compress(FRAMES[0] + FRAMES[1][:20]), b"junk")
    assert [kind for kind, _, _ in faults_in(cut)] == ["truncated-record", "trailing-bytes"]
    joined = file_of(zlib.compress(FRAMES[0]), zlib.compress(FRAMES[1]))
    assert faults_in(joined) == [("bad-compression", 1, SIZE)]
    assert payloads_in(joined) == PAYLOADS[:2]


def test_a_file_that_cannot_be_opened_does_not_stop_the_others(tmp_path):
    (tmp_path / "a.tfrecord").symlink_to(tmp_path / "gone")
    write(tmp_path / "b.tfrecord", PAYLOADS)
    assert faults_in(tmp_path) == [("unreadable-file", None, None)]
    assert payloads_in(tmp_path) == PAYLOADS


@pytest.mark.parametrize("cut", [4090, 4096, 9000, 12_270, 20_000, 31_000])
def test_a_download_that_started_over_gives_no_record_that_the_file_lacks(file_of, cut):
    rng = Random(0)
    payloads = [example({"n": n, "x": [rng.randrange(17) for _ in range(64)]}) for n in range(1500)]
    whole = gzip.compress(b"".join(map(frame, payloads)))
    before = len(zlib.decompressobj(31).decompress(whole[:cut]))
    kept = [
        p
        for p, end in zip(payloads, accumulate(len(frame(p)) for p in payloads), strict=True)
        if end <= before
    ]
    path = file_of(whole[:cut] + whole)
    assert [r.serialized for r in tfx_inspect.load(path, on_error="skip")] == kept + payloads
    assert [kind for kind, _, _ in faults_in(path)] == ["truncated-stream"]
