import email
import zipfile

import pytest

import tfx_inspect

pytestmark = pytest.mark.packaging

INFO = f"tfx_inspect-{tfx_inspect.__version__}.dist-info"


def read_metadata(wheel):
    return email.message_from_bytes(zipfile.Path(wheel, f"{INFO}/METADATA").read_bytes())


def test_one_wheel_serves_every_python(wheel):
    assert wheel.name.startswith(f"tfx_inspect-{tfx_inspect.__version__}-cp310-abi3-")


def test_wheel_holds_the_whole_package_and_nothing_else(wheel, repository, run):
    sources = run("git", "ls-files", "tfx_inspect", cwd=repository).stdout.splitlines()
    expected = {name for name in sources if not name.endswith((".c", ".h", ".md", ".d.ts"))}
    assert "tfx_inspect/py.typed" in expected
    assert {"html", "css", "js"} <= {name.rpartition(".")[2] for name in expected}

    with zipfile.ZipFile(wheel) as archive:
        shipped = {name for name in archive.namelist() if not name.startswith(INFO)}
    assert shipped == expected | {"tfx_inspect/records/_native.abi3.so"}


def test_metadata_is_complete(wheel):
    metadata = read_metadata(wheel)
    assert metadata["License-Expression"] == "Apache-2.0"
    assert "Apache License" in zipfile.Path(wheel, f"{INFO}/licenses/LICENSE").read_text()
    assert metadata["Requires-Python"] == ">=3.10"
    extras = ["array-record", "explore", "gcs", "s3", "tfx", "tokenizers"]
    assert sorted(metadata.get_all("Provides-Extra")) == extras
    assert "tfx-inspect" in metadata.get_payload()
