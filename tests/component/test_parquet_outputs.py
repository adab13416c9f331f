"""Both components on a table as Spark writes it: partitioned, and with INT96 times."""

import datetime

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from tests.component.running import clean, examples_at, execute


def test_partitions_and_far_times_reach_the_outputs(tmp_path):
    times = [datetime.datetime(9999, 12, 31), datetime.datetime(2020, 1, 1, 0, 0, 1)]
    for year in (2020, 2021):
        (folder := tmp_path / f"in/year={year}").mkdir(parents=True)
        pq.write_table(pa.table({"until": times}), folder / "a.parquet", flavor="spark")
    source = examples_at(tmp_path / "in", [])
    kept, _ = clean(source, tmp_path / "cleaner", drop="duplicates")
    stored = ds.ParquetFileFormat(coerce_int96_timestamp_unit="us")
    for output in (kept, execute(source, tmp_path / "inspector").sample):
        files = list(map(str, tmp_path.joinpath(output.uri, "Split-all").iterdir()))
        found = ds.dataset(sorted(files), format=stored).to_table().to_pydict()
        assert found == {"until": times * 2, "year": [2020, 2020, 2021, 2021]}
