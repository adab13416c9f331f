"""Writes docs/checks.md from the checks' own text."""

from pathlib import Path

from tfx_inspect.checks.explaining import manual_page
from tfx_inspect.checks.registry import all_checks

if __name__ == "__main__":
    Path(__file__).parents[1].joinpath("docs/checks.md").write_text(manual_page(all_checks()))
