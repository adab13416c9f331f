"""Plain lists: tokens, and artifacts."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from tfx_inspect.cli.views.charts import bar
from tfx_inspect.cli.views.terminal import TableColumn, is_terminal, nearby, size, styled, table
from tfx_inspect.sources.artifacts import REJECTED
from tfx_inspect.sources.metadata import REPORT_TYPE, ListedArtifact
from tfx_inspect.util.printing import counted

_TOKENS_ON_SCREEN = 20
_SHORT_TYPES = {REPORT_TYPE: "report", REJECTED: "rejected"}
_BAR_WIDTH = 30


def tokens_view(counts: Mapping[str, int], shorten: bool) -> Iterator[str]:
    tokens = list(counts)[: _TOKENS_ON_SCREEN if shorten and is_terminal() else None]
    yield from table(
        [
            TableColumn("token", tokens, least=30),
            TableColumn("count", [f"{counts[token]:,}" for token in tokens], right=True),
            TableColumn(
                "", [bar(counts[t], counts[tokens[0]], _BAR_WIDTH) for t in tokens], "chart"
            ),
        ]
    )
    if len(tokens) < len(counts):
        more = counted(len(counts) - len(tokens), "more token")
        yield styled(f"… and {more}. Use --size, --json or -o for them.", "faint")


def artifacts_view(artifacts: Sequence[ListedArtifact]) -> Iterator[str]:
    """A path is there to be copied, so it is never cut. It takes its own line if it must."""
    kinds = [_SHORT_TYPES.get(a.type_name, a.type_name) for a in artifacts]
    paths = TableColumn("path", [nearby(artifact.uri) for artifact in artifacts], "faint")
    columns = [
        TableColumn("id", [str(artifact.id) for artifact in artifacts], right=True),
        TableColumn("type", kinds),
        TableColumn("producer", [artifact.producer for artifact in artifacts], "name"),
        TableColumn("splits", [", ".join(artifact.splits) for artifact in artifacts]),
        TableColumn("time", [f"{a.time.astimezone():%Y-%m-%d %H:%M:%S}" for a in artifacts]),
    ]
    if not is_terminal() or sum(c.natural + 2 for c in [*columns, paths]) <= size().columns:
        yield from table([*columns, paths])
        return
    titles, *lines = table(columns)
    yield titles
    for line, path in zip(lines, paths.spans, strict=True):
        yield from [line, " " * (columns[0].natural + 2) + styled(*path)]
