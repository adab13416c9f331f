"""A report as plain text, for `repr`, logs, and notebooks that show no HTML."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Sequence

from tfx_inspect.errors import quoted_list
from tfx_inspect.report.figures import headline_figures
from tfx_inspect.report.labels import cell_text, gap_text
from tfx_inspect.results.finding import SEVERITIES, Finding
from tfx_inspect.results.report import Contents, Feature, LeftOut
from tfx_inspect.results.rows import Cell, Row
from tfx_inspect.util.printing import clipped, counted, visible

ONLY_STATISTICS = "Statistics, not checked"

_WIDTH = 100
_FINDINGS = 10
_ROWS = 3
_PREVIEW_ROWS = 10
_CELL_CHARACTERS = 40
_FEATURES = 30
_LISTED_FEATURES = 100
_NAMES_LEFT_OUT, _GONE = 4, 10
_FILTER_CHARACTERS = 500


def finding_counts(findings: Sequence[Finding]) -> str:
    """Such as `1 error, 2 notes, 3 known`."""
    counts = Counter(finding.severity for finding in findings if not finding.known)
    known = len(findings) - counts.total()
    nouns = {"error": "error", "warning": "warning", "info": "note"}
    parts = [counted(counts[level], nouns[level]) for level in SEVERITIES if counts[level]]
    return ", ".join([*parts, *([f"{known:,} known"] if known else [])])


def all_clear(contents: Contents) -> str:
    """The verdict where there is no finding."""
    return "No findings in what was checked" if contents.left_out else "No problems found"


def checked_text(contents: Contents) -> str:
    """A line on what was checked, and on what could hide a fault. Old reports do not know."""
    checks = contents.checks
    if not checks:
        return ""
    ran = sum(check.status != "skipped" for check in checks)
    taken = "guessed as" if contents.label_guess else "as"
    label = f", with {quoted_list([contents.label])} {taken} the label" if contents.label else ""
    reasons = dict.fromkeys(check.reason for check in checks if check.notable)
    gone = quoted_list(contents.known_gone or (), _GONE)
    gone = gone and f"No longer found, and so to be removed from the known findings: {gone}."
    return " ".join([f"Ran {ran} of {len(checks)} checks{label}.", *reasons, gone]).rstrip()


def left_out_text(contents: Contents) -> str:
    """A sentence or two on what the verdict does not cover, or nothing."""
    left_out = contents.left_out or LeftOut()
    named = {"split": left_out.splits, "feature": left_out.features, "finding": left_out.findings}
    parts = [
        f"the {noun if len(names) == 1 else noun + 's'} {quoted_list(names, _NAMES_LEFT_OUT)}"
        for noun, names in named.items()
        if names
    ]
    if left_out.files:
        parts.append(quoted_list(left_out.files, _NAMES_LEFT_OUT))
    if left_out.spans:
        spans = quoted_list(left_out.spans, _NAMES_LEFT_OUT)
        parts.append(f"any change between the pooled {spans}, which `tfx-inspect history` shows")
    if left_out.pooled:
        parts.append(f"any comparison of {quoted_list(left_out.pooled, _NAMES_LEFT_OUT)}")
    if left_out.keys:
        keys = quoted_list(left_out.keys, _NAMES_LEFT_OUT)
        parts.append(f"whether {keys} spans splits, since there is only one")
    rest = f"Left out: {'; '.join(parts)}." if parts else ""
    return f"{filter_text(contents)} {rest}".strip()


def filter_text(contents: Contents) -> str:
    """A sentence on which records the report is of, or nothing if it is of all."""
    filters = (contents.left_out or LeftOut()).filters
    texts = (
        clipped(" ".join(map(str.strip, text.splitlines())), _FILTER_CHARACTERS) for text in filters
    )
    return f"Only the records {' and '.join(texts)}." if filters else ""


def origin_text(contents: Contents) -> str:
    """A sentence on which records a preview has."""
    return f"Records: {visible(contents.origin)}." if contents.origin else ""


def verdict(contents: Contents) -> str:
    if contents.only_statistics:
        return ONLY_STATISTICS
    outcome = finding_counts(contents.findings) or all_clear(contents)
    outcome = f"{outcome}. {left_out_text(contents)}" if contents.left_out else outcome
    checked = textwrap.fill(checked_text(contents), _WIDTH, break_on_hyphens=False)
    return f"{outcome}\n{checked}".rstrip()


def full_message(finding: Finding) -> str:
    return f"{finding.message} {finding.since_known}".rstrip()


def finding_text(finding: Finding) -> str:
    known = "known " if finding.known else ""
    text = f"{known}{finding.severity} [{finding.code}] {visible(full_message(finding))}"
    text = textwrap.fill(
        text, _WIDTH, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
    )
    return (
        f"{text}\n    To {visible(finding.remedy)}: {visible(finding.clean)}"
        if finding.clean
        else text
    )


def plain_text(contents: Contents) -> str:
    lines = [visible(contents.source)]
    if not contents.preview:
        records = contents.records
        splits = ", ".join(f"{visible(s.name)} {s.records or 0:,}" for s in contents.splits)
        lines.append(
            f"{counted(records, 'record')} ({splits}), {counted(len(contents.features), 'feature')}"
        )
        lines += [verdict(contents), *map(finding_text, contents.findings[:_FINDINGS])]
        if len(contents.findings) > _FINDINGS:
            lines.append(f"and {len(contents.findings) - _FINDINGS} more; see .findings")
    else:
        lines += [visible(step.message) for step in contents.findings]
        lines += filter(None, (filter_text(contents), origin_text(contents)))
    if groups := contents.groups:
        sizes = ", ".join(f"{clipped(name, 40)} {n:,}" for name, n in groups.records.items())
        lines.append(textwrap.fill(f"By {visible(groups.by)}: {sizes}", _WIDTH))
    for split in contents.splits:
        rows = [row for row in contents.rows if row.address.split == split.name]
        rows = [row for row in rows if row.reason in ("sample", "first")]
        shown = rows[: _PREVIEW_ROWS if contents.preview else _ROWS]
        if shown:
            cut = f", of {len(rows):,}" if contents.preview and len(rows) > len(shown) else ""
            lines += ["", f"{visible(split.name)}: {counted(len(shown), 'record')} shown{cut}"]
            lines += _table(shown, contents.features)
    if contents.only_statistics:
        lines += ["", *_aligned(statistics_table(contents))]
    return "\n".join([*lines, *map(visible, contents.notes)])


def _table(rows: list[Row], features: list[Feature]) -> list[str]:
    """A line for each feature and a column for each record, since features outnumber rows."""
    if any(row.outline is not None for row in rows):
        return [f"  {clipped(row.outline or '', _WIDTH)}" for row in rows]
    table = [
        [
            clipped(f.name, _CELL_CHARACTERS),
            *(_cell(row.cell(f.name, f.sequence)) for row in rows),
        ]
        for f in features[:_FEATURES]
    ]
    rest = len(features) - _FEATURES
    return [*_aligned(table), *([f"  and {counted(rest, 'more feature')}"] if rest > 0 else [])]


def statistics_table(contents: Contents) -> list[list[str]]:
    """A heading, and then a line for each feature with its main figures in each split."""
    splits = [split.name for split in contents.splits]
    table = [["feature", *(clipped(name, _CELL_CHARACTERS) for name in splits)]]
    for feature in contents.features[:_LISTED_FEATURES]:
        lines = headline_figures(feature, splits)
        cells = (
            ", ".join(f"{x[0]} {x[at]}" for x in lines if x[at]) for at in range(1, len(table[0]))
        )
        table.append([clipped(feature.name, _CELL_CHARACTERS), *cells])
    rest = len(contents.features) - _LISTED_FEATURES
    return table + ([[f"and {rest:,} more", *[""] * len(splits)]] if rest > 0 else [])


def _aligned(table: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return [("  " + "  ".join(map(str.ljust, line, widths))).rstrip() for line in table]


def _cell(cell: Cell | None) -> str:
    gap = gap_text(cell)
    if cell is None or gap:
        return "[]" if gap == "[]" else f"({gap})"
    return cell_text(cell, _CELL_CHARACTERS)
