"""The steps of a pipeline's run, one below another."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence

from tfx_inspect.cli.views.summary import findings_brief
from tfx_inspect.cli.views.terminal import paragraph, styled
from tfx_inspect.report.run import InspectedStep
from tfx_inspect.util.printing import counted


def run_view(root: str, steps: Sequence[InspectedStep]) -> Iterator[str]:
    yield f"{styled(root, 'strong')}  {styled('the latest run', 'faint')}"
    for number, step in enumerate(steps, 1):
        yield from ["", f"{styled(f'{number}.', 'faint')} {styled(step.component, 'name')}"]
        if (contents := step.contents) is None:
            yield from paragraph(step.problem, indent=3, style="error")
            continue
        splits = ", ".join(f"{split.name} {split.records or 0:,}" for split in contents.splits)
        records, features = counted(contents.records, "record"), len(contents.features)
        yield from paragraph(f"{records} ({splits}) · {counted(features, 'feature')}", indent=3)
        if step.changes:
            yield from paragraph(f"Since {step.before}: {'; '.join(step.changes)}.", indent=3)
        yield from findings_brief(contents, indent=3)
    if found := [step.component for step in steps if step.contents and step.contents.findings]:
        command = shlex.join(["tfx-inspect", "check", root, "--component", found[-1]])
        yield from ["", styled(f"Findings in full: {command}", "faint")]
