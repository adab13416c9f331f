"""Databases made by real runs, under LocalDagRunner and InteractiveContext."""

import builtins
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import datetime, timezone
from pathlib import Path

import pytest

from tests.writing import write
from tfx_inspect import InspectError, InspectWarning, inspect, load, verify
from tfx_inspect.sources import mlmd
from tfx_inspect.sources.metadata import list_artifacts

BEAM = [
    "--runner=apache_beam.runners.portability.fn_api_runner.FnApiRunner",
    "--sdk_container_image=unused",
]
DATABASE, ROOT = "metadata/first/metadata.db", "pipelines/first"


def ids(*arguments, **options):
    return sorted(record["id"] for record in load(*arguments, **options))


def config_of(path):
    from tfx.orchestration.metadata import sqlite_metadata_connection_config

    return sqlite_metadata_connection_config(str(path))


@pytest.fixture(scope="module")
def tfx():
    return pytest.importorskip("tfx.v1")


@pytest.fixture(scope="module")
def maker(tfx):
    """A component that writes one record to each of its outputs, or fails."""
    parts, examples = tfx.dsl.components, tfx.types.standard_artifacts.Examples

    def Maker(
        number: parts.Parameter[int],
        kept: parts.OutputArtifact[examples],
        rest: parts.OutputArtifact[examples],
    ):
        for artifact, value in ((kept, number), (rest, -number)):
            artifact.split_names = '["train"]'
            write(Path(artifact.uri, "Split-train/data"), [{"id": value}])
        if number == 13:
            raise RuntimeError("unlucky")

    # TFX finds a component's executor again by its module and name.
    Maker.__qualname__ = "Maker"
    return parts.component(Maker)


@pytest.fixture(scope="module")
def project(tfx, maker, tmp_path_factory):
    """Three runs of one pipeline, laid out as in TFX's tutorials, and one run of another."""
    from tfx_inspect import ExampleInspector

    folder = tmp_path_factory.mktemp("project")
    for name, rows in (("old", range(10)), ("new", range(10, 30))):
        (folder / name).mkdir()
        (folder / name / "a.csv").write_text("id\n" + "".join(f"{row}\n" for row in rows))
    write(folder / "outside/Split-all/data", [{"id": 99}])

    def run(name, *components):
        pipeline = tfx.dsl.Pipeline(
            f"my.{name}",
            str(folder / "pipelines" / name),
            components=list(components),
            enable_cache=True,
            metadata_connection_config=config_of(folder / "metadata" / name / "metadata.db"),
            beam_pipeline_args=BEAM,
        )
        tfx.orchestration.LocalDagRunner().run(pipeline)

    def run_first(data, number):
        gen = tfx.components.CsvExampleGen(str(folder / data))
        inspector = ExampleInspector(gen.outputs["examples"], sample_size=1)
        importer = tfx.dsl.Importer(str(folder / "outside"), tfx.types.standard_artifacts.Examples)
        last = maker(number=number)
        last.add_upstream_nodes([inspector, importer.with_id("Outside")])
        run("first", gen, inspector, importer, last)

    run_first("old", 1)
    run_first("new", 2)
    with pytest.raises(RuntimeError, match="unlucky"):
        run_first("old", 13)  # All but Maker comes from the cache.
    run("second", maker(number=7))
    return folder


@pytest.fixture
def copy(project, tmp_path):
    return shutil.copytree(project, tmp_path / "a copy? #1 [é] 100%")


def snapshot(folder):
    paths = [folder, *folder.rglob("*")]
    return {p: (p.stat().st_mtime_ns, p.is_file() and p.read_bytes()) for p in paths}


def test_the_latest_run_is_found_and_nothing_is_written(project):
    sources = project / DATABASE, project / ROOT, config_of(project / DATABASE)
    before = snapshot(project)
    for metadata in sources:
        # The last run was a cache hit on the first one's output.
        assert ids(metadata, component="CsvExampleGen") == list(range(10))
        assert ids(metadata, component="Outside") == [99]
        assert verify(metadata, component="CsvExampleGen").ok
        with pytest.warns(InspectWarning, match="last run of Maker failed"):
            assert ids(metadata, component="Maker.rest") == [-2]
    assert ids(project / "pipelines/second", component="Maker.kept") == [7]
    assert snapshot(project) == before


def test_the_listing_agrees_with_ml_metadata(project, copy):
    from ml_metadata import MetadataStore

    listed = list_artifacts(project / ROOT)
    stored = {a.id: a for a in MetadataStore(config_of(copy / DATABASE)).get_artifacts()}
    assert [a.uri for a in listed] == [stored[a.id].uri for a in listed]
    for artifact in listed:
        made = stored[artifact.id].create_time_since_epoch / 1000
        assert abs(artifact.time - datetime.fromtimestamp(made, timezone.utc)).seconds < 60
    both = ("train", "eval")
    each_run = [
        ("CsvExampleGen", "Examples", both),
        ("ExampleInspector", "Examples", both),
        ("ExampleInspector", "tfx_inspect.InspectionReport", ()),
        *[("Maker", "Examples", ("train",))] * 2,
    ]
    expected = [*each_run * 2, ("Outside", "Examples", ())]
    assert sorted((a.producer, a.type_name, a.splits) for a in listed) == sorted(expected)
    # The way that MySQL and gRPC configs are read.
    assert mlmd.read_store(config_of(copy / DATABASE)) == mlmd.read_sqlite(str(copy / DATABASE))


