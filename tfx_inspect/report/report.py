"""The result of an inspection."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from tfx_inspect.errors import InspectError
from tfx_inspect.report.frames import findings_frame, statistics_frame
from tfx_inspect.report.html import render_fragment, render_page
from tfx_inspect.report.storage import JSON_MARK, PAGE_MARK, to_json
from tfx_inspect.report.text import plain_text
from tfx_inspect.results.finding import CheckResult, Finding
from tfx_inspect.results.report import Contents
from tfx_inspect.storage import files
from tfx_inspect.storage.output import (
    already_exists,
    check_output,
    check_outside_splits,
    write_file,
)
from tfx_inspect.storage.reading import open_binary

if TYPE_CHECKING:
    import pandas as pd


class Report:
    """Records, statistics and findings. It displays itself in a notebook.

    `contents` holds everything that `report.json` does, as dataclasses of the same shape.
    """

    contents: Contents

    def __init__(self, contents: Contents) -> None:
        self.contents = contents

    @property
    def findings(self) -> list[Finding]:
        """What will hurt training, worst first."""
        return list(self.contents.findings)

    @property
    def checks(self) -> list[CheckResult]:
        """Every check, with its status and the reason for it."""
        return list(self.contents.checks)

    @property
    def splits(self) -> dict[str, int]:
        """The count of readable records in each split."""
        return {split.name: split.records or 0 for split in self.contents.splits}

    @property
    def groups(self) -> dict[str, int]:
        """The count of records in each group, if `by` was given. `contents.groups` has the rest."""
        return dict(self.contents.groups.records) if self.contents.groups else {}

    def findings_to_pandas(self) -> pd.DataFrame:
        """A row for each finding."""
        return findings_frame(self.contents)

    def statistics_to_pandas(self) -> pd.DataFrame:
        """A row for each feature in each split, with its counts and main figures."""
        return statistics_frame(self.contents)

    def to_html(self) -> str:
        """A whole page that uses no network."""
        return render_page(self.contents)

    def to_json(self) -> str:
        """The text of `report.json`."""
        return to_json(self.contents)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Writes an `.html` page, or a `.json` file that `inspect` opens again.

        `path` may be a URI. An earlier report there is replaced. Any other file needs `overwrite`.
        """
        path = files.plain_path(path)
        check_report_path(path, overwrite=overwrite)
        text = self.to_json() if path.lower().endswith(".json") else self.to_html()
        write_file(path, text.encode(errors="backslashreplace"))

    def __repr__(self) -> str:
        return plain_text(self.contents)

    def _repr_html_(self) -> str:
        return render_fragment(self.contents)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/html": self._repr_html_(), "text/plain": repr(self)}


def check_page_path(path: str, overwrite: bool = False) -> None:
    """As `check_report_path`, for what has no form as JSON."""
    if not path.lower().endswith((".html", ".htm")):
        raise InspectError(f"A history's path must be a file that ends in .html, not {path}.")
    check_report_path(path, overwrite=overwrite)


def check_report_path(path: str, inputs: Any = (), overwrite: bool = False) -> None:
    """Refuses a path that a report should not be written to. It is cheap, so call it first."""
    if not files.is_uri(path):
        check_output(path, inputs, overwrite=True)
    check_outside_splits(path)
    if not path.lower().endswith((".html", ".htm", ".json")) or files.is_folder(path):
        raise InspectError(
            f"A report's path must be a file that ends in .html or .json, not {path}."
        )
    if not overwrite and files.file_at(path):
        with open_binary(path) as stream:
            start = stream.read(1024)
        if not start.startswith(JSON_MARK) and PAGE_MARK not in start:
            raise already_exists(path)
