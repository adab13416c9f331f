"""A report's verdict for continuous integration: Markdown for a pull request, and JUnit XML."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable
from xml.etree import ElementTree

from tfx_inspect.report.text import all_clear, finding_counts, finding_text, verdict
from tfx_inspect.results.finding import CheckResult, Finding, Severity
from tfx_inspect.results.report import Contents
from tfx_inspect.util.printing import clipped, counted, visible_lines

# GitHub takes a comment of 65,536 characters.
_LISTED, _FINDING_CHARACTERS = 25, 2000
_WIDTH = 100
_NOT_XML = re.compile("[\ufffe\uffff]")


def markdown(contents: Contents, fail_on: Severity | None) -> str:
    """Whatever comes from the data is in a code block, where it cannot link, mention or format."""
    failing = [each for each in contents.findings if each.fails(fail_on)]
    passing = [each for each in contents.findings if not each.fails(fail_on)]
    outcome = finding_counts(contents.findings) or all_clear(contents)
    size = f"{counted(contents.records, 'record')}, {counted(len(contents.features), 'feature')}"
    parts = [
        f"### tfx-inspect {'failed' if failing else 'passed'}: {outcome}",
        _block(f"{clipped(contents.source, 300)}\n{size}\n{_wrapped(verdict(contents)[:4000])}"),
        *_listed(failing, _LISTED),
    ]
    if passing:
        title = f"{counted(len(passing), 'finding')} that the gate lets through"
        listed = _listed(passing, max(_LISTED - len(failing), 0))
        parts += [f"<details><summary>{title}</summary>", *listed, "</details>"]
    return "\n\n".join(parts)


def _listed(findings: list[Finding], limit: int) -> list[str]:
    blocks = [_block(finding_text(each)[:_FINDING_CHARACTERS]) for each in findings[:limit]]
    more = len(findings) - len(blocks)
    return blocks + ([f"And {more:,} more, which `tfx-inspect check` lists."] if more else [])


def _wrapped(text: str) -> str:
    return "\n".join(textwrap.fill(line, _WIDTH) for line in text.split("\n"))


def _block(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{visible_lines(text)}\n{fence}"


def junit(contents: Contents, fail_on: Severity | None) -> str:
    """One test for each check. It fails if one of its findings fails the gate."""
    suite = ElementTree.Element("testsuite", name=_xml_text(contents.source))
    checks = {each.code: each for each in contents.checks}
    for finding in contents.findings:  # The first release's reports list no checks.
        checks.setdefault(finding.code, CheckResult(finding.code, "found", ""))
    for code, check in checks.items():
        case = ElementTree.SubElement(suite, "testcase", classname="tfx-inspect", name=code)
        own = [each for each in contents.findings if each.code == code]
        if failing := [each for each in own if each.fails(fail_on)]:
            message = _xml_text(clipped(failing[0].message, 300))
            _add(
                case,
                "failure",
                map(finding_text, failing),
                message=message,
                type=failing[0].severity,
            )
        elif check.status == "skipped":
            ElementTree.SubElement(case, "skipped", message=_xml_text(check.reason))
        passing = [finding_text(each) for each in own if not each.fails(fail_on)]
        if lines := [
            *passing,
            *([check.reason] if check.reason and check.status != "skipped" else []),
        ]:
            _add(case, "system-out", lines)
    counts = {
        "tests": "testcase",
        "failures": "*/failure",
        "errors": "*/error",
        "skipped": "*/skipped",
    }
    suite.attrib |= {name: str(len(suite.findall(path))) for name, path in counts.items()}
    _add(suite, "system-out", [verdict(contents)])
    root = ElementTree.Element(
        "testsuites", {name: suite.attrib[name] for name in counts if name != "skipped"}
    )
    root.append(suite)
    ElementTree.indent(root)
    # In ASCII, with references for all else, it means the same whatever the terminal's encoding.
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root).decode()}'


def _add(parent: ElementTree.Element, tag: str, lines: Iterable[str], **attributes: str) -> None:
    ElementTree.SubElement(parent, tag, attributes).text = _xml_text("\n".join(lines))


def _xml_text(text: str) -> str:
    return _NOT_XML.sub("\ufffd", visible_lines(text))
