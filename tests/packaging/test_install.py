"""Plain pip installs the package in each way that a user would, and the result works."""

import platform
import shutil
import sys

import pytest

from scripts.installer import uv
from scripts.stacks import TFX_STACKS, probe
from tests.writing import write

pytestmark = pytest.mark.packaging

# TFX 1.16 came out in December 2024. An environment of that time has old versions of everything.
LAST_DAY = {"1.16": "2025-01-15"}

# Counts the records of an earlier `run`, with a Beam argument and with TFDV's own pass.
WITH_ARGUMENTS = """
import glob
import tensorflow_data_validation as tfdv
from tfx import v1 as tfx
import tfx_inspect

[folder] = glob.glob("out/**/CsvExampleGen/examples/*", recursive=True)
source = tfx.dsl.Importer(
    folder, tfx.types.standard_artifacts.Examples, properties={"split_names": '["train", "eval"]'}
)
examples = source.outputs["result"]
inspectors = [
    tfx_inspect.ExampleInspector(examples).with_beam_pipeline_args(["--direct_num_workers=1"]),
    tfx_inspect.ExampleInspector(examples, stats_options=tfdv.StatsOptions()).with_id("tfdv"),
]
metadata = tfx.orchestration.metadata.sqlite_metadata_connection_config("second.db")
tfx.orchestration.LocalDagRunner().run(
    tfx.dsl.Pipeline("second", "second", metadata, components=[source, *inspectors])
)
for inspector in inspectors:
    paths = glob.glob(f"second/{inspector.id}/statistics/*/*/FeatureStats.pb")
    print(sum(tfdv.load_stats_binary(path).datasets[0].num_examples for path in paths))
"""

# What the components do with their options and their passes, and each other use of a dependency.
USES = """
import pickle
import tfx_inspect
from tfx_inspect.options.declarations import Options
from tfx_inspect.util.pickling import pickled

mending = {"set": {"fare": "fare + 1"}, "resplit": {"train": 0.5, "eval": 0.5}, "shuffle": True}
options = Options().updated(**mending)
assert Options.from_json(options.to_json()).to_json() == options.to_json()
data = tfx_inspect.load("trips.tfrecord")
assert len(data.where("fare < 1")) == data.sql("select count(*) n from records limit 1").n[0] - 317
assert pickle.loads(pickled(next(iter(data.batches(4)))))["fare"].tolist() == [0, 0.25, 0.5, 0.75]
cleaned = tfx_inspect.clean(data, "out", **mending)
assert sum(cleaned.kept.values()) == 321
report = tfx_inspect.inspect("out", config="options.toml", baseline=tfx_inspect.inspect(data))
assert sum(report.splits.values()) == 321
"""


def check_report(environment, *, native):
    records = [{"fare": index / 4, "company": f"company {index % 3}"} for index in range(321)]
    write(environment.folder / "trips.tfrecord", records)

    done = environment.run("tfx-inspect", "report", "trips.tfrecord", "-o", "report.html")

    page = (environment.folder / "report.html").read_text()
    for text in ("321", "fare", "company 2", "<style", "<script"):
        assert text in page
    assert done.stderr.count("C extension") == (0 if native else 1)
    assert not any("tensorflow" in name for name in environment.versions())


def running_stack():
    python = probe(sys.executable)
    return next(stack for stack in TFX_STACKS if stack.runs_on(python)), python.version


def test_wheel_on_python_3_13(new_environment, wheel):
    environment = new_environment("3.13")
    environment.install(wheel)
    check_report(environment, native=True)


def test_wheel_built_on_python_3_13_runs_on_3_10(new_environment, sdist, tmp_path):
    new_environment("3.13").pip("wheel", "--no-deps", "--no-cache-dir", sdist)
    shutil.rmtree(tmp_path / "venv")
    environment = new_environment("3.10")
    environment.install(*tmp_path.glob("*.whl"))
    check_report(environment, native=True)


def test_git_url(new_environment, repository):
    environment = new_environment("3.13")
    environment.install(f"git+{repository.as_uri()}")
    check_report(environment, native=True)


def test_no_compiler(new_environment, sdist, tmp_path):
    environment = new_environment("3.13")
    missing = str(tmp_path / "no-compiler")
    # Without the cache, which could hold a wheel that was built with a compiler.
    environment.pip("wheel", "--no-deps", "--no-cache-dir", sdist, CC=missing, LDSHARED=missing)
    [wheel] = tmp_path.glob("*.whl")
    environment.install(wheel, CC=missing, CXX=missing)
    check_report(environment, native=False)


def test_oldest_dependencies_that_are_declared(new_environment, wheel, repository):
    environment = new_environment("3.10")
    oldest = ("--resolution=lowest-direct", "--only-binary=:all:")
    uv("pip", "install", "-p", environment.python, *oldest, "-r", repository / "pyproject.toml")
    environment.install(wheel)
    check_report(environment, native=True)
    (environment.folder / "options.toml").write_text('label = "company"\nrules = ["fare >= 0"]\n')
    (environment.folder / "uses.py").write_text(USES)
    environment.run("python", "uses.py")


def test_joining_a_tfx_environment_changes_no_version(new_environment, wheel):
    stack, version = running_stack()
    environment = new_environment(version)
    day = ["--exclude-newer", LAST_DAY[stack.tfx]] if stack.tfx in LAST_DAY else []
    uv("pip", "install", "--python", environment.python, *day, f"tfx=={stack.tfx}.*")
    before = environment.versions()

    environment.install(f"{wheel}[tfx]")

    after = environment.versions()
    assert "tfx-inspect" in after
    assert {name: after[name] for name in before} == before

    (environment.folder / "trips.csv").write_text("fare,pay\n" + "1.5,cash\n2.5,card\n" * 50)
    (environment.folder / "with_arguments.py").write_text(WITH_ARGUMENTS)
    assert "100 records" in environment.run("tfx-inspect", "run", "trips.csv", "-o", "out").stdout
    assert environment.run("python", "with_arguments.py").stdout.split() == ["100", "100"]


@pytest.mark.tfx_extra
def test_tfx_extra_fails_where_no_tfx_1_runs(new_environment, wheel):
    if platform.system() != "Linux" or probe(sys.executable).glibc >= (2, 39):
        pytest.skip("TFX runs on Python 3.11 here")
    environment = new_environment("3.11")

    done = environment.pip("install", "--dry-run", f"{wheel}[tfx]", check=False)

    assert done.returncode == 1
    assert "ml-metadata" in done.stdout + done.stderr
    assert "tfx-0." not in done.stdout


@pytest.mark.tfx_extra
def test_tfx_extra_runs_the_pipeline(new_environment, wheel, repository):
    environment = new_environment(running_stack()[1])
    # The pip that comes with Python 3.10 gets lost among Beam's dependencies.
    environment.pip("install", "--upgrade", "pip")
    environment.install(f"{wheel}[tfx]")
    taxi = environment.run("python", repository / "scripts/taxi.py").stdout.strip()

    done = environment.run("tfx-inspect", "run", taxi, "-o", "out")

    assert "15,002" in done.stdout
    assert list(environment.folder.glob("out/**/report.html"))
