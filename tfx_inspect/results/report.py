"""What an inspection found, as data. `report.json` is these classes, field for field.

Stored reports must open in every later release: add a field only with a default, and never
rename, retype or remove one without a migration.
"""

from dataclasses import dataclass, field
from typing import Literal

from msgspec import UNSET, UnsetType

from tfx_inspect.records.address import Location
from tfx_inspect.records.faults import Fault
from tfx_inspect.results import migrations
from tfx_inspect.results.finding import CheckResult, Finding
from tfx_inspect.results.rows import Cell, Row
from tfx_inspect.results.trend import Baselines


@dataclass(frozen=True, slots=True)
class Chart:
    """The bins of a feature's chart, shared by all splits.

    `measure` is what is binned: a numeric value, a category, the count of values in a record,
    or a value's characters, bytes or image width, or a role's own measure. A chart has either
    `categories`, or `edges` with one more edge than bins. A bin holds its lower edge, and the last
    its upper edge too.
    """

    measure: str
    edges: list[float] = field(default_factory=list)
    categories: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Bars:
    """One split's counts in a chart. `above` also holds the categories that have no bar."""

    counts: list[int]
    below: int = 0
    above: int = 0
    approximate: bool = False


@dataclass(frozen=True, slots=True)
class Spread:
    """Figures of finite numbers. `quantiles` are evenly spaced, from minimum to maximum."""

    minimum: int | float
    maximum: int | float
    mean: float
    deviation: float
    quantiles: list[int | float]
    approximate: bool = False  # Only the quantiles ever are.

    @property
    def median(self) -> int | float:
        return self.quantiles[len(self.quantiles) // 2]

    def __post_init__(self) -> None:
        if not self.quantiles:
            raise ValueError("a spread has no quantiles")


@dataclass(frozen=True, slots=True)
class Frequencies:
    """The commonest values as printed, with their counts, out of `total` values."""

    total: int
    distinct: int
    top: list[tuple[str, int]]
    approximate: bool = False


@dataclass(frozen=True)
class TextStats:
    """Free text. `coverage` pairs N with the share of its tokens among training's top N."""

    characters: Spread
    tokens: Spread
    vocabulary: Frequencies
    coverage: list[tuple[int, float]]
    unseen_in_training: float | None = None


@dataclass(frozen=True)
class PixelStats:
    """The range and the mean of the values in images. Each may be an estimate."""

    minimum: float
    maximum: float
    mean: float
    approximate_range: bool
    approximate_mean: bool


@dataclass(frozen=True)
class ImageStats:
    """Every image's header, and how many of the images were decoded in full."""

    count: int
    formats: dict[str, int]
    channels: dict[str, int]
    width: Spread | None
    height: Spread | None
    size: Spread | None
    decoded: int
    bad: int
    pixels: PixelStats | UnsetType = UNSET


@dataclass(frozen=True)
class MaskStats:
    """The commonest values of the `decoded` masks, each with its share of their pixels."""

    decoded: int
    distinct: int
    shares: list[tuple[int, float]]


@dataclass(frozen=True)
class BoxClass:
    """The boxes of one class: their count and mean size. Boxes with no class have the name ""."""

    name: str
    count: int
    width: float
    height: float


@dataclass(frozen=True)
class BoxStats:
    """Every sound box, with its commonest classes. Sizes are pixels, or shares of the image."""

    count: int
    in_pixels: bool
    width: Spread
    height: Spread
    classes: list[BoxClass]


@dataclass(frozen=True, slots=True)
class FeatureStats:
    """One feature in one split. `present`, `absent` and `no_kind` add up to the records."""

    present: int
    absent: int
    no_kind: int
    empty: int  # Present with no values.
    values: int
    min_count: int
    max_count: int
    nan: int = 0
    infinite: int = 0
    zeros: int = 0
    bars: Bars | None = None
    numbers: Spread | None = None
    lengths: Spread | None = None  # Bytes a value.
    frequencies: Frequencies | None = None
    text: TextStats | None = None
    images: ImageStats | None = None
    # Any other role's own statistics, as text by label. The JSON has no such key if there are none.
    figures: dict[str, str] | UnsetType = UNSET
    mask: MaskStats | UnsetType = UNSET
    boxes: BoxStats | UnsetType = UNSET
    measured: Spread | UnsetType = UNSET  # The chart's measure, if it is a role's own.
    # Records with the minimum and the maximum of `numbers`.
    extremes: tuple[Location | None, Location | None] | UnsetType = UNSET

    @property
    def records(self) -> int:
        return self.present + self.absent + self.no_kind

    @property
    def missing(self) -> int:
        """The records with no value, for whatever reason."""
        return self.absent + self.no_kind + self.empty


@dataclass(frozen=True, slots=True)
class Feature:
    """A feature, or with `sequence` a feature list, across the splits."""

    name: str
    kind: Literal["bytes", "float", "int", "mixed", "none"]
    role: str  # The name of its role, such as "number", "text" or "image".
    sequence: bool
    is_list: bool
    chart: Chart | None
    splits: dict[str, FeatureStats]
    layout: str | None = None  # How an image or tensor is stored, and how sure that is.
    redacted: bool = False
    class_names: dict[str, str] | UnsetType = UNSET  # For the commonest ids, as they are printed.
    caption: str | UnsetType = UNSET  # The feature that labels its pictures, or their boxes.
    drawn: list[str] | UnsetType = UNSET  # The features that its pictures show: boxes, a mask.


@dataclass(frozen=True)
class SplitSummary:
    """The size and storage of one split."""

    name: str
    records: int | None  # None in a preview, which does not count.
    files: int
    size: int  # Bytes on disk.
    payload: str  # "tf.Example", "tf.SequenceExample", or what else the records seem to be.
    compression: list[str]
    sampled: int


@dataclass(frozen=True)
class LeftOut:
    """What was left out of a report. Its verdict then does not speak for all the data."""

    splits: list[str] = field(default_factory=list)
    features: list[str] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)  # As "code" or "code:feature".
    pooled: list[str] = field(default_factory=list)  # Splits that were read as one.
    filters: list[str] = field(default_factory=list)  # Each as it follows "only the records".
    keys: list[str] = field(default_factory=list)  # Key features with no second split to look in.
    files: list[str] = field(default_factory=list)  # Files and folders that were not read.
    spans: list[str] = field(default_factory=list)  # Whole datasets that were read as one.

    def __bool__(self) -> bool:
        return any(vars(self).values())


