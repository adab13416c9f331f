"""What one check saw in one split, before like cases are grouped into a finding."""

from dataclasses import dataclass

from tfx_inspect.model.finding import Severity
from tfx_inspect.sketches.hits import RecordHits


@dataclass(frozen=True)
class Observation:
    """Observations with the same code, severity and `advice` become one finding.

    Its message is the `detail` of the worst few, then the advice. So `detail` is a whole
    sentence that names the feature and gives figures, and `advice` gives the likely cause and
    the fix with neither.
    """

    code: str
    severity: Severity
    split: str | None
    feature: str | None
    hits: RecordHits
    detail: str
    advice: str
    approximate: bool = False
