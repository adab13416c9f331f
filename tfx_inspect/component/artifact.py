"""The components' own artifact types.

Vertex imports a type's name as a class path, and refuses a type that declares properties.
"""

from tfx.types import Artifact

from tfx_inspect.sources.artifacts import REJECTED
from tfx_inspect.sources.metadata import REPORT_TYPE


class InspectionReport(Artifact):
    """A folder with `report.json` and `report.html`. `tfx_inspect.inspect` opens it."""

    TYPE_NAME = REPORT_TYPE  # type: ignore[assignment]


class RejectedExamples(Artifact):
    """The records that ExampleCleaner dropped. `tfx_inspect.load` opens them.

    The files are laid out as in Examples, but no Resolver takes them for training data.
    `split_names`, `span` and `version` are custom properties.
    """

    TYPE_NAME = REJECTED  # type: ignore[assignment]
