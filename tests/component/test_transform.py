"""Real runs of Transform. Expected values come from TensorFlow Transform, NumPy and pandas."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import tfx_inspect
from tests.component.running import artifacts, channel, run_pipeline, tfx
from tests.report.html.conftest import browser, page, show  # noqa: F401
from tests.writing import write
from tfx_inspect import InspectError
from tfx_inspect.cli import main

tft = pytest.importorskip("tensorflow_transform")
pytestmark = pytest.mark.slow


def parcels(count, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "weight": np.where(rng.random(count) < 0.1, np.nan, rng.normal(70, 8, count).round(1)),
            "km": rng.gamma(3, 10, count).round(2),
            "ratio": rng.random(count).round(4),
            "depot": [f"depot_{n:02}" for n in rng.zipf(1.3, count) % 40],
            "stops": rng.choice([0, 0, 0, 0, 0, 0, 1, 1, 2, 7], count),
            "floor": rng.integers(0, 9, count).astype(float),
            "note": [" ".join(rng.choice(list("abcdefghABCxyz"), 1 + n % 4)) for n in range(count)],
            "mode": rng.choice(["van", "bike", "foot"], count),
            "late": rng.integers(0, 2, count),
            "age": np.where(rng.random(count) < 0.2, np.nan, rng.gamma(2, 15, count).round(1)),
            "sender": [f"secret-{n}" for n in range(count)],
        }
    )
    frame.loc[[7, count - 9], "floor"] = np.nan
    return frame


TRAIN, EVAL = parcels(1200, 0), parcels(400, 1)
TRAIN.loc[[5, 900], "ratio"] = np.nan


def stored(frame):
    """A NaN is a gap, but in `ratio`."""
    records = frame.to_dict("records")
    return [{k: v for k, v in each.items() if v == v or k == "ratio"} for each in records]


def imported(folder):
    properties = {"split_names": json.dumps(["train", "eval"])}
    return tfx.dsl.Importer(str(folder), artifacts.Examples, properties=properties).with_id("In")


def transforms(source, functions):
    """The components from a source to a Transform for each function, by its id."""
    [examples] = source.outputs.values()
    inspector = tfx_inspect.ExampleInspector(examples)
    schema = tfx.components.SchemaGen(inspector.outputs["statistics"])
    made = [
        tfx.components.Transform(
            examples,
            schema.outputs["schema"],
            preprocessing_fn=function,
            force_tf_compat_v1=name == "Old",
            disable_statistics=True,
            disable_analyzer_cache=True,
        ).with_id(name)
        for name, function in functions.items()
    ]
    return [source, inspector, schema, *made]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    root = tmp_path_factory.mktemp("run")
    for name, frame in {"train/a": TRAIN[:600], "train/b": TRAIN[600:], "eval/a": EVAL}.items():
        write(root / f"raw/Split-{name}.gz", stored(frame), "gzip")
    functions = {"Mistakes": "mistakes", "Sound": "sound", "Old": "small"}
    functions = {name: f"tests.component.preprocessing.{f}" for name, f in functions.items()}
    steps = transforms(imported(root / "raw"), functions)
    after = tfx_inspect.ExampleInspector(
        examples=steps[3].outputs["transformed_examples"],
        raw_examples=steps[0].outputs["result"],
        transform_graph=steps[3].outputs["transform_graph"],
        label="late",
    )
    run_pipeline(root, *steps, after.with_id("After"))

    def output(component, key):
        return next((root / "out" / component / key).iterdir())

    return SimpleNamespace(root=root / "out", raw=root / "raw", output=output)


@pytest.fixture(scope="module")
def report(run):
    return tfx_inspect.inspect(run.root, component="Mistakes", label="late")


@pytest.fixture(scope="module")
def sound(run):
    return tfx_inspect.inspect(run.root, component="Sound", label="late")


def by_feature(report):
    return {(f.feature, f"{f.code}/{f.problem}"): f for f in report.findings}


def derivations(report):
    return {each.name: each for each in report.contents.transform.derivations}


def places(finding):
    return [(record.file[-4:], record.index) for record in finding.records]


def test_each_mistake_is_explained_once(report):
    assert {key: each.severity for key, each in by_feature(report).items()} == {
        ("a", "transform-gaps/filled-before-scaling"): "warning",
        ("b", "transform-nan/spoiled"): "error",
        ("c", "transform-nan/spoiled"): "error",
        ("d", "transform-vocabulary/too-small"): "warning",
        ("e$ragged_values", "transform-vocabulary/too-small"): "warning",
        ("e$ragged_values", "transform-vocabulary/minus-one"): "warning",
        ("f", "transform-buckets/unused"): "warning",
        ("g", "transform-collapse/constant"): "warning",
        ("h", "transform-gaps/sparse-scalar"): "info",
        ("i", "transform-leak/from-label"): "warning",
        ("j", "transform-batch/over-batch"): "warning",
        ("k", "transform-nan/made"): "warning",
        ("l", "transform-nan/in-top-bucket"): "warning",
        ("m", "transform-collapse/past-one-hot"): "warning",
        ("n", "transform-gaps/filled-before-scaling"): "warning",
        ("late", "transform-label/scaled"): "warning",
    }
    for finding in report.findings:
        named = [finding.feature, *derivations(report)[finding.feature].sources]
        assert all(repr(name) in finding.message for name in named)
        assert "preprocessing_fn" in finding.message and finding.clean is None


def test_the_figures_of_filled_gaps(report):
    finding = by_feature(report)["a", "transform-gaps/filled-before-scaling"]
    real, filled = TRAIN.weight.dropna(), TRAIN.weight.fillna(0)
    assert finding.count == pd.concat([TRAIN, EVAL]).weight.isna().sum()
    assert f"the mean from {real.mean():.4g} to {filled.mean():.4g}" in finding.message
    assert f"lie at {-filled.mean() / filled.std(ddof=0):.4g}," in finding.message
    assert places(finding) == [("a.gz", at) for at in TRAIN.index[TRAIN.weight.isna()][:5]]


@pytest.mark.parametrize(
    ("feature", "values"),
    [
        ("d", lambda f: f.depot),
        ("e$ragged_values", lambda f: f.note.str.lower().str.split().explode()),
    ],
)
def test_the_figures_of_a_small_vocabulary(report, feature, values):
    message = by_feature(report)[feature, "transform-vocabulary/too-small"].message
    shares = values(TRAIN).value_counts(normalize=True)
    kept = shares.index[: 5 if feature == "d" else 6]
    train, held_out = (f"{100 * (1 - values(f).isin(kept).mean()):.3g}%" for f in (TRAIN, EVAL))
    assert f"{train} of the values in 'train' and {held_out} in 'eval'" in message
    sizes = [(shares.cumsum() < share).sum() + 1 for share in (0.95, 0.99)]
    assert f"takes {sizes[0]} words, and 99% takes {sizes[1]}" in message


def test_the_raw_records_of_findings_are_named_and_traced(run, report):
    found = by_feature(report)
    assert places(found["c", "transform-nan/spoiled"]) == [("a.gz", 5), ("b.gz", 300)]
    assert places(found["h", "transform-gaps/sparse-scalar"])[:2] == [("a.gz", 7), ("b.gz", 591)]
    traced = {row.raw.address.location: row for row in report.contents.transform.rows}
    row = traced[found["c", "transform-nan/spoiled"].records[1]]
    assert row.raw.cells["km"].values == [str(TRAIN.km[900])] and row.cells["g"].values == ["0"]
    used = tfx_inspect.load(run.root, component="Mistakes").to_pandas().f.nunique()
    assert (
        f"10 buckets of 'stops', and {used} are" in found["f", "transform-buckets/unused"].message
    )


def test_raw_records_past_the_first_give_the_same_findings(run, report, short_first_look):
    again = tfx_inspect.inspect(run.root, component="Mistakes", label="late")
    assert not again.contents.transform.all_read
    assert again.findings == report.findings


def test_the_component_gives_the_same_report(run, report):
    stored_report = tfx_inspect.inspect(run.root, component="After")
    assert stored_report.findings == report.findings
    assert stored_report.to_json() == tfx_inspect.inspect(run.output("After", "report")).to_json()
    assert stored_report.contents.transform.rows == report.contents.transform.rows
    with pytest.raises(InspectError, match="go together"):
        tfx_inspect.ExampleInspector(channel(), raw_examples=channel())


def test_nan_is_in_the_top_bucket(run):
    traced = tfx_inspect.trace(run.root, component="Mistakes", features="l", where="isnan(ratio)")
    assert traced.l.tolist() == [3, 3]


def test_records_that_only_transform_makes_equal_are_a_note(run):
    found = tfx_inspect.inspect(run.root, component="Old").findings
    assert {f.severity for f in found if f.code in ("duplicates", "split-overlap")} == {"info"}


def test_a_label_that_is_still_a_string(run):
    found = by_feature(tfx_inspect.inspect(run.root, component="Mistakes", label="mode"))
    assert found["mode", "transform-label/string"].severity == "info"


def test_a_sound_function_gets_no_warning(sound):
    assert sound.contents.label == "y"
    assert [each.message for each in sound.findings if each.at_least("warning")] == []


def test_sources_and_analyzers(sound):
    made = derivations(sound)
    assert {name: each.sources for name, each in made.items()} == {
        **{name: ["km"] for name in ("km_bucket", "is_far", "square", "bias")},
        **{name: ["late"] for name in ("w", "y")},
        "padded": ["note"],
        **{name: [name] for name in ("weight", "stops")},
        "ratio_01": ["ratio"],
        "depot_id": ["depot"],
        "tokens": ["note"],
        "mode_id": ["mode"],
        "km_by_mode": ["km", "mode"],
    }
    mean, variance = TRAIN.weight.mean(), TRAIN.weight.var(ddof=0)
    scaling = f"z-score (mean {mean:.4g}, variance {variance:.4g})"
    assert made["weight"].steps == [scaling, "fill gaps with 0"]
    ends = f"minimum {TRAIN.ratio.min():.4g}, maximum {TRAIN.ratio.max():.4g}"
    assert made["ratio_01"].steps == ["fill NaN with 0.5", f"min-max ({ends})"]
    assert sound.contents.transform.unused == ["age", "floor", "sender"]
    assert "secret-" not in sound.to_json()


def test_ids_show_their_words(run, sound, capsys):
    output = tft.TFTransformOutput(str(run.output("Sound", "transform_graph")))
    names = {feature.name: feature.class_names for feature in sound.contents.features}
    depots = [line.split()[1].decode() for line in output.vocabulary_by_name("depots")]
    assert list(names["depot_id"].values())[: len(depots)] == depots
    assert list(names["tokens"].values()) == [w.decode() for w in output.vocabulary_by_name("w")]
    assert names["mode_id"] == {"0": "bike", "1": "foot", "2": "van"}
    main(["head", str(run.root), "--component", "Sound", "--features", "depot_id", "-n", "50"])
    assert f"0 ({depots[0]})" in capsys.readouterr().out


@pytest.mark.parametrize("component", ["Sound", "Old"])
def test_a_trace_holds_just_what_transform_stored(run, component):
    data = tfx_inspect.load(run.root, component=component)["eval"].to_pandas()
    traced = tfx_inspect.trace(run.root, component=component, split="eval", limit=None)
    titles = [f"{name}_transformed" if f"{name}_transformed" in traced else name for name in data]

    def lines(frame):
        return sorted(frame.astype(str).to_numpy().tolist())

    assert lines(traced[titles]) == lines(data)
    assert traced.depot.tolist() == EVAL.depot.tolist() and traced._index.tolist() == [*range(400)]


def test_a_filter_on_either_side(run):
    where = "depot = 'depot_07' and is_far = 0 and weight_transformed > 0"
    traced = tfx_inspect.trace(
        run.root, component="Sound", features="depot", where=where, split="train"
    )
    assert list(traced) == ["depot", "depot_id", "depot_id_word", "_split", "_file", "_index"]
    expected = TRAIN.query("depot == 'depot_07' and km <= 80 and weight > weight.mean()")
    assert traced._index.tolist() == (expected.index % 600).tolist()
    assert set(traced.depot_id_word) == {"depot_07"}
    assert len(tfx_inspect.trace(run.root, component="Sound", limit=7)) == 7
    with pytest.warns(tfx_inspect.InspectWarning, match="first 1,000 records"):
        assert len(tfx_inspect.trace(run.root, component="Sound")) == 1000
    assert tfx_inspect.trace(run.root, component="Sound", where="km < 0").empty


def test_the_trace_command(run, capsys):
    flags = ["--component", "Old", "--features", "d", "--where", "depot = 'depot_01'", "-n", "2"]
    assert main(["trace", str(run.root), *flags]) == 0
    assert capsys.readouterr().out.count("depot_01  0 (DEPOT_01)") == 2
    main(["trace", str(run.root), *flags, "--json"])
    assert capsys.readouterr().out.splitlines() == [json.dumps({"depot": "depot_01", "d": 0})] * 2
    assert main(["trace", str(run.root)]) == 2
    assert "'Mistakes'" in capsys.readouterr().err


def test_records_are_paired_by_their_values_and_not_their_order(run, tmp_path):
    options = {"raw_examples": run.raw, "transform_graph": run.output("Sound", "transform_graph")}
    tfx_inspect.clean(run.output("Sound", "transformed_examples"), tmp_path / "out", shuffle=True)
    contents = tfx_inspect.inspect(tmp_path / "out", **options).contents
    raws = {row.result: row.raw for row in contents.transform.rows}
    for row in contents.rows:
        km = float(raws[row.address.location].cells["km"].values[0])
        assert float(row.cells["square"].values[0]) == pytest.approx(km**2)


def test_a_run_as_a_whole(run, capsys):
    assert main([str(run.root)]) == 0
    text = capsys.readouterr().out
    steps = [line.split()[1] for line in text.splitlines() if line[:1].isdigit()]
    assert steps[0] == "In" and sorted(steps[1:]) == ["Mistakes", "Old", "Sound"]
    assert text.count("1,600 records (train 1,200, eval 400)") == 4
    assert "Since In: the same count of records; 3 features made from 3, 1 of them unch" in text
    assert "transform-nan" in text


@pytest.mark.parametrize("redact", [["depot", "weight", "sender"], ["d", "a"], True])
def test_redaction_covers_both_sides(run, redact):
    report = tfx_inspect.inspect(run.root, component="Mistakes", redact=redact)
    assert ("a", "transform-gaps/filled-before-scaling") in by_feature(report)
    for text in (report.to_json(), report.to_html()):
        assert "depot_0" not in text and f"{TRAIN.weight.fillna(0).mean():.4g}" not in text
        assert f'"{TRAIN.weight[0]}"' not in text


@pytest.mark.parametrize("command", ["head", "trace"])
def test_a_config_file_redacts_what_is_made_from_a_raw_feature(run, tmp_path, capsys, command):
    (config := tmp_path / "config.toml").write_text('redact = ["depot"]')
    assert main([command, str(run.root), "--component", "Old", "--config", str(config)]) == 0
    printed = capsys.readouterr()
    assert "depot_" not in printed.out.lower() and "'d'" in printed.err
    config.write_text('redact = ["dpeot"]')
    assert main([command, str(run.root), "--component", "Old", "--config", str(config)]) == 2


def test_redaction_covers_what_shares_a_raw_feature(run):
    report = tfx_inspect.inspect(run.root, component="Sound", redact=["km_by_mode"])
    assert "bike" not in report.to_json() and "mode_id" in report.contents.redacted


def with_graph(run, tmp_path, change):
    graph = shutil.copytree(run.output("Mistakes", "transform_graph"), tmp_path / "graph")
    model = graph / "transform_fn/saved_model.pb"
    model.write_bytes(change(model.read_bytes()))
    return tfx_inspect.inspect(run.root, component="Mistakes", label="late", transform_graph=graph)


def test_an_unknown_op_costs_only_the_traced_records(run, report, tmp_path):
    found = with_graph(run, tmp_path, lambda model: model.replace(b"StringLower", b"CustomLower"))
    assert by_feature(found).keys() == by_feature(report).keys()
    assert not found.contents.transform.rows
    assert "cannot load the graph" in found.contents.notes[-1] and "CustomLower" in repr(found)


def test_a_damaged_graph_costs_only_the_lineage(run, tmp_path):
    found = with_graph(run, tmp_path, lambda model: model[:5000])
    assert not found.contents.transform and "non-finite" in {f.code for f in found.findings}
    assert "cannot be read: it is damaged" in " ".join(repr(found).split())


def test_the_graph_of_other_data_is_not_used(run):
    graph = run.output("Sound", "transform_graph")
    found = tfx_inspect.inspect(run.root, component="Mistakes", transform_graph=graph)
    assert not found.contents.transform and "did not make this data" in found.contents.notes[-1]
    assert not any(feature.class_names for feature in found.contents.features)


def test_all_but_traced_records_works_without_tensorflow(run, report):
    script = f"""
