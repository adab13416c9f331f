"""The file of known findings: those that a team has seen, and lets through its gate."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from tfx_inspect.errors import InspectError
from tfx_inspect.options.rules import Severity
from tfx_inspect.storage import files
from tfx_inspect.storage.reading import read_file

FORMAT_VERSION = 1
_MAX_BYTES = 16 << 20

# A finding's code, problem, feature, split and rule.
KnownKey = tuple[str, str, str, str, str]


@dataclass(frozen=True)
class KnownFinding:
    """One problem of one feature, which affected `count` of so many `records` when it was accepted.

    `split` is set for checks that judge each split apart. `rule` is a rule's name, or else a hash
    of its expression, which may quote values.
    """

    code: str
    severity: Severity
    count: int
    records: int
    problem: str = ""
    feature: str = ""
    split: str = ""
    rule: str = ""

    def __post_init__(self) -> None:
        if self.count < 0 or self.records < 0:
            raise ValueError("A count cannot be negative")

    @property
    def key(self) -> KnownKey:
        return self.code, self.problem, self.feature, self.split, self.rule


@dataclass(frozen=True)
class _File:
    findings: list[KnownFinding]


def checked_known(argument: str, given: Any) -> tuple[KnownFinding, ...] | None:
    """The findings in the file. It is read at once, so that a pipeline carries them with it."""
    if given is None or (
        isinstance(given, tuple) and all(isinstance(e, KnownFinding) for e in given)
    ):
        return given
    if not isinstance(given, str | os.PathLike):
        raise InspectError(f"{argument} must be the path of a JSON file, not {given!r:.60}.")
    import msgspec

    if (file := files.file_at(path := files.plain_path(given))) is None:
        raise InspectError(
            f"There is no file of known findings at {path}. To write one, run `tfx-inspect check` "
            "with --known and --update-known."
        )
    if file.size > _MAX_BYTES:
        raise InspectError(f"{path} is over 16 MiB, which is too large for known findings.")
    try:
        plain = json.loads(read_file(path))
        version = plain.get("known_findings_version") if isinstance(plain, dict) else None
        if not isinstance(version, int) or version < 1:
            raise ValueError("it has no known_findings_version")
        findings = msgspec.convert(plain, _File).findings if version <= FORMAT_VERSION else None
        _refuse_unknown_keys(plain["findings"] if findings else ())
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise InspectError(f"{path} is not a file of known findings: {error}.") from None
    if findings is None:
        raise InspectError(
            f"{path} has format version {version}, and this tfx-inspect reads up to "
            f"{FORMAT_VERSION}. Upgrade tfx-inspect."
        )
    return tuple(findings)


def _refuse_unknown_keys(entries: Iterable[dict[str, Any]]) -> None:
    """A misspelt "feature" would otherwise name another finding."""
    for key in sorted(
        {key for entry in entries for key in entry} - {*KnownFinding.__annotations__}
    ):
        raise ValueError(f"a finding has the unknown key {key!r}")


def known_text(findings: Iterable[KnownFinding]) -> str:
    """The file's text, sorted and with a line for each finding, so that a review is easy."""
    order = "code", "problem", "feature", "split", "rule", "severity", "count", "records"
    entries = (
        {name: value for name in order if (value := getattr(each, name)) != ""}
        for each in sorted(findings, key=lambda each: each.key)
    )
    lines = ",".join(f"\n    {json.dumps(entry)}" for entry in entries)
    return f'{{\n  "known_findings_version": {FORMAT_VERSION},\n  "findings": [{lines}\n  ]\n}}\n'
