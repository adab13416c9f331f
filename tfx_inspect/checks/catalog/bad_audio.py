"""Audio that is cut, or that decode_wav refuses.

Why it hurts: Decoding stops training there, or silently gives less than the clip.

Example: 38 WAV files are 16-bit PCM, and two are 24-bit, which `tf.audio.decode_wav` does not take.

Remedy: Convert them or write them again. Dropping is safe for clips that are cut, and a needless
loss for those in another form.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from tfx_inspect.checks.base import Case, Check, Problem
from tfx_inspect.checks.common.scopes import with_role
from tfx_inspect.checks.common.traits import trait_case
from tfx_inspect.measures.config import Extra
from tfx_inspect.measures.scan import Scan
from tfx_inspect.roles.examined import trait_hits
from tfx_inspect.statistics.across import total

UNREADABLE = Problem(
    "unreadable",
    "error",
    "A sound is cut short, does not decode, or holds NaN.",
    "{feature} {how} in {some}.",
    "Decoding fails there, or silently gives less. Write those again, or drop them.",
    stops_reading=True,
)
REFUSED = Problem(
    "refused",
    "warning",
    "`tf.audio.decode_wav` refuses some of the WAV files.",
    "{feature} is {how} in {some}.",
    "tf.audio.decode_wav takes only plain 16-bit PCM, and fails on those. Convert them, or decode "
    "with another library.",
)
ALL_REFUSED = replace(
    REFUSED,
    name="other-decoder",
    severity="info",
    when="`decode_wav` refuses every file, so the data is meant for another decoder.",
    remedy="keep",
)


def find(scan: Scan) -> Iterator[Case]:
    for feature in scan.with_roles("audio"):
        for how in trait_hits(feature, "bad"):
            yield trait_case(UNREADABLE, feature, ("bad", how), figures={"how": how})
        refused, files = (
            trait_hits(feature, "refused"),
            trait_hits(feature, "format").get("WAV", {}),
        )
        problem = ALL_REFUSED if sum(map(total, refused.values())) >= total(files) else REFUSED
        for how in refused:
            yield trait_case(problem, feature, ("refused", how), figures={"how": how})


scope = with_role("audio", "No feature holds audio.")
CHECK = Check("bad-audio", __doc__, (UNREADABLE, REFUSED, ALL_REFUSED), find, (Extra.ROLES,), scope)
