"""Inspects each step of a pipeline's latest run, and says what it changed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from tfx_inspect.errors import InspectError, StorageError, quoted_list
from tfx_inspect.findings.measuring import scan_source
from tfx_inspect.options.declarations import Options
from tfx_inspect.report.build import build_contents
from tfx_inspect.report.diff import compare
from tfx_inspect.results.report import Contents, Transformation
from tfx_inspect.sources.metadata import latest_run
from tfx_inspect.sources.resolve import resolve
from tfx_inspect.util.printing import counted

_NAMED = 4


@dataclass(frozen=True)
class InspectedStep:
    """A component's report, or else the `problem`. `changes` are those since the step `before`."""

    component: str
    contents: Contents | None = None
    problem: str = ""
    before: str | None = None
    changes: tuple[str, ...] = ()


def inspected_run(metadata: Any, options: Options) -> list[InspectedStep]:
    """A step that cannot be inspected does not stop the others."""
    steps: dict[str, InspectedStep] = {}
    for each in latest_run(metadata):
        step = InspectedStep(each.component, None, each.problem, each.before)
        try:
            if each.artifacts:
                scan = scan_source(resolve(each.artifacts), options)
                step = replace(step, contents=build_contents(scan, needs="rows"), problem="")
        except StorageError:
            raise
        except InspectError as error:
            step = replace(step, problem=str(error))
        if step.contents and (earlier := each.before and steps[each.before].contents):
            step = replace(step, changes=tuple(_changes(earlier, step.contents)))
        steps[each.component] = step
    if not steps:
        raise InspectError(
            f"The latest run in {metadata} made no Examples. `tfx-inspect ls` lists earlier ones."
        )
    return list(steps.values())


def _changes(before: Contents, after: Contents) -> Iterator[str]:
    was, now = ({split.name: split.records or 0 for split in c.splits} for c in (before, after))
    if was == now:
        yield "the same count of records"
    for name in was | now:
        if name not in now or name not in was:
            yield f"{'no' if name in was else 'a new'} split {quoted_list([name])}"
        elif gained := now[name] - was[name]:
            yield f"{abs(gained):,} {'more' if gained > 0 else 'fewer'} in {quoted_list([name])}"
    if after.transform:
        yield from _derived(after.transform)
        return
    difference = compare(before, after)
    lists = {
        "added": difference.added,
        "removed": difference.removed,
        "retyped": [each.feature for each in difference.retyped],
        "values moved in": list(
            dict.fromkeys(each.feature for each in difference.moved if each.drift)
        ),
    }
    yield from (f"{what} {quoted_list(names, _NAMED)}" for what, names in lists.items() if names)


def _derived(made: Transformation) -> Iterator[str]:
    sources = {name for each in made.derivations for name in each.sources}
    same = sum(not each.steps for each in made.derivations)
    text = f"{counted(len(made.derivations), 'feature')} made from {len(sources):,}"
    yield text + f", {same:,} of them unchanged" * bool(same)
    if made.unused:
        yield f"nothing made from {quoted_list(made.unused, _NAMED)}"
