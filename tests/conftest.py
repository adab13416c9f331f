import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")


def pytest_addoption(parser):
    parser.addoption("--browser", choices=("chromium", "firefox"), default="chromium")


@pytest.fixture(scope="session")
def corpus():
    folder = os.environ.get("TFX_INSPECT_CORPUS")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set TFX_INSPECT_CORPUS to a folder of real files to run this test")
    return Path(folder)


@pytest.fixture
def short_first_look(monkeypatch):
    """The presample is each split's first file alone, so a later file can hold surprises."""
    monkeypatch.setattr("tfx_inspect.first_look.presample._MAX_FILES", 1)


def pytest_collection_modifyitems(items):
    """Marks the page's tests. The slowest files go first, so that none runs alone at the end."""
    for item in items:
        is_of_the_page = "report/html/" in item.nodeid and "browser" in item.fixturenames
        if is_of_the_page and not item.get_closest_marker("slow"):
            item.add_marker("browser")
    slow = ("test_manual.py", "component/", "pipelines/")
    items.sort(key=lambda item: not item.nodeid.removeprefix("tests/").startswith(slow))
