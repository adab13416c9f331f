"""TFDV's statistics, shown as a report."""

import pyarrow as pa
import pytest

from tfx_inspect.report.figures import feature_figures
from tfx_inspect.report.from_statistics import statistics_contents

pytest.importorskip("tensorflow_data_validation")


def test_an_empty_list_is_not_shown_as_a_value(tmp_path):
    from tensorflow_data_validation.statistics.stats_impl import generate_statistics_in_memory

    batch = pa.record_batch(
        [pa.array([["A"], [], [], None, ["B"]]), pa.array([[1, 2], [], [3], [4, 5, 6], None])],
        ["company", "stops"],
    )
    (tmp_path / "Split-train").mkdir()
    stored = generate_statistics_in_memory(batch).SerializeToString()
    (tmp_path / "Split-train/FeatureStats.pb").write_bytes(stored)
    contents = statistics_contents(str(tmp_path))
    company, stops = (dict(feature_figures(feature, ["train"])) for feature in contents.features)
    assert (company["With values"], company["Empty"]) == ("2", "2 (40%)")
    assert contents.features[0].splits["train"].missing == 3
    assert (stops["With values"], stops["Empty"]) == ("under 4", "some")
    assert "'stops'" in contents.notes[0] and "'company'" not in contents.notes[0]
