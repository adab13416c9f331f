import pytest

from tests.writing import example, frame, write


def test_verify_names_every_fault(cli, trips, damaged):
    path, offsets = damaged
    result = cli("verify", path, "--json")
    assert (result.status, result.json["records"]) == (1, 98)
    assert [list(fault.values())[:4] for fault in result.json["faults"]] == [
        [path, 7, offsets[0], "bad-crc"],
        [path, 99, offsets[1], "truncated-record"],
    ]
    assert f"record 7 at byte {offsets[0]}" in cli("verify", path).out
    intact = cli("verify", trips, "--json")
    assert (intact.status, intact.json) == (0, {"records": 400, "faults": []})


@pytest.mark.parametrize(
    "command", ["count", "sample", "stats", "summary", "spec", "head -n 20", "export -o out.csv"]
)
def test_commands_go_on_past_damage_and_say_so(cli, damaged, command):
    result = cli(*command.split(), damaged[0])
    assert result.status == 1
    assert result.out
    assert "The data is damaged" in result.err
    assert (result.out + result.err).count("record 7 at") == 1


def test_only_readable_records_are_counted_shown_and_written(cli, damaged, tmp_path):
    path, _ = damaged
    assert cli("count", path, "--json").json == {"all": 98}
    assert [r["id"] for r in cli("head", path, "-n", 8, "--json").lines] == [*range(7), 8]
    assert cli("head", path, "-n", 7).status == 0
    cli("export", path, "-o", "out.jsonl")
    assert len((tmp_path / "out.jsonl").read_text().splitlines()) == 98


def test_a_missing_shard_is_damage_except_to_head(cli, tmp_path):
    write(tmp_path / "set/data-00000-of-00002", [{"x": 1}])
    statuses = {"head": 0, "count": 1, "verify": 1, "check": 1, "export -o out.csv": 1}
    for command, status in statuses.items():
        result = cli(*command.split(), "set")
        assert result.status == status
        assert "data-00001-of-00002" in result.out + result.err


def test_a_stray_file_is_named_but_is_not_damage(cli, tmp_path):
    write(tmp_path / "set/a.tfrecord", [{"x": 1}])
    (tmp_path / "set/notes.txt").write_text("Made on Monday.")
    result = cli("count", "set", "--json")
    assert (result.status, result.json) == (0, {"all": 1})
    assert result.err.startswith("warning: set/notes.txt")
    assert result.err.count("\n") == 1


def test_max_record_bytes(cli, tmp_path):
    write(tmp_path / "a", [{"x": 1}, {"x": "y" * 5000}, {"x": 3}])
    [fault] = cli("verify", "a", "--max-record-bytes", 1000, "--json").json["faults"]
    assert (fault["kind"], fault["index"]) == ("oversized-record", 1)
    assert cli("count", "a", "--max-record-bytes", 1000, "--json").json == {"all": 2}
    assert cli("check", "a", "--max-record-bytes", 1000, "--ignore", "mixed-kinds").status == 1


def test_repair_keeps_every_intact_record_and_its_input(cli, tmp_path):
    frames = [frame(example({"id": number})) for number in range(10)]
    broken = b"".join([*frames[:4], b"\xff" + frames[4][1:], *frames[5:]])
    (tmp_path / "a.tfrecord").write_bytes(broken)

    result = cli("repair", "a.tfrecord", "-o", "fixed")

    assert result.status == 1
    assert "Saved 9 records" in result.out
    assert "record 4 at byte" in result.out
    assert (tmp_path / "fixed/a.tfrecord").read_bytes() == b"".join(frames[:4] + frames[5:])
    assert cli("repair", "fixed", "-o", "again").status == 0
    for taken in ("fixed", ".", "a.tfrecord"):
        assert cli("repair", "a.tfrecord", "-o", taken).status == 2
    assert (tmp_path / "a.tfrecord").read_bytes() == broken


def test_a_folder_with_no_records_says_what_it_holds(cli, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/a.jpg").write_bytes(b"\xff\xd8\xff" + bytes(range(50)))
    statuses = {"verify": 1, "check": 1, "report -o r.html": 0}
    statuses |= dict.fromkeys(["head", "sample", "count", "stats", "summary", "spec"], 2)
    statuses |= dict.fromkeys(["export -o x.jsonl", "repair -o x", "diff data"], 2)
    for command, status in statuses.items():
        result = cli(*command.split(), "data")
        assert result.status == status
        assert "It is a JPEG image" in " ".join((result.out + result.err).split())


def test_repair_owns_up_to_unknown_losses(cli, tmp_path):
    path = write(tmp_path / "data" / "a-00000-of-00001.gz", [{"n": n} for n in range(500)], "gzip")
    assert cli("count", "data/a@1", "--json").json == {"all": 500}
    path.write_bytes(path.read_bytes()[:-500])
    assert "cannot be counted" in cli("repair", "data", "-o", "fixed").out
