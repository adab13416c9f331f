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


class PredictionsView(_View):
    """What `context.show` displays for BulkInferrer's output: the first predictions."""

    ARTIFACT_TYPE = standard_artifacts.InferenceResult


class ReportView(_View):
    """What `context.show` displays for a report."""

    ARTIFACT_TYPE = InspectionReport


_registry = visualizations.get_registry()
_registry.register(ReportView)
# A view that the user has registered stays.
for _view in (ExamplesView, PredictionsView):
    if _registry.get_visualization(_view.ARTIFACT_TYPE.TYPE_NAME) is None:
        _registry.register(_view)
