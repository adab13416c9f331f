"""What `InteractiveContext.show` displays. Importing this module registers the views."""

from typing import Any

from tfx.orchestration.experimental.interactive import visualizations
from tfx.types import standard_artifacts

from tfx_inspect.component.artifact import InspectionReport


class _View(visualizations.ArtifactVisualization):
    def display(self, artifact: Any) -> Any:
        from tfx_inspect.component import beam_files  # noqa: F401
        from tfx_inspect.display import show

        show(artifact)


class ExamplesView(_View):
    """What `context.show` displays for Examples: their first records."""

    ARTIFACT_TYPE = standard_artifacts.Examples


class ReportView(_View):
    """What `context.show` displays for a report."""

    ARTIFACT_TYPE = InspectionReport


_registry = visualizations.get_registry()
_registry.register(ReportView)
# A view that the user has registered stays.
if _registry.get_visualization(standard_artifacts.Examples.TYPE_NAME) is None:
    _registry.register(ExamplesView)
