"""ExampleInspector's `where`, `by` and `stratify`."""

import pytest

import tfx_inspect
from tests.component.running import channel, examples, execute, payloads, tf, tfdv
from tests.writing import write
from tfx_inspect import InspectError


@pytest.fixture
def source(tmp_path):
    def trips(numbers):
        return [{"id": n, "fare": n / 10, "label": 7 if n == 778 else n % 2} for n in numbers]

    return examples(
        tmp_path / "in", {"train": trips(range(1000)), "eval": trips(range(1000, 1400))}
    )


def sampled(outputs, name):
    records = map(tf.train.Example.FromString, payloads(f"{outputs.sample.uri}/Split-train"))
    return [record.features.feature[name].int64_list.value[0] for record in records]


@pytest.mark.parametrize("stats_options", [None, tfdv.StatsOptions(num_top_values=3)])
def test_all_three_outputs_are_of_the_filtered_records(source, tmp_path, stats_options):
    outputs = execute(source, tmp_path, where="fare >= 90", stats_options=stats_options)
    assert outputs.report.splits == {"train": 100, "eval": 400}
    assert "fare >= 90" in repr(outputs.report)
    assert sampled(outputs, "id") == list(range(900, 1000))
    [statistics] = outputs.stats("train").datasets
    assert statistics.num_examples == 100
    assert tfdv.get_feature_stats(statistics, tfdv.FeaturePath(["fare"])).num_stats.min == 90


def test_groups_and_a_sample_with_every_class(source, tmp_path):
    outputs = execute(source, tmp_path, by="label", stratify="label", sample_size=5)
    assert outputs.report.groups == {"0": 699, "1": 700, "7": 1}
    assert sorted(sampled(outputs, "label")) == [0, 0, 1, 1, 7]


@pytest.mark.usefixtures("short_first_look")
def test_a_filter_whose_feature_changes_kind(source, tmp_path):
    write(tmp_path / "in/Split-train/later.gz", [{"id": 0.5}], "gzip")
    assert execute(source, tmp_path, where="id < 1").report.splits == {"train": 2, "eval": 0}


def test_mistakes(source, tmp_path):
    with pytest.raises(InspectError, match="Syntax error"):
        tfx_inspect.ExampleInspector(channel(), where="fare > > 1")
    for option in ("where", "by", "stratify"):
        with pytest.raises(InspectError, match="Did you mean 'label'"):
            execute(source, tmp_path, **{option: "labels"})
