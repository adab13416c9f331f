"""Programs written against a release keep working, so these lists only ever grow."""

import inspect
import json
import re
from pathlib import Path

import pytest

import tfx_inspect
from tests.writing import write
from tfx_inspect.checks.registry import all_checks
from tfx_inspect.cli import main
from tfx_inspect.cli.group import group
from tfx_inspect.options.declarations import OPTIONS

NAMES = """Address DamagedDataError Dataset Fault Finding InspectError InspectWarning Record Report
    Verification Vocabulary csv_example_gen inspect load show verify vocabulary Cleaning clean
    Explorer explore check trace history History"""
TFX_NAMES = "ExampleCleaner ExampleInspector InspectionReport RejectedExamples"

# Positional arguments come in order, and those after the star are keywords.
ARGUMENTS = {
    "load": """source * component on_error images tokens waveforms arrays class_names
        max_record_bytes""",
    "verify": "source * component max_record_bytes",
    "inspect": """source * component sample_size seed label key_features spec ignore images deep
        max_record_bytes where by stratify identity rules severity redact config tokens waveforms
        arrays class_names checks raw_examples transform_graph baseline known""",
    "history": "source * component label ignore known redact config",
    "trace": "source * component features where split limit raw_examples transform_graph",
    "clean": """source output * dry_run component drop max_share where rules config label identity
        key_features spec ignore images deep redact max_record_bytes fix set drop_features resplit
        stratify order_by shuffle shards seed""",
    "ExampleCleaner": """examples drop * max_share where rules config label identity key_features
        spec ignore images deep redact max_record_bytes""",
    "Dataset.flagged": """self what * where rules config label identity key_features spec ignore
        images deep redact max_record_bytes""",
    "show": "source * component",
    "explore": "source * component sample_size seed label where rules config images deep",
    "vocabulary": "source feature size min_count lowercase tokenizer *",
    "csv_example_gen": """path * delimiter decimal encoding header_line column_names ragged_rows
        staging_dir input_config""",
    "ExampleInspector": """examples sample_size seed exclude_splits stats_options * schema baseline
        fail_on label key_features spec ignore images deep max_record_bytes where by stratify
        identity rules severity redact config environment raw_examples transform_graph known""",
    "Dataset.head": "self n *",
    "Dataset.sample": "self n seed stratify *",
    "Dataset.where": "self expression *",
    "Dataset.sql": "self query *",
    "Dataset.at": "self address *",
    "Dataset.batches": "self size shuffle seed shard *",
    "Dataset.to_arrow": "self * addresses",
    "Dataset.to_pandas": "self * addresses",
    "Record.image": "self feature index *",
    "Record.array": "self feature index *",
    "Record.text": "self feature *",
    "Report.save": "self path * overwrite",
}
MEMBERS = {
    "Address": "split file index offset line",
    "Cleaning": "kept dropped output rejected changed emptied filled removed moved fixes to_dict",
    "Dataset": """splits features head sample select to_arrow to_pandas to_tf_dataset feature_spec
        where sql at batches flagged""",
    "Fault": "file index offset line kind message to_dict",
    "Explorer": "selection report",
    "Finding": """code severity split feature features count message records approximate details
        pairs clean remedy problem options counts known since_known blamed python to_dict fails""",
    "History": "timeline to_pandas to_html save",
    "Record": """address serialized lists feature_lists image array text to_json keys items values
        get""",
    "Report": """contents findings checks splits groups save to_html to_json findings_to_pandas
        statistics_to_pandas""",
    "Verification": "records faults splits unlisted notes ok to_dict",
    "Vocabulary": "encode decode apply save load",
}