import sys
sys.modules["tensorflow"] = None
import tfx_inspect
report = tfx_inspect.inspect({str(run.root)!r}, component="Mistakes", label="late")
print(len(report.findings), report.contents.transform.note)
tfx_inspect.trace({str(run.root)!r}, component="Sound")
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.startswith(f"{len(report.findings)} No record is traced")
    assert "needs TensorFlow" in done.stdout and "needs TensorFlow" in done.stderr


def test_the_tab_and_an_opened_record(report, show):  # noqa: F811
    shown = show(report.contents)
    shown.get_by_role("button", name="Show the step").first.click()
    card = shown.locator(".derivation").first
    assert "min-max (minimum NaN" in card.inner_text() and "ratio" in card.inner_text()
    card.locator("button.address").first.click()
    assert "from ratio\nNaN" in shown.get_by_role("dialog").inner_text()
    shown.keyboard.press("Escape")
    shown.get_by_role("tab", name="Records").click()
    shown.locator(".records button.address").first.click()
    text = shown.get_by_role("dialog").inner_text()
    assert "Made from record" in text and "from depot\ndepot_" in text


def check_example(root, source, module, label):
    """The data may have faults of its own, which Transform passes on."""
    functions = {"Transform": f"tfx.examples.{module}.preprocessing_fn"}
    run_pipeline(root, *transforms(source, functions))
    before, after = (
        tfx_inspect.inspect(root / "out", component=name, label=label)
        for name in (source.id, "Transform")
    )
    known = {each.code for each in before.findings if each.at_least("warning")}
    assert [
        f.message for f in after.findings if f.at_least("warning") and f.code not in known
    ] == []
    assert after.contents.label == f"{label}_xf"
    assert sum(bool(row.result) for row in after.contents.transform.rows) >= 150


def test_the_taxi_example_gets_no_false_warning(tmp_path):
    taxi = Path(tfx.__file__).parents[1] / "examples/chicago_taxi_pipeline/data/simple"
    source = tfx.components.CsvExampleGen(input_base=str(taxi))
    check_example(tmp_path, source, "chicago_taxi_pipeline.taxi_utils", "tips")


def test_the_penguin_example_gets_no_false_warning(corpus, tmp_path):
    source = imported(corpus / "tfx-penguin")
    check_example(tmp_path, source, "penguin.penguin_utils_base", "species")
