"""Another rate or channel count, silence and clipping.

Why it hurts: Such clips sound different to a model, do not batch, or give NaN when they are scaled.

Example: One of 40 clips is at 44,100 Hz, and the others at 16,000.

Remedy: Resample, mix or scale them like the rest. Dropping is safe for silence, unless that is a
class.
"""

from __future__ import annotations

from collections.abc import Iterator

from tfx_inspect.checks.base import Case, Check, Problem
from tfx_inspect.checks.common.scopes import with_role
from tfx_inspect.checks.common.traits import trait_case
from tfx_inspect.measures.config import Extra
from tfx_inspect.measures.scan import Scan
from tfx_inspect.roles.examined import trait_hits

RATE = Problem(
    "rate",
    "warning",
    "A sound has another rate than most.",
    "{feature} has {other} Hz in {some}, and mostly {usual} Hz.",
    "A model hears those at another speed and pitch. Resample them.",
)
CHANNELS = Problem(
    "channels",
    "warning",
    "A sound has another count of channels than most.",
    "{feature} has {other:#channel} in {some}, and mostly {usual:#channel}.",
    "They will not batch. Mix all to one count.",
)
SILENT = Problem(
    "silent",
    "warning",
    "A sound is silent.",
    "{feature} is silent in {some}.",
    "Scaling such a clip by its peak gives NaN. Unless silence is a class, drop them.",
)
OFF_SCALE = Problem(
    "off-scale",
    "warning",
    "A sound is on another scale, as integers are among floats.",
    "{feature} is on another scale in {some}.",
    "Some clips are floats from -1 to 1, and others integers. Convert all to one of them.",
)
CLIPPED = Problem(
    "clipped",
    "warning",
    "0.5% of a sound's samples are in flat runs at full volume.",
    "{feature} is clipped in {some}.",
    "It was recorded or scaled too loud, and is distorted. Write it again at a lower gain.",
)


def find(scan: Scan) -> Iterator[Case]:
    for feature in scan.with_roles("audio"):
        for problem in (RATE, CHANNELS):
            usual, *others = trait_hits(feature, problem.name) or [None]
            for other in others:
                figures = {"other": other, "usual": usual}
                yield trait_case(problem, feature, (problem.name, other), figures=figures)
        for problem, trait in ((SILENT, "silent"), (OFF_SCALE, "off scale"), (CLIPPED, "clipped")):
            yield trait_case(problem, feature, (trait, None))


scope = with_role("audio", "No feature holds audio.")
_PROBLEMS = (RATE, CHANNELS, SILENT, OFF_SCALE, CLIPPED)
CHECK = Check("odd-audio", __doc__, _PROBLEMS, find, (Extra.ROLES,), scope)