CSV = "--delimiter --decimal --encoding --header-line --column-names --ragged-rows"
FILES = f"--split --component --max-record-bytes {CSV}"
ROLES = "--image --tokens --waveform --array --class-names"
DATA = f"{FILES} --features {ROLES}"
PICK = (
    "--where --flagged --config --label --key-features --identity --ignore --deep --rule --checks"
)
REDACT = "--redact --redact-all"
LINEAGE = "--raw-examples --transform-graph"
FLAGS = {
    "summary": f"{DATA} {REDACT} {PICK}",
    "head": f"{DATA} -n --json {PICK} --at",
    "sample": f"{DATA} -n --seed --json {PICK} --stratify",
    "count": f"{FILES} --json {PICK} --by",
    "sql": f"{FILES} --config -o --output --force --json",
    "stats": f"{DATA} {REDACT} --json {PICK} --by",
    "check": f"{DATA} {REDACT} --fail-on --json {PICK} -v --verbose {LINEAGE} "
    "--baseline --known --update-known --format",
    "report": f"{DATA} {REDACT} -o --output --force --sample-size --seed {PICK} --by --stratify "
    f"{LINEAGE} --baseline --known",
    "history": f"{CSV} {REDACT} -o --output --force --component --json --where --known --config "
    "--label --key-features --identity --ignore --deep --rule --checks",
    "clean": f"{FILES} {PICK} {REDACT} {ROLES} -o --output --drop --max-share --dry-run --json "
    "--fix --set --drop-features --resplit --stratify --order-by --shuffle --shards --seed",
    "diff": f"{DATA} --json --config",
    "verify": f"{FILES} --json --config",
    "repair": f"{FILES} -o --output",
    "spec": DATA,
    "export": f"{DATA} -o --output --images --audio --decode --force {PICK}",
    "vocab": f"{FILES} --size --min-count --keep-case -o --output --force --json {PICK}",
    "run": f"-o --output --label --config {CSV}",
    "ls": "--json",
    "trace": f"{DATA} -n --where --config --json {LINEAGE}",
    "explain": "--checks",
}
FINDING_CODES = """corrupt-record truncated-file missing-shard not-tfrecord not-example empty-split
    mixed-compression ragged-row lost-by-tfx
    mixed-kinds odd-length missing-values spec-mismatch non-finite missing-marker constant
    numbers-as-text float32-precision label-imbalance suspect-name wrong-delimiter header-as-record
    bad-image image-size-mismatch exif-rotation bad-box list-mismatch duplicates split-overlap
    split-drift schema-anomaly baseline-drift unreadable-by-tfx label-leak label-conflict
    label-out-of-range class-missing class-mismatch unshuffled shard-outlier near-duplicates
    near-overlap category-variants outlier lost-zeros odd-image blank-image bad-mask
    malformed-value rule-violation personal-data count-mismatch unused-companion bad-tokens
    bad-audio odd-audio zero-vector uneven-shards repeated-time capped bad-episode
    transform-batch transform-buckets transform-collapse transform-gaps transform-label
    transform-leak transform-nan transform-vocabulary"""


def test_names():
    assert set(tfx_inspect.__all__) - set(TFX_NAMES.split()) == set(NAMES.split())
    assert set(TFX_NAMES.split()) <= set(tfx_inspect._HOMES)


@pytest.mark.parametrize("name", ARGUMENTS)
def test_arguments(name):
    if name in TFX_NAMES:
        pytest.importorskip("tfx")
    owner, _, method = name.partition(".")
    function = getattr(tfx_inspect, owner)
    function = getattr(function, method) if method else function
    parameters = list(inspect.signature(function).parameters)
    if inspect.isclass(function):
        parameters = list(inspect.signature(function.__init__).parameters)[1:]
    positional, keywords = (part.split() for part in ARGUMENTS[name].split("*"))
    assert parameters[: len(positional)] == positional
    assert set(keywords) <= set(parameters)


@pytest.mark.parametrize("name", MEMBERS)
def test_members(name):
    cls = getattr(tfx_inspect, name)
    assert set(MEMBERS[name].split()) <= {*dir(cls), *cls.__dict__.get("__annotations__", ())}


def test_commands_and_flags():
    flags = {
        name: {flag for option in command.params for flag in option.opts if flag.startswith("-")}
        for name, command in group.commands.items()
    }
    assert flags == {name: set(listed.split()) for name, listed in FLAGS.items()}


def test_finding_codes_stay():
    assert set(FINDING_CODES.split()) <= {check.code for check in all_checks()}


def test_json_keys(tmp_path, capsys):
    path = write(tmp_path / "data", [{"text": "one two", "n": 1}] * 3)
    path.write_bytes(path.read_bytes()[:-1])

    def output(command, *more):
        main([command, str(path), *map(str, more), "--json"])
        return json.loads(capsys.readouterr().out.splitlines()[0])

    assert output("head") == output("sample") == {"n": 1, "text": "one two"}
    assert output("count") == {"all": 2}
    assert output("vocab", "text") == {"tokens": [["one", 2], ["two", 2]]}
    assert list(output("stats")) == ["splits", "features"]
    assert set(output("diff", path)) == {"records", "added", "removed", "retyped", "moved"}
    verified, checked = output("verify"), output("check")
    assert list(verified) == ["records", "faults"]
    assert list(checked) == ["findings", "checks", "label", "label_guess"]
    assert list(checked["checks"][0]) == ["code", "status", "about", "reason", "notable"]
    assert list(verified["faults"][0]) == ["file", "index", "offset", "kind", "message", "line"]
    finding = checked["findings"][0]
    assert set(finding) == set(MEMBERS["Finding"].split()) - {"to_dict", "fails"}
    assert list(finding["records"][0]) == ["file", "index", "offset", "line"]


def test_every_option_reaches_the_library_and_the_command(tmp_path):
    options = (*group.commands["report"].params, *group.commands["clean"].params)
    flags = {flag for option in options for flag in option.opts}
    assert {option.flag.name for option in OPTIONS.values() if option.flag} <= flags
    assert "sample_size: How many records" in tfx_inspect.inspect.__doc__
    with pytest.raises(TypeError, match="keyword argument 'lable'. Did you mean 'label'"):
        tfx_inspect.inspect(tmp_path, lable="y")


def test_no_other_module_reads_a_datasets_private_members():
    package = Path(tfx_inspect.__file__).parent
    readers = [p for p in package.rglob("*.py") if re.search(r"\._view\b", p.read_text())]
    assert readers == [package / "dataset/dataset.py"]
