"""One component's outputs over all the runs of a pipeline."""

from __future__ import annotations

from typing import Any

from tfx_inspect.errors import InspectError, quoted_list, unknown_name
from tfx_inspect.sources.artifacts import EXAMPLES, FAILED, SAMPLE, StoredArtifact, span_number
from tfx_inspect.sources.editions import natural_order
from tfx_inspect.sources.metadata import REPORT_TYPE, executions_of
from tfx_inspect.sources.mlmd import Execution
from tfx_inspect.sources.statistics import STATISTICS_TYPE
from tfx_inspect.storage import files


def artifacts_over_time(metadata: Any, component: str | None) -> list[StoredArtifact]:
    """The reports, or else the statistics or Examples, of one component. The oldest is first.

    With no `component` it is the first that made reports, or else the first that made Examples.
    The reports of runs that a gate stopped are among them.
    """
    executions = executions_of(metadata)
    names = list(dict.fromkeys(each.component for each in executions))
    if component is not None and component not in names:
        raise unknown_name("component", component, names)
    types = (REPORT_TYPE, STATISTICS_TYPE, EXAMPLES) if component else (REPORT_TYPE, EXAMPLES)
    for type_name in types:
        for name in [component] if component else names:
            if found := _outputs(executions, name, type_name):
                return found
    raise InspectError(
        f"{component or 'This pipeline'} has left no reports, statistics or Examples. The "
        f"components are {quoted_list(names, 20)}."
    )


def _outputs(executions: list[Execution], component: str, type_name: str) -> list[StoredArtifact]:
    spans = {
        output.artifact_id: span_number(output.artifact)
        for each in executions
        for output in each.outputs
    }
    roots = {
        output.artifact.uri.rsplit("/", 3)[0]: None
        for each in executions
        for output in each.outputs
        if f"/{each.component}/" in output.artifact.uri
    }
    found: dict[str, StoredArtifact] = {}
    for run in (each for each in executions if each.component == component):
        own = [
            o.artifact
            for o in run.outputs
            if run.succeeded and f"/{component}/" in o.artifact.uri
            if o.artifact.type_name == type_name and SAMPLE not in o.artifact.properties
        ]
        if type_name == REPORT_TYPE and not run.succeeded:
            kept = (files.join(root, component, "report", f"{run.id}{FAILED}") for root in roots)
            own = [StoredArtifact(REPORT_TYPE, uri, {}) for uri in kept]
        span = max(filter(None, map(spans.get, run.inputs)), default=0)
        for artifact in sorted(own, key=lambda each: natural_order(each.uri))[-1:]:
            if files.is_folder(artifact.uri):
                properties = {**artifact.properties, "span": span_number(artifact) or span}
                found[artifact.uri] = StoredArtifact(type_name, artifact.uri, properties)
    return list(found.values())
