"""The result of an inspection."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from tfx_inspect.errors import InspectError
from tfx_inspect.model.finding import Finding
from tfx_inspect.model.report import Contents
from tfx_inspect.report.html import render_fragment, render_page
from tfx_inspect.report.storage import to_json
from tfx_inspect.report.text import plain_text
from tfx_inspect.storage.output import atomic_output, check_output

_OWN_MARKS = (b'{"format_version":', b'<meta name="generator" content="tfx-inspect')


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
    def splits(self) -> dict[str, int]:
        """The count of readable records in each split."""
        return {split.name: split.records or 0 for split in self.contents.splits}

    def to_html(self) -> str:
        """A whole page that uses no network."""
        return render_page(self.contents)

    def to_json(self) -> str:
        return to_json(self.contents)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Writes an `.html` page, or a `.json` file that `inspect` opens again.

        An earlier report at `path` is replaced. Any other file needs `overwrite`.
        """
        check_report_path(path, overwrite=overwrite)
        text = self.to_json() if Path(path).suffix.lower() == ".json" else self.to_html()
        with atomic_output(path) as draft:
            draft.write_text(text, encoding="utf-8", errors="backslashreplace")

    def __repr__(self) -> str:
        return plain_text(self.contents)

    def _repr_html_(self) -> str:
        return render_fragment(self.contents)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/html": self._repr_html_(), "text/plain": repr(self)}


def check_report_path(
    path: str | os.PathLike[str], inputs: Any = (), overwrite: bool = False
) -> None:
    """Refuses a path that a report should not be written to. It is cheap, so call it first."""
    target = Path(path)
    check_output(target, inputs, overwrite=True)
    if target.suffix.lower() not in (".html", ".htm", ".json") or target.is_dir():
        raise InspectError(
            f"A report's path must be a file that ends in .html or .json, not {path}."
        )
    if target.is_file() and not overwrite:
        with open(target, "rb") as stream:
            start = stream.read(1024)
        check_output(target, overwrite=any(mark in start for mark in _OWN_MARKS))
