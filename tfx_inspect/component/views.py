"""What `InteractiveContext.show` displays. Importing this module registers the views."""

from pathlib import PurePath
from typing import Any

from tfx.orchestration.experimental.interactive import visualizations
from tfx.types import standard_artifacts

from tfx_inspect.component.artifact import InspectionReport, RejectedExamples
from tfx_inspect.sources.artifacts import MADE_BY, artifacts_of, check_finished
from tfx_inspect.sources.statistics import STATISTICS_TYPE


class _View(visualizations.ArtifactVisualization):
    def display(self, artifact: Any) -> Any:
        from tfx_inspect.api.display import show
        from tfx_inspect.component import beam_files  # noqa: F401

        check_finished(artifacts_of(artifact)[0], _producer_of(artifact))
        show(artifact)


class ExamplesView(_View):
    """What `context.show` displays for Examples: their first records."""

    ARTIFACT_TYPE = standard_artifacts.Examples


class RejectedView(_View):
    """What `context.show` displays for what ExampleCleaner dropped and mended."""

    ARTIFACT_TYPE = RejectedExamples


class PredictionsView(_View):
    """What `context.show` displays for BulkInferrer's output: the first predictions."""

    ARTIFACT_TYPE = standard_artifacts.InferenceResult


class ReportView(_View):
    """What `context.show` displays for a report."""

    ARTIFACT_TYPE = InspectionReport


class StatisticsView(_View):
    """What `context.show` displays for statistics. Those of other components go to `theirs`."""

    ARTIFACT_TYPE = standard_artifacts.ExampleStatistics

    def __init__(self, theirs: Any = None) -> None:
        self._theirs = theirs

    def display(self, artifact: Any) -> Any:
        # A run that failed leaves neither the mark nor any splits, and we can at least say so.
        is_ours = artifact.has_custom_property(MADE_BY) or not artifact.split_names
        if is_ours or not self._theirs:
            return super().display(artifact)
        return self._theirs.display(artifact)


class _Views(dict[str, Any]):
    """The registry's views. Each new InteractiveContext registers TFX's own again."""

    def __setitem__(self, type_name: str, view: Any) -> None:
        super().__setitem__(
            type_name, StatisticsView(view) if type_name == STATISTICS_TYPE else view
        )


def _producer_of(artifact: Any) -> str:
    """A failed run leaves no name on its outputs, but their paths are ROOT/ID/KEY/RUN."""
    return artifact.producer_component or PurePath(artifact.uri).parent.parent.name


_registry = visualizations.get_registry()
_registry.visualizations = _Views(_registry.visualizations)
_registry.visualizations[STATISTICS_TYPE] = _registry.get_visualization(STATISTICS_TYPE)
_registry.register(ReportView)
_registry.register(RejectedView)
# A view that the user has registered stays.
for _view in (ExamplesView, PredictionsView):
    if _registry.get_visualization(_view.ARTIFACT_TYPE.TYPE_NAME) is None:
        _registry.register(_view)
