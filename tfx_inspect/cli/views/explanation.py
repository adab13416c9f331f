"""The documentation of the checks, for a terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tfx_inspect.checks.base import Check
from tfx_inspect.checks.explaining import problems_of, remedy_of, sections
from tfx_inspect.cli.views.terminal import TableColumn, paragraph, styled, table


def checks_view(checks: Sequence[Check]) -> list[str]:
    checks = sorted(checks, key=lambda check: check.code)
    codes = TableColumn("", [check.code for check in checks], "strong")
    return table([codes, TableColumn("", [check.about for check in checks], least=20)])


def explanation_view(check: Check) -> Iterator[str]:
    yield styled(check.code, "strong")
    yield from paragraph(f"{check.about}.", indent=2)
    for title, text in sections(check):
        yield from ["", styled(title, "strong"), *paragraph(text, indent=2)]
    yield from ["", styled("Problems", "strong")]
    for problem in problems_of(check):
        name, severity = f"{check.code}/{problem.name}", problem.severity
        cleaning = styled(f"  remedy: {remedy_of(problem)}", "faint")
        yield f"  {styled(name, 'name')}  {styled(severity, severity)}{cleaning}"
        yield from paragraph(problem.when, indent=4)
