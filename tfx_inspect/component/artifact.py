"""The type of ExampleInspector's `report` output."""

from tfx.types import Artifact

from tfx_inspect.sources.metadata import REPORT_TYPE


class InspectionReport(Artifact):
    """A folder with `report.json` and `report.html`. `tfx_inspect.inspect` opens it."""

    # Vertex imports this name as a class path, and refuses a type that declares properties.
    TYPE_NAME = REPORT_TYPE  # type: ignore[assignment]
