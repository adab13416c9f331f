"""Real Flink, Spark and Prism clusters give what the local runner does, whatever befalls them.

Our components' workers have no TFX, and the other major version of NumPy than this process.
"""

import json
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tfx_inspect
from scripts.clusters.engines import WORKERS, cluster, worker_pool
from scripts.clusters.install import ENGINES, other_python, prism_program
from tests.component.running import (
    LOCAL,
    OWN_CHECK,
    clean,
    examples_at,
    execute,
    files_in,
    payloads,
    run_pipeline,
    tfdv,
    tfx,
)
from tests.runners.pages import figures_of_last_job
from tests.writing import write
from tfx_inspect.passes import units

pytestmark = pytest.mark.runners

FILES, RECORDS = 12, 300
MOVING = {"resplit": {"train": 0.8, "eval": 0.2}, "shuffle": True, "shards": 3}


@pytest.fixture(scope="module", params=ENGINES)
def engine(request, tmp_path_factory):
    with cluster(request.param, tmp_path_factory.mktemp(request.param)) as running:
        yield running


@pytest.fixture(autouse=True)
def small_units(monkeypatch):
    monkeypatch.setattr(units, "UNIT_FILES", 1)


class Faults:
    """The other end of hooks/sitecustomize.py."""

    def __init__(self, folder):
        self.folder = folder
        self.add("log")

    def add(self, *names):
        for name in names:
            (self.folder / name).touch()

    def happened(self, name):
        return (self.folder / f"{name}-done").exists()

    def events(self, start):
        lines = (self.folder / "log").read_text().splitlines()
        return [line for line in lines if line.startswith(start)]


@pytest.fixture
def faults(tmp_path_factory):
    return Faults(tmp_path_factory.mktemp("faults"))


@pytest.fixture
def workers(faults):
    env = {"PYTHONPATH": str(Path(__file__).with_name("hooks")), "FAULTS": str(faults.folder)}
    with worker_pool(faults.folder, other_python(), env) as arguments:
        yield arguments


@pytest.fixture
def beam(engine, workers):
    return [*engine.arguments, *workers]


def trips(count, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "fare": random.gamma(9, 2, count).round(3),
            "miles": random.normal(30, 4, count).round(3),
            "company": random.choice(["Blue", "Flash", "Sun"], count),
            "tipped": random.integers(2, size=count),
        }
    )


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    root = tmp_path_factory.mktemp("source")
    for shard in range(FILES):
        write(root / f"Split-train/{shard:02}.gz", trips(RECORDS, shard).to_dict("records"), "gzip")
    return examples_at(root, ["train"])


def test_the_workers_have_another_numpy_and_no_tensorflow():
    script = (
        "import importlib.util as u, numpy; print(numpy.__version__, u.find_spec('tensorflow'))"
    )
    version, tensorflow = subprocess.check_output([other_python(), "-c", script]).split()
    assert (int(version[:1]) + int(np.__version__[0]), tensorflow) == (3, b"None")


def test_a_whole_pipeline(engine, beam, tmp_path, monkeypatch):
    monkeypatch.setattr("tfx_inspect.measures.repeats.MAX_HELD", 1000)
    monkeypatch.setattr("tfx_inspect.passes.shuffle.GROUP_BYTES", 8000)
    table = pd.concat([trips(4000), trips(4000)[:150]])
    (tmp_path / "csv").mkdir()
    for number in range(2):
        table[number::2].to_csv(tmp_path / f"csv/{number}.csv", index=False)
    (checks := tmp_path / "checks.py").write_text(OWN_CHECK.replace("LIMIT", "35"))

    def ours(examples, name, arguments):
        inspector = tfx_inspect.ExampleInspector(examples, checks=checks)
        cleaner = tfx_inspect.ExampleCleaner(examples, checks=checks, drop="too-dear", **MOVING)
        for each in (inspector, cleaner):
            yield each.with_id(f"{name}-{each.id}").with_beam_pipeline_args(arguments)

    with worker_pool(tmp_path / "stock") as with_tfx:
        stock = [*engine.arguments, *with_tfx]
        example_gen = tfx.components.CsvExampleGen(str(tmp_path / "csv"))
        inspector, cleaner = ours(example_gen.outputs["examples"], "remote", beam)
        statistics_gen = tfx.components.StatisticsGen(cleaner.outputs["examples"])
        run_pipeline(
            tmp_path,
            *(each.with_beam_pipeline_args(stock) for each in (example_gen, statistics_gen)),
            *(inspector, cleaner, *ours(example_gen.outputs["examples"], "local", LOCAL)),
        )

    def output(path):
        [folder] = tmp_path.glob(f"out/{path}/*")
        return folder

    for component in (inspector, cleaner):
        for key in component.outputs:
            remote = files_in(output(f"{component.id}/{key}"))
            assert remote
            assert remote == files_in(output(f"{component.id.replace('remote', 'local')}/{key}"))
    report = tfx_inspect.inspect(output(f"{inspector.id}/report"))
    counts, dear = {each.code: each.count for each in report.findings}, (table.fare > 35).sum()
    assert (counts["duplicates"], counts["too-dear"]) == (table.duplicated().sum(), dear)
    made, kept, rejected = (
        sorted(record for split in output(path).glob("Split-*") for record in payloads(split))
        for path in ("CsvExampleGen/examples", f"{cleaner.id}/examples", f"{cleaner.id}/rejected")
    )
    assert (len(made), len(rejected), sorted(kept + rejected)) == (len(table), dear, made)
    found = output("StatisticsGen/statistics").glob("Split-*/FeatureStats.pb")
    statistics = [tfdv.load_stats_binary(str(path)).datasets[0] for path in found]
    assert sum(each.num_examples for each in statistics) == len(kept)
    assert not list(tmp_path.glob("out/*/*/.*"))


