"""s3:// and gs:// through their real drivers, against emulators on this machine."""

import http.server
import json
import socket
import threading
import urllib.request
from urllib.parse import quote

import fsspec
import pytest

from tests.writing import write
from tfx_inspect import DamagedDataError, InspectError, inspect, load, verify
from tfx_inspect.cleaning.clean import clean_into
from tfx_inspect.options.declarations import Options
from tfx_inspect.passes.driver import run_on_threads
from tfx_inspect.passes.selection import Selection
from tfx_inspect.sources.resolve import resolve

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

TRAIN = "examples/Split-train"
IDS = {
    f"{TRAIN}/data-00000-of-00002.gz": range(300),
    f"{TRAIN}/data-00001-of-00002.gz": range(300, 500),
    "examples/Split-eval/data-00000-of-00001.gz": range(500, 600),
    "gap/part-00000-of-00002": range(3),
    "odd [1] é+/Split-train/a b#1?.tfrecord": range(4),
    "cut/data.tfrecord": range(10),
}


def start_s3(patch):
    pytest.importorskip("s3fs")
    server = pytest.importorskip("moto.server").ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    for name, value in {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
    }.items():
        patch.setenv(name, value)
    server.start()
    url = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    patch.setitem(fsspec.config.conf, "s3", {"endpoint_url": url})
    client = pytest.importorskip("boto3").client("s3", endpoint_url=url)
    client.create_bucket(Bucket="bucket")
    return server, lambda name, data: client.put_object(Bucket="bucket", Key=name, Body=data)


def start_gs(patch):
    patch.setenv("NO_GCE_CHECK", "true")  # Without it, gcsfs may ask a metadata server.
    pytest.importorskip("gcsfs")
    emulator = pytest.importorskip("gcp_storage_emulator.server")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    patch.setenv("STORAGE_EMULATOR_HOST", url)
    for scheme in ("gs", "gcs"):
        patch.setitem(fsspec.config.conf, scheme, {"token": "anon", "endpoint_url": url})
    server = emulator.create_server("127.0.0.1", port, in_memory=True, default_bucket="bucket")
    server.start()

    def put(name, data):
        if data:
            address = f"{url}/upload/storage/v1/b/bucket/o?uploadType=media&name={quote(name)}"
            headers = {"Content-Type": "application/octet-stream"}
        else:  # The emulator takes an empty object only in this form.
            address = f"{url}/upload/storage/v1/b/bucket/o?uploadType=multipart"
            headers = {"Content-Type": 'multipart/related; boundary="cut"'}
            part = "--cut\r\nContent-Type: application/json\r\n\r\n{}\r\n"
            data = (part.format(json.dumps({"name": name})) + part.format("") + "--cut--").encode()
        urllib.request.urlopen(urllib.request.Request(address, data, headers)).close()

    return server, put


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bucket")
    for name, ids in IDS.items():
        records = [{"id": number, "text": f"row {number}"} for number in ids]
        write(folder / name, records, "gzip" if name.endswith(".gz") else None)
    cut = folder / "cut/data.tfrecord"
    cut.write_bytes(cut.read_bytes()[:-5])
    (folder / TRAIN / "_SUCCESS").write_text("done")
    return folder


@pytest.fixture(scope="module", params=["s3", "gs"])
def store(request, local):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "127.0.0.1")
        server, put = {"s3": start_s3, "gs": start_gs}[request.param](patch)
        try:
            for file in filter(lambda path: path.is_file(), local.rglob("*")):
                put(file.relative_to(local).as_posix(), file.read_bytes())
            yield f"{request.param}://bucket", put
        finally:
            server.stop()


@pytest.fixture
def bucket(store):
    return store[0]


def ids(data):
    return [record["id"] for record in data]


def test_a_folder_with_splits(bucket):
    for folder in (f"{bucket}/examples", f"{bucket}/examples/"):
        data = load(folder)
        assert data.splits == ["train", "eval"]
        assert ids(data) == list(range(600))
    assert data["eval"][7].address.file == f"{bucket}/examples/Split-eval/data-00000-of-00001.gz"
    assert verify(folder).ok


def test_globs_and_shard_counts(bucket):
    assert ids(load(f"{bucket}/{TRAIN}/*")) == list(range(500))
    assert ids(load(f"{bucket}/{TRAIN}/data@2.gz")) == list(range(500))
    assert load(f"{bucket}/examples/*/*.gz").splits == ["train", "eval"]
    assert len(load(f"{bucket}/examples/**/*.gz")) == 600
    for odd in ("odd [1] é+", "odd [1] é+/Split-train/*"):
        assert ids(load(f"{bucket}/{odd}")) == [0, 1, 2, 3]


def test_the_report_is_that_of_the_local_files(bucket, local):
    remote, here = (inspect(f"{root}/examples").to_json() for root in (bucket, local))
    assert json.loads(remote.replace(bucket, str(local))) == json.loads(here)


def test_cleaning_into_a_bucket(bucket):
    """As ExampleCleaner's executor does it."""
    selection, options = Selection(resolve(f"{bucket}/examples")), Options(where="id % 4 > 0")
    clean_into(selection, options, f"{bucket}/kept", f"{bucket}/rejected", run_on_threads)
    assert sorted(ids(load(f"{bucket}/kept"))) == [n for n in range(600) if n % 4]
    assert sorted(ids(load(f"{bucket}/rejected"))) == list(range(0, 600, 4))


def test_folder_markers(store, local):
    bucket, put = store
    for marker in ("marked/", "marked/Split-train/"):
        put(marker, b"")
    put("marked/Split-train/a", (local / "gap/part-00000-of-00002").read_bytes())
    for path in ("marked", "marked/Split-train", "marked/**"):
        result = verify(f"{bucket}/{path}")
        assert (result.records, result.ok) == (3, True)


def test_damage_is_found(bucket):
    [gap] = verify(f"{bucket}/gap/part@2").faults
    assert (gap.kind, gap.file) == ("missing-shard", f"{bucket}/gap/part-00001-of-00002")
    [cut] = verify(f"{bucket}/cut").faults
    assert (cut.file, cut.index) == (f"{bucket}/cut/data.tfrecord", 9)
    with pytest.raises(DamagedDataError):
        list(load(f"{bucket}/cut"))


def test_a_file_that_arrives_later_is_seen(store, local):
    bucket, put = store
    for count in (1, 2):
        put(f"growing/{count}", (local / "gap/part-00000-of-00002").read_bytes())
        assert len(load(f"{bucket}/growing")) == 3 * count


@pytest.mark.parametrize(("read", "path"), [(load, "/x"), (verify, "/x/*.gz"), (inspect, "/x@2")])
def test_what_is_missing_is_named(bucket, read, path):
    with pytest.raises(InspectError, match="no file|No file") as caught:
        read(bucket + path)
    assert bucket + path in str(caught.value)
    with pytest.raises(InspectError, match=f"no bucket {bucket}-gone"):
        read(f"{bucket}-gone{path}")


class Refusing(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(403)

    do_HEAD = do_GET


def test_a_refusal_is_not_called_a_missing_file(bucket, monkeypatch):
    with http.server.HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for scheme in {"s3", "gs", "gcs"} & set(fsspec.config.conf):
            url = f"http://127.0.0.1:{server.server_port}"
            monkeypatch.setitem(fsspec.config.conf[scheme], "endpoint_url", url)
        try:
            for path in ("examples", "examples/*/*.gz"):
                with pytest.raises(InspectError, match="Cannot read .*Forbidden"):
                    load(f"{bucket}/{path}")
        finally:
            server.shutdown()
