"""A command's flags, applied to a report that was made earlier."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from tfx_inspect.checks.run import is_ignored
from tfx_inspect.cli.request import Request
from tfx_inspect.errors import InspectError, unknown_name
from tfx_inspect.model.finding import Finding
from tfx_inspect.model.report import Contents
from tfx_inspect.options.declarations import OPTIONS
from tfx_inspect.util.arguments import names_from


def narrowed(contents: Contents, request: Request) -> Contents:
    """Splits, features and findings can be left out. All else would take a new scan."""
    _refuse_scan_flags(contents, request)
    options = request.options()
    splits = _chosen("split", request.splits, [split.name for split in contents.splits])
    features = _chosen("feature", options.features or (), [f.name for f in contents.features])

    def is_wanted(finding: Finding) -> bool:
        about: list[str | None] = [*finding.features] or [finding.feature]
        if finding.split is not None and request.splits and finding.split not in splits:
            return False
        return any(
            (name is None or not options.features or name in features)
            and not is_ignored(options.ignore, finding.code, name)
            for name in about
        )

    return replace(
        contents,
        splits=[split for split in contents.splits if split.name in splits],
        features=[
            replace(f, splits={name: stats for name, stats in f.splits.items() if name in splits})
            for f in contents.features
            if f.name in features
        ],
        rows=[
            replace(
                row,
                cells={name: cell for name, cell in row.cells.items() if name in features},
                namesakes={name: cell for name, cell in row.namesakes.items() if name in features},
            )
            for row in contents.rows
            if row.address.split in splits
        ],
        findings=list(filter(is_wanted, contents.findings)),
        label=contents.label if contents.label in features else None,
    )


def with_features(reports: list[Contents], given: Sequence[str]) -> list[Contents]:
    """The reports with only the named features, each of which some report must have."""
    known = list(dict.fromkeys(f.name for contents in reports for f in contents.features))
    names = _chosen("feature", given, known)
    return [replace(c, features=[f for f in c.features if f.name in names]) for c in reports]


def _chosen(what: str, given: Sequence[str], known: list[str]) -> set[str]:
    names = names_from(given, known)
    for name in names:
        if name not in known:
            raise unknown_name(what, name, known)
    return set(names or known)


def _refuse_scan_flags(contents: Contents, request: Request) -> None:
    for name in request.given:
        option = OPTIONS[name]
        if option.changes_scan and option.flag and not (name == "deep" and contents.deep):
            raise InspectError(
                f"{option.flag.name} needs the records, and {request.paths[0]} is a stored report. "
                f"It was made from {contents.source}."
            )
