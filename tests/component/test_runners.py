"""Every runner gives the same bytes, and its workers need no TensorFlow."""

import functools
import os
import socket

import numpy as np
import pytest

import tfx_inspect
from tests.component.running import (
    LOCAL,
    OWN_CHECK,
    clean,
    examples,
    examples_at,
    execute,
    files_in,
)
from tests.writing import example, frame, write
from tfx_inspect.passes import units

# Each process that starts notes which of these modules it imports.
SITE = """
import os, sys

class Witness:
    def find_spec(self, name, path=None, target=None):
        if name in ("tfx.version", "tensorflow", "tfx_inspect.component.job"):
            with open(os.path.join(os.path.dirname(__file__), "imports"), "a") as log:
                print(os.getpid(), name, file=log)

sys.meta_path.insert(0, Witness())
"""


@pytest.fixture(autouse=True)
def small_units(monkeypatch):
    monkeypatch.setattr(units, "UNIT_FILES", 1)
    monkeypatch.setattr(units, "UNIT_BYTES", 1)
    monkeypatch.setattr(units, "PART_BYTES", 40_000)
    monkeypatch.setattr(units, "LARGE_FILE_BYTES", 2 * 40_000)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """Two rounds of merging for `train`, a file in parts for `eval`, and an empty split."""
    root = tmp_path_factory.mktemp("examples")
    random = np.random.default_rng(0)

    def records(count):
        for _ in range(count):
            yield {"x": float(random.normal()), "word": f"w{random.zipf(1.5)}", "label": 1}

    for shard in range(11):
        write(root / f"Split-train/{shard:02}.gz", records(100 * shard), "gzip")
    write(root / "Split-train/odd", [{"x": float("nan")}, {"x": "text"}, {"x": 1e6}])
    write(root / "Split-eval/large", records(3000))
    write(root / "Split-none/empty", [])
    return examples_at(root, ["train", "eval", "none"])


def assert_same_as_by_default(source, root, beam, **options):
    execute(source, root / "default", **options)
    outputs = execute(source, root / "beam", beam, **options)
    assert outputs.report.to_json() == tfx_inspect.inspect(source, **options).to_json()
    assert files_in(root / "beam") == files_in(root / "default")
    return outputs.report


@pytest.fixture
def worker_imports(tmp_path, monkeypatch):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text(SITE)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)
    return lambda: {tuple(line.split()) for line in (tmp_path / "site/imports").open()}


def assert_two_workers_without_tensorflow(imports, jobs=1):
    assert {name for _, name in imports} == {"tfx_inspect.component.job"}
    assert len(imports) == 2 * jobs


@pytest.mark.slow
def test_multi_processing(source, tmp_path, worker_imports):
    beam = [*LOCAL, "--direct_running_mode=multi_processing", "--direct_num_workers=2"]
    (checks := tmp_path / "checks.py").write_text(
        OWN_CHECK.replace("fare", "label").replace("LIMIT", "0")
    )
    report = assert_same_as_by_default(source, tmp_path, beam, checks=checks)
    assert report.splits == {"train": 5503, "eval": 3000, "none": 0}
    assert {"mixed-kinds", "empty-split", "outlier", "too-dear"} <= {
        finding.code for finding in report.findings
    }
    assert_two_workers_without_tensorflow(worker_imports(), jobs=2)  # One counts the outliers.


@pytest.mark.slow
def test_dask(source, tmp_path, worker_imports):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        beam = [
            "--runner=apache_beam.runners.dask.dask_runner.DaskRunner",
            f"--dask_client_address={cluster.scheduler_address}",
        ]
        asked = {"where": "word != 'w1'", "by": "word", "stratify": "label", "identity": "x"}
        assert_same_as_by_default(source, tmp_path, beam, **asked)
    assert_two_workers_without_tensorflow(worker_imports())


def test_no_named_runner_means_no_download_and_no_packaging(source, tmp_path, monkeypatch):
    attempts = []

    def refuse(*arguments, **_):
        attempts.append(arguments)
        raise OSError("refused by the test")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr("tfx.utils.dependency_utils.build_ephemeral_package", refuse)
    assert_same_as_by_default(source, tmp_path, ["--direct_num_workers=1"])
    assert not attempts


def test_a_check_of_the_users_stops_the_gate_and_is_cleaned(tmp_path):
    data = examples(tmp_path / "data", {"train": [{"fare": n / 2} for n in range(40)]})
    (checks := tmp_path / "checks.py").write_text(OWN_CHECK.replace("LIMIT", "18"))
    with pytest.raises(tfx_inspect.InspectError, match=r"warning \[too-dear\] too-dear: 3 records"):
        execute(data, tmp_path / "gate", checks=checks, fail_on="warning")
    _, rejected = clean(data, tmp_path / "out", checks=checks, drop="too-dear")
    assert [record["fare"] for record in tfx_inspect.load(rejected)] == [18.5, 19, 19.5]
    checks.write_text(OWN_CHECK)
    with pytest.raises(
        tfx_inspect.InspectError, match="too-dear failed at line 6 on .*Split-train.*NameError"
    ):
        execute(data, tmp_path / "error", checks=checks)
    with pytest.raises(tfx_inspect.InspectError, match="takes its checks from a file"):
        execute(data, tmp_path / "error", checks=tfx_inspect.check(len))


