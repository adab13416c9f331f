"""A writer that is killed leaves its draft behind, and no stock reader may meet it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import tfx_inspect
from tests.checks.blaming import table
from tests.component import running
from tests.component.running import clean, examples, examples_at, execute, files_in
from tests.writing import write
from tfx_inspect.cleaning import copying

KILLED = """if True:
    import os, signal, sys
    from tfx_inspect.storage.output import new_file
    with new_file(sys.argv[1]) as stream:
        stream.write(b"half a record")
        stream.flush()
        os.kill(os.getpid(), signal.SIGKILL)
"""


def kill_a_writer_of(path):
    assert subprocess.run([sys.executable, "-c", KILLED, path]).returncode == -9


@pytest.fixture
def source(tmp_path):
    return examples(tmp_path / "in", {"train": table(100) + table(3)})


def test_a_worker_that_is_tried_again_leaves_nothing_in_the_outputs(source, tmp_path, monkeypatch):
    clean(source, tmp_path / "calm", drop="duplicates")
    new_file, killed = copying.new_file, []

    def second_try(path):
        kill_a_writer_of(path)
        killed.append(os.listdir(os.path.dirname(path)))
        return new_file(path)

    monkeypatch.setattr(copying, "new_file", second_try)
    kept, _ = clean(source, tmp_path / "out", drop="duplicates")
    assert killed == [[], []]
    assert files_in(tmp_path / "out") == files_in(tmp_path / "calm")
    assert len(running.payloads(f"{kept.uri}/Split-train")) == 100


def run_cleaner(source, root):
    component = tfx_inspect.ExampleCleaner(running.channel(), drop="duplicates")
    outputs = {
        key: [running.artifact(out.type, root / key)] for key, out in component.outputs.items()
    }
    executor = component.executor_spec.executor_class
    executor(executor.Context()).Do(
        {"input_examples": [source]}, outputs, component.exec_properties
    )


@pytest.mark.parametrize("run", [run_cleaner, execute])
def test_a_step_that_is_tried_again_in_the_same_folders(source, tmp_path, run):
    run(source, root := tmp_path / "out")
    before = files_in(root)
    for name in before:
        kill_a_writer_of(root / name)
    for split in root.glob("*/Split-*"):
        assert all(str(each.relative_to(root)) in before for each in split.iterdir())
    run(source, root)
    assert files_in(root).keys() == before.keys()


@pytest.mark.parametrize("run", [run_cleaner, execute])
def test_outputs_may_not_lie_where_an_imported_folder_would_take_them_in(source, tmp_path, run):
    run(source, Path(source.uri, "pipeline"))  # The splits are declared, so it is no input.
    write(tmp_path / "loose/data.gz", table(50), "gzip")
    with pytest.raises(tfx_inspect.InspectError, match="would become input"):
        run(examples_at(tmp_path / "loose", []), tmp_path / "loose/pipeline")
