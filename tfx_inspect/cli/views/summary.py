"""A report on one screen, and its findings in full."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

from tfx_inspect.cli.views import terminal
from tfx_inspect.cli.views.features import overview_table
from tfx_inspect.cli.views.terminal import Span, TableColumn, cut, paragraph, styled, table
from tfx_inspect.records.address import place_text
from tfx_inspect.report.html.heading import heading_of
from tfx_inspect.report.html.order import display_order
from tfx_inspect.report.text import (
    all_clear,
    checked_text,
    finding_counts,
    full_message,
    left_out_text,
)
from tfx_inspect.results.finding import CheckResult
from tfx_inspect.results.report import Contents
from tfx_inspect.sources.source import DEFAULT_SPLIT
from tfx_inspect.util.printing import counted

_FINDINGS, _ERRORS_IN_FULL = 5, 2
_FEWEST_FEATURES = 8
_PROMPT_LINES = 2
_STATUS_STYLES = {"found": "warning", "partial": "caution", "passed": "good", "skipped": "faint"}


def heading(contents: Contents, title: str | None = None) -> list[str]:
    facts = " · ".join(" ".join(fact).strip() for fact in heading_of(contents).facts)
    title = title or contents.source
    if terminal.is_terminal():
        title = cut(title, terminal.size().columns, keep_end=True)
    return [styled(title, "strong"), *paragraph(facts)]


def summary_view(contents: Contents, height: int, title: str | None = None) -> list[str]:
    """It shows as many features as fit in `height` lines."""
    top = heading(contents, title)
    if [split.name for split in contents.splits] != [DEFAULT_SPLIT]:
        top += paragraph(" · ".join(f"{s.name} {s.records or 0:,}" for s in contents.splits))
    bottom = ["", *findings_brief(contents)]
    if not contents.features:
        return top + bottom
    room = max(height - len(top) - len(bottom) - 2 - _PROMPT_LINES, _FEWEST_FEATURES)
    features = (
        contents.features if len(contents.features) <= room else contents.features[: room - 1]
    )
    middle = ["", *overview_table(features, display_order(contents))]
    if more := len(contents.features) - len(features):
        note = f"… and {counted(more, 'more feature')}, which `tfx-inspect stats` shows"
        middle.append(styled(note, "faint"))
    return top + middle + bottom


def _verdict(contents: Contents, indent: int = 0) -> list[str]:
    findings = contents.findings
    style = "info" if findings or contents.left_out else "good"
    style = next((finding.severity for finding in findings if not finding.known), style)
    lines = [" " * indent + styled(finding_counts(findings) or all_clear(contents), style)]
    lines += paragraph(left_out_text(contents), indent=indent) if contents.left_out else []
    return lines + (
        paragraph(checked_text(contents), indent=indent, style="faint") if contents.checks else []
    )


def findings_brief(contents: Contents, indent: int = 0) -> list[str]:
    """The verdict, the first errors in full, and a line for each of the next few findings."""
    findings = contents.findings
    shown = findings[:_FINDINGS]
    errors = [finding for finding in shown if finding.fails("error")][:_ERRORS_IN_FULL]
    lines, margin = [], " " * (indent + 2)
    for error in errors:
        lines += [
            margin + styled(error.code, "error"),
            *paragraph(error.message, indent=indent + 4),
        ]
    rest = shown[len(errors) :]
    codes = TableColumn("", [Span(f.code, "faint" if f.known else f.severity) for f in rest])
    lines += table(
        [codes, TableColumn("", [finding.message for finding in rest], least=20)], indent=indent + 2
    )
    if len(findings) > len(shown):
        lines.append(styled(f"{margin}… and {len(findings) - len(shown)} more", "faint"))
    return [*_verdict(contents, indent), *lines]


def findings_view(contents: Contents, verbose: bool = False) -> Iterator[str]:
    """With `verbose`, every case of a grouped finding has its line, and so has every check."""
    for finding in contents.findings:
        split = None if finding.split == DEFAULT_SPLIT else finding.split
        where = " · ".join(name for name in (split, finding.feature) if name is not None)
        title = f"{styled(finding.severity, finding.severity)} {styled(finding.code, 'strong')}"
        title = (
            styled(f"known {finding.severity} {finding.code}", "faint") if finding.known else title
        )
        yield f"{title}  {styled(where, 'name')}".rstrip()
        yield from paragraph(full_message(finding), indent=2)
        for detail in finding.details if verbose else ():
            yield from paragraph(detail.message, indent=4)
        records = sorted(set(finding.records), key=lambda record: (record.file, record.index))
        for file, group in groupby(records, lambda record: record.file):
            places = ", ".join(f"#{r.index}{place_text(r.offset, r.line)}" for r in group)
            yield from paragraph(f"{file}: {places}", indent=4, style="faint")
        if finding.clean:  # It is never wrapped, so that it can be copied.
            yield f"  {styled(f'To {finding.remedy}:', 'faint')} {styled(finding.clean)}"
        yield ""
    if verbose and contents.checks:
        yield from [*_checks_table(contents.checks), ""]
    yield from _verdict(contents)


def _checks_table(checks: list[CheckResult]) -> list[str]:
    checks = sorted(checks, key=lambda check: list(_STATUS_STYLES).index(check.status))
    statuses = [Span(check.status, _STATUS_STYLES[check.status]) for check in checks]
    return table(
        [
            TableColumn("check", [check.code for check in checks]),
            TableColumn("", statuses),
            TableColumn("", [check.reason or check.about for check in checks], "faint", least=20),
        ]
    )