def test_the_work_spreads_and_shows_in_the_engines_page(engine, beam, source, faults, tmp_path):
    faults.add("slow")
    report = execute(source, tmp_path, [*beam, "--job_name=spread"]).report
    assert report.to_json() == tfx_inspect.inspect(source).to_json()
    figures = figures_of_last_job(engine, "spread")
    size = sum(map(len, files_in(source.uri).values()))
    expected = {"units_in_all": FILES, "bytes_in_all": size}
    done = {"units_done": FILES, "bytes_done": size, "records_read": FILES * RECORDS}
    if engine.engine == "prism":
        # Where the first bundles of a step end at once, it keeps the counts of only one.
        assert expected.items() <= figures.metrics.items()
        assert all(0 < figures.metrics[name] <= done[name] for name in done)
        assert len(set(faults.events("read"))) >= WORKERS
    else:
        assert (expected | done).items() <= figures.metrics.items()
        assert list(figures.units.values()) == [FILES // WORKERS] * WORKERS
        assert len({each.split("-")[0] for each in faults.events("read")}) == WORKERS


def test_outputs_stay_the_same_through_faults(engine, beam, source, faults, tmp_path):
    """Every step runs twice at once. A read fails, a worker dies, and so do the engine's own."""
    expected, _ = clean(source, tmp_path / "calm", **MOVING)
    met = () if engine.engine == "prism" else ("outage", "kill", "hang")  # It retries nothing.
    faults.add("twins", *met)
    if engine.engine == "spark":  # It would keep the dead worker, and spend every try on it.
        beam = [*beam, "--environment_cache_millis=0"]
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(clean, source, tmp_path / "out", beam, **MOVING)
        while met and not faults.happened("hang") and not running.done():
            time.sleep(0.1)
        for number in range(WORKERS if met else 0):
            engine.processes.restart(f"worker-{number}")
        kept, _ = running.result()
    assert all(map(faults.happened, met))
    assert faults.events("twins met")
    assert files_in(tmp_path / "out") == files_in(tmp_path / "calm")
    assert kept.split_names == expected.split_names == json.dumps(["train", "eval"])


def test_a_killed_worker_with_no_retry_publishes_nothing(engine, beam, source, faults, tmp_path):
    if engine.engine != "prism":
        pytest.skip("this engine tries again")
    faults.add("kill")
    with pytest.raises(RuntimeError, match="FAILED"):
        clean(source, tmp_path, beam, shards=2)
    assert faults.happened("kill")
    assert [os.listdir(tmp_path / name) for name in ("examples", "rejected")] == [[], []]


@pytest.mark.parametrize(
    ("fault", "words"), [("refusal", "Permission denied"), ("lasting-outage", "Input/output error")]
)
def test_a_lasting_fault_stops_the_job_early(beam, source, faults, tmp_path, fault, words):
    faults.add(fault, "slow")
    with pytest.raises(tfx_inspect.InspectError, match=rf"^Cannot read \S+gz: {words}\.$"):
        execute(source, tmp_path, beam)
    assert len(set(faults.events("opened"))) <= FILES // 2
    assert files_in(tmp_path) == {}


def test_prism_as_beam_starts_it_by_default(source, tmp_path):
    beam = ["--runner=PrismRunner", f"--prism_location={prism_program()}"]
    for name, arguments in (("local", ()), ("prism", beam)):
        execute(source, tmp_path / name, arguments)
        clean(source, tmp_path / name, arguments, **MOVING)
    assert files_in(tmp_path / "prism") == files_in(tmp_path / "local")