@dataclass(frozen=True)
class Groups:
    """Statistics for each value of the feature `by`, over all splits.

    `records` has each group's count, by its name. In `features`, groups take the place of splits.
    """

    by: str
    records: dict[str, int]
    features: list[Feature]
    pooled: bool = False  # The rarer values are one group, "other".


@dataclass(frozen=True)
class Derivation:
    """A transformed feature, the raw features that it is made from, and what was applied."""

    name: str
    sources: list[str]
    steps: list[str]


@dataclass(frozen=True)
class TracedRow:
    """A raw record, and the `cells` that the graph makes of it.

    `result` is the report's row that has just those values, if there is one.
    """

    raw: Row
    cells: dict[str, Cell]
    result: Location | None = None


@dataclass(frozen=True)
class Transformation:
    """What Transform did. `raw_features` are of the `raw_records` that were read in each split."""

    raw_source: str
    graph: str
    derivations: list[Derivation]
    raw_features: list[Feature]
    raw_records: dict[str, int]
    all_read: bool
    unused: list[str]  # Raw features that nothing is made from.
    rows: list[TracedRow] = field(default_factory=list)
    note: str = ""  # Why there are no rows.


@dataclass(frozen=True)
class Contents:
    """A whole report. A `preview` holds some records only, and was not checked."""

    source: str
    splits: list[SplitSummary]
    features: list[Feature]
    rows: list[Row]
    findings: list[Finding] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    label: str | None = None
    code: str | None = None
    seed: int = 0
    deep: bool = False
    preview: bool = False
    notes: list[str] = field(default_factory=list)  # What was cut short or left out.
    produced_by: str = ""
    format_version: int = field(default_factory=migrations.format_version)
    left_out: LeftOut | UnsetType = UNSET  # The JSON has no such key if nothing was.
    groups: Groups | UnsetType = UNSET  # Nor this one, unless groups were asked for.
    checks: list[CheckResult] = field(default_factory=list)
    redacted: list[str] | UnsetType = UNSET  # The features whose values are left out, if any are.
    working_directory: str | UnsetType = UNSET  # Where relative paths start, if any are.
    origin: str | UnsetType = UNSET  # Which records a preview has, such as "the first 5".
    only_statistics: bool | UnsetType = UNSET  # It is of TFDV's statistics, and has no checks.
    label_guess: Literal["strong", "weak"] | UnsetType = UNSET  # Only if the label was guessed.
    transform: Transformation | UnsetType = UNSET
    span: int | UnsetType = UNSET  # TFX's number for the data, if it is not 0.
    baselines: Baselines | UnsetType = UNSET
    known_gone: list[str] | UnsetType = UNSET  # The known findings that were not found, if any.
    cleaning: str | UnsetType = UNSET  # What a cleaning did. The findings are then its steps.

    @property
    def records(self) -> int:
        """The readable records of all splits. It is 0 in a preview."""
        return sum(split.records or 0 for split in self.splits)
