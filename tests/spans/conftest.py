import pytest

import tfx_inspect
from tests.cli.conftest import cli  # noqa: F401
from tests.spans.days import day, saved


@pytest.fixture(scope="session")
def month(tmp_path_factory):
    """A folder with 21 days as `spans/span-N/data.parquet`, and as `reports/span-N.json`."""
    root = tmp_path_factory.mktemp("month")
    for number in range(21):
        path = saved(day(number), root / f"spans/span-{number}/data.parquet")
        tfx_inspect.inspect(path, sample_size=0).save(root / f"reports/span-{number}.json")
    return root
