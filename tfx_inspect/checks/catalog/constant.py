"""Features that never vary.

Why it hurts: A constant has nothing to learn from, and scaling it divides by zero.

Example: `country` is `NO` in all 5,000 records.

Remedy: Leave it out of the model, unless it should have varied. The size and format of images are
exempt.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from tfx_inspect.checks.base import Case, Check, Problem
from tfx_inspect.checks.common.scopes import unless_filtered
from tfx_inspect.checks.fixes import without_feature
from tfx_inspect.measures.scan import Scan
from tfx_inspect.measures.scanned_feature import ScannedFeature
from tfx_inspect.statistics.across import total
from tfx_inspect.statistics.feature import FeatureProfile
from tfx_inspect.util.printing import float_text

_MIN_RECORDS = 20
# These describe an image, and are constant by design.
_METADATA_WORDS = {"image", "height", "width", "depth", "channels", "shape", "format", "colorspace"}
# These tell a model or a decoder how to take the other features.
_SETTING_WORDS = {
    *("rate", "sr", "fps", "length", "len", "size", "dim", "num", "shape", "channels", "format"),
    *("encoding", "encoded", "dtype", "type", "version", "mask", "weight", "weights", "real"),
    *("segment", "token", "has", "order"),
}

CONSTANT = Problem(
    "constant",
    "info",
    f"At least {_MIN_RECORDS} records all have the same value.",
    "{feature} is always {value}.",
    "A constant has nothing to learn from, and scaling it divides by zero. Drop it.",
    "none",
    fix="drop the feature",
)
SETTING = replace(
    CONSTANT,
    name="setting",
    when="A constant feature is a list, or is named like a setting.",
    advice="That is fine unless it should vary. Code that reads the data may need it.",
    fix="",
)


@unless_filtered
def find(scan: Scan) -> Iterator[Case]:
    has_media = any(role.is_media for role in scan.config.roles.values())
    table = scan.features
    is_flat = (table.distinct <= 1) & (table.present == table.records)
    for feature in table.where(is_flat.all(axis=1) & ~table.is_media & ~table.is_label):
        if not (has_media and feature.words & _METADATA_WORDS):
            yield from _constant(scan, feature)


def _constant(scan: Scan, feature: ScannedFeature) -> Iterator[Case]:
    if any(numbers.minimum != numbers.maximum for numbers in feature.numbers().values()):
        return
    values = {value for profile in feature.splits.values() for value in _two_values(profile)}
    hits = feature.gather(lambda profile: profile.present)
    if len(values) != 1 or total(hits) < max(_MIN_RECORDS, feature.records):
        return
    if not any(p.empty or len(p.lengths.cases) > 1 for p in feature.splits.values()):
        is_setting = feature.is_list or feature.sequence or feature.words & _SETTING_WORDS
        problem = SETTING if is_setting else CONSTANT
        fix = None if is_setting else without_feature(scan, feature)
        yield Case(problem, feature.name, hits, values={"value": values.pop()}, fix=fix)


def _two_values(profile: FeatureProfile) -> set[str | bytes]:
    """The feature's values, with numbers as text, or any two if it has more."""
    values: set[str | bytes] = set()
    for kind, numbers in profile.numbers.items():
        ends = (numbers.minimum, numbers.maximum) if numbers.count else ()
        values |= {float_text(end) if kind == "float" else str(end) for end in ends}
        values |= {"NaN", "infinite"} if numbers.non_finite else set()
    if profile.strings and profile.strings.values.total:
        counter = profile.strings.values
        varies = not counter.exact or counter.distinct > 1
        values.update(("one", "another") if varies else [counter.top(1)[0].value])
    return values


CHECK = Check("constant", __doc__, (CONSTANT, SETTING), find, adds_counts=False)