def test_a_file_that_is_cut_inside_a_record_is_read_again(tmp_path):
    nested = frame(example({"inner": 1})) * 1000
    write(tmp_path / "in/Split-train/data", [{"n": n, "file": nested} for n in range(7)])
    report = assert_same_as_by_default(examples_at(tmp_path / "in", ["train"]), tmp_path, LOCAL)
    assert (report.splits, report.contents.faults) == ({"train": 7}, [])


def test_with_no_arguments_it_is_a_beam_job_that_shuffles_only_small_summaries(
    source, tmp_path, monkeypatch, caplog
):
    from apache_beam.runners.portability.fn_api_runner import fn_runner

    from tfx_inspect.component import job, worker

    pipelines, shuffled = [], []
    run, passed_on = fn_runner.FnApiRunner.run_pipeline, job.passed_on
    monkeypatch.setattr(
        fn_runner.FnApiRunner, "run_pipeline", lambda *a: pipelines.append(a[1]) or run(*a)
    )
    monkeypatch.setattr(worker, "MAX_SHUFFLED_BYTES", 20_000)
    monkeypatch.setattr(job, "passed_on", lambda *a: shuffled.append(c := passed_on(*a)) or c)

    report = execute(source, tmp_path).report

    assert len(pipelines) == 2  # The second counts the outliers.
    assert report.to_json() == tfx_inspect.inspect(source).to_json()
    assert {type(child) for child in shuffled} == {bytes, str}
    assert max(map(len, shuffled)) <= 20_000
    assert sorted(os.listdir(tmp_path)) == ["report", "sample", "statistics"]
    assert "direct_num_workers" not in caplog.text


def test_scratch_files_never_lie_in_an_artifact(source, tmp_path, monkeypatch):
    from tfx_inspect.component import job, worker

    at_the_end, read_results = {}, job.read_results
    monkeypatch.setattr(worker, "MAX_SHUFFLED_BYTES", 0)
    monkeypatch.setattr(
        job, "read_results", lambda *a: at_the_end.update(files_in(tmp_path)) or read_results(*a)
    )
    execute(source, tmp_path)
    assert len(at_the_end) > 12
    assert all(name.startswith(".report.") for name in at_the_end)


def test_an_error_of_ours_in_a_worker_stays_plain(tmp_path, monkeypatch):
    monkeypatch.setattr("tfx_inspect.statistics.table.MAX_FEATURES", 2)
    write(tmp_path / "in/Split-train/data", [{"a": 1, "b": 2, "c": 3}])
    with pytest.raises(tfx_inspect.InspectError, match=r"^The data has more than .* keys\.$"):
        execute(examples_at(tmp_path / "in", ["train"]), tmp_path / "out")


def test_work_that_a_runner_loses_fails_the_run(source, tmp_path, monkeypatch):
    from tfx_inspect.component import job

    summarise = job._summarise

    @functools.wraps(summarise)
    def losing(unit, *rest):
        return () if unit.position == 3 else summarise(unit, *rest)

    monkeypatch.setattr(job, "_summarise", losing)
    with pytest.raises(tfx_inspect.InspectError, match="lost part of the job's work"):
        execute(source, tmp_path)
    assert files_in(tmp_path) == {}


def test_the_runners_own_shuffle_finds_the_same_copies_and_shards(source, tmp_path, monkeypatch):
    from tfx_inspect.component import job, runner

    def run(root):
        execute(source, root, identity="word", ignore="outlier")
        clean(
            source, root, identity="word", drop="duplicates", max_share=1.0, shuffle=True, shards=2
        )
        return files_in(root)

    expected = run(tmp_path / "held")
    monkeypatch.setattr("tfx_inspect.measures.repeats.MAX_HELD", 1000)
    monkeypatch.setattr("tfx_inspect.passes.shuffle.GROUP_BYTES", 20_000)
    monkeypatch.setattr(runner.BeamRunner, "_is_cluster", True)
    monkeypatch.setattr(job, "_FRAGMENT_BYTES", 500)
    assert run(tmp_path / "shuffled") == expected


def test_a_job_server_that_does_not_answer_is_named(source, tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        endpoint = "{}:{}".format(*unused.getsockname())
        beam = ["--runner=PortableRunner", f"--job_endpoint={endpoint}", "--job_server_timeout=1"]
        beam += ["--environment_type=EXTERNAL", f"--environment_config={endpoint}"]
        with pytest.raises(tfx_inspect.InspectError, match=f"No job server answered at {endpoint}"):
            execute(source, tmp_path, beam)