def test_inspect_opens_an_inspectors_report_and_scans_other_outputs(project):
    first = next(a for a in list_artifacts(project / ROOT) if a.type_name != "Examples")
    stored = inspect(project / ROOT, component="ExampleInspector")
    assert stored.to_json() == inspect(first.uri).to_json()
    assert "10 records" in repr(stored)
    assert "2 records" in repr(inspect(project / ROOT, component="ExampleInspector.sample"))
    assert len(load(project / ROOT, component="ExampleInspector")) == 2


def test_mistakes_are_answered_with_the_choices(project):
    for metadata in (project / DATABASE, project / ROOT, config_of(project / DATABASE)):
        for read in (load, inspect):
            with pytest.raises(InspectError, match="name a component.*'CsvExampleGen'"):
                read(metadata)
    for component, message in [
        ("csvexamplegn", "Did you mean 'CsvExampleGen'"),
        ("Maker", "'Maker.kept', 'Maker.rest'"),
        ("Maker.kpt", "Did you mean 'kept'"),
        ("ExampleInspector.statistics", "no Examples output"),
    ]:
        with pytest.raises(InspectError, match=message):
            load(project / ROOT, component=component)
    with pytest.raises(InspectError, match="Several databases"):
        list_artifacts(project)


def test_a_copied_folder_is_read_in_place_of_the_original(copy):
    for metadata in (copy / DATABASE, copy / ROOT):
        assert all(a.uri.startswith(str(copy)) for a in list_artifacts(metadata))
        assert ids(metadata, component="CsvExampleGen") == list(range(10))


def test_a_root_that_was_renamed_or_lost(project):
    renamed = (project / ROOT).rename(project / "pipelines/renamed")
    try:
        assert ids(renamed, component="CsvExampleGen") == list(range(10))
        with pytest.raises(InspectError, match="which is gone"):
            load(project / DATABASE, component="CsvExampleGen")
    finally:
        renamed.rename(project / ROOT)


def test_a_root_with_no_database_names_its_folders(copy):
    shutil.rmtree(copy / "metadata")
    with pytest.raises(InspectError, match="no ML Metadata database.*'CsvExampleGen'"):
        load(copy / ROOT)


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE MLMDEnv SET schema_version = 6",
        "UPDATE MLMDEnv SET schema_version = 99",
        "PRAGMA journal_mode = WAL",
        # A writer that is killed once it has spilled changes into the file.
        "PRAGMA cache_size = 1; BEGIN; DELETE FROM Event; "
        "UPDATE ExecutionProperty SET byte_value = zeroblob(99999)",
    ],
)
def test_other_states_of_the_file_are_read_and_left_alone(copy, change):
    code = "import os, sqlite3, sys as s; c = sqlite3.connect(s.argv[1]); "
    code += "c.executescript(s.argv[2]); os._exit(0)"
    subprocess.run([sys.executable, "-c", code, copy / DATABASE, change], check=True)
    before = snapshot(copy / "metadata")
    assert ids(copy / DATABASE, component="CsvExampleGen") == list(range(10))
    assert snapshot(copy / "metadata") == before


def test_it_needs_nothing_of_tfx(project):
    code = (
        "import sys; sys.modules.update(tfx=None, ml_metadata=None, tensorflow=None); "
        "import tfx_inspect; print(len(tfx_inspect.load(sys.argv[1], component='CsvExampleGen')))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, project / ROOT]).strip() == b"10"


def test_interactive_context(maker, tmp_path, monkeypatch):
    from tfx.orchestration.experimental.interactive.interactive_context import InteractiveContext

    monkeypatch.setattr(builtins, "__IPYTHON__", True, raising=False)  # Else `run` does nothing.
    monkeypatch.chdir(tmp_path)
    os.mkdir("root")
    context = InteractiveContext(pipeline_root="root")
    for number in (1, 2, 1):
        context.run(maker(number=number))
    with pytest.raises(RuntimeError, match="unlucky"):
        context.run(maker(number=13).with_id("Unlucky"))
    assert ids(context, component="Maker.kept") == [1]

    moved = (tmp_path / "root").rename(tmp_path / "moved")
    assert ids(moved, component="Maker.kept") == [1]
    assert [a.producer for a in list_artifacts(moved)] == ["Maker"] * 4
    with pytest.raises(InspectError, match="No run of Unlucky has succeeded"):
        load(moved, component="Unlucky")
    with pytest.raises(InspectError, match="name a component.*are 'Maker'"):
        load(moved)


def test_what_is_not_metadata_is_refused_and_not_created(tmp_path):
    records = write(tmp_path / "data.tfrecord", [{"id": 1}])
    with closing(sqlite3.connect(other := tmp_path / "other.db")) as database:
        database.execute("CREATE TABLE notes (text)")
    (cut := tmp_path / "cut.sqlite").write_bytes(other.read_bytes()[:200])
    for metadata, message in [
        (tmp_path / "absent.db", "no ML Metadata file"),
        (records, "not an SQLite file"),
        (other, "not ML Metadata"),
        (cut, "Cannot read"),
        (42, "not from 42"),
    ]:
        with pytest.raises(InspectError, match=message):
            load(metadata, component="Transform")
    assert not (tmp_path / "absent.db").exists()
    with pytest.warns(InspectWarning):  # Such files beside records are only strays.
        assert ids(tmp_path, on_error="skip") == [1]
