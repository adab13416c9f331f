"""A fault of the storage fails the run, and is never reported as a fact about the data."""

import os
import sys

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem

from tests.serving import Outage, serving
from tests.writing import write
from tfx_inspect import DamagedDataError, InspectError, inspect, load, verify
from tfx_inspect.cli import main


def hundred(start=0):
    return [{"id": number} for number in range(start, start + 100)]


@pytest.fixture
def server(tmp_path, monkeypatch):
    pytest.importorskip("aiohttp")
    for number, name in enumerate("abc"):
        write(tmp_path / "data" / f"{name}.tfrecord", hundred(100 * number))
    with serving(tmp_path, monkeypatch) as running:
        yield running


OUTAGES = [
    *((answer, reads_only) for answer in (403, 503, "reset") for reads_only in (False, True)),
    ("short", True),
]


@pytest.mark.parametrize(("answer", "reads_only"), OUTAGES)
def test_a_lasting_fault_fails_the_run_and_names_the_file(server, capsys, answer, reads_only):
    server.outage = Outage("b.tfrecord", answer, reads_only)
    pattern = f"{server.url}/data/*.tfrecord"
    for read in (verify, inspect, lambda path: list(load(path, on_error="skip"))):
        with pytest.raises(
            InspectError, match=f"Cannot read {server.url}/data/b.tfrecord"
        ) as caught:
            read(pattern)
        assert not isinstance(caught.value, DamagedDataError)
        assert not isinstance(answer, int) or str(answer) in str(caught.value)
    for command in ("verify", "check", "count"):
        assert main([command, pattern]) == 2
        assert capsys.readouterr().out == ""


@pytest.mark.parametrize(("answer", "reads_only"), OUTAGES[2:])
def test_a_passing_fault_is_retried_wherever_it_strikes(server, answer, reads_only):
    for after in range(2 if reads_only else 8):
        server.outage = Outage("b.tfrecord", answer, reads_only, times=2, after=after)
        data = load(f"{server.url}/data/*.tfrecord")
        assert [record["id"] for record in data] == list(range(300))
        assert server.outage.times <= 0


def test_a_file_that_the_server_inflates_is_read_whole(server, tmp_path):
    write(tmp_path / "d.encoded", hundred(), "gzip")
    result = verify(f"{server.url}/d.encoded")
    assert (result.records, result.faults) == (100, [])


def test_a_driver_gets_the_host_and_port(tmp_path, monkeypatch):
    seen = []

    class Cluster(MemoryFileSystem):
        """Takes its address as fsspec's HDFS driver does."""

        protocol, store, pseudo_dirs = "hdfs", {}, [""]
        _hdfs = fsspec.get_filesystem_class("arrow_hdfs")
        _get_kwargs_from_urls = staticmethod(_hdfs._get_kwargs_from_urls)
        _strip_protocol = staticmethod(_hdfs._strip_protocol)

        def __init__(self, **options):
            super().__init__()
            seen.append((options.get("host"), options.get("port")))

    monkeypatch.setitem(sys.modules["fsspec.registry"]._registry, "hdfs", Cluster)
    Cluster().pipe_file("/data/a.tfrecord", write(tmp_path / "a", hundred()).read_bytes())
    seen.clear()
    data = load("hdfs://namenode:8020/data/*")
    assert data[99].address.file == "hdfs://namenode:8020/data/a.tfrecord"
    assert set(seen) == {("namenode", 8020)}


def test_a_linked_folder_is_not_counted_twice(tmp_path):
    write(tmp_path / "runs/7/data.tfrecord", hundred())
    (tmp_path / "runs/latest").symlink_to("7")
    for source in (tmp_path / "runs", tmp_path / "runs/**/*.tfrecord", tmp_path / "runs/*/*"):
        assert {record.address.file for record in load(source)} == {
            str(tmp_path / "runs/7/data.tfrecord")
        }
        assert verify(source).records == 100


def test_a_change_of_folder_after_loading_does_no_harm(tmp_path, monkeypatch):
    write(tmp_path / "here/data.tfrecord", hundred())
    write(tmp_path / "there/data.tfrecord", hundred(500))
    monkeypatch.chdir(tmp_path / "here")
    data = load("data.tfrecord")
    monkeypatch.chdir(tmp_path / "there")
    assert (len(data), data[3]["id"], inspect(data).findings) == (100, 3, [])


def test_a_report_is_saved_where_the_path_says(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    report = inspect(write(tmp_path / "home/data", hundred()))
    report.save("~/r.html")
    report.save("memory://reports/r.json")
    assert (tmp_path / "home/r.html").exists()
    assert inspect("memory://reports/r.json").splits == {"all": 100}
    assert os.listdir(tmp_path) == ["home"]


@pytest.mark.parametrize("make", [os.mkfifo, lambda path: os.symlink("gone", path)])
def test_a_pipe_or_a_broken_link_among_the_files_is_named(tmp_path, make):
    write(tmp_path / "a.tfrecord", hundred())
    make(tmp_path / "b.tfrecord")
    for source in (tmp_path, tmp_path / "*.tfrecord"):
        assert [fault.file for fault in verify(source).faults] == [str(tmp_path / "b.tfrecord")]
        assert "b.tfrecord" in inspect(source).findings[0].message


@pytest.mark.parametrize("read", [list, lambda data: data.to_pandas(), inspect, verify])
def test_a_file_that_changes_after_loading_is_noticed(tmp_path, read):
    data = load(write(tmp_path / "data", hundred()))
    assert len(data) == 100
    write(tmp_path / "data", hundred() + hundred())
    with pytest.raises(InspectError, match="data has changed from .* Wait for its writer"):
        read(data)
