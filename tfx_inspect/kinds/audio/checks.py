"""Checks of audio."""

from __future__ import annotations

from collections.abc import Iterator

from tfx_inspect.checks.base import Check, Observation, each_where, has_role, with_any
from tfx_inspect.kinds.examined import observe_trait, trait_cases
from tfx_inspect.model.finding import Severity
from tfx_inspect.profile.across import FeatureAcrossSplits, total
from tfx_inspect.util.printing import counted

# Where more clips than this are clipped, the recordings are simply loud.
_FEW = 0.2


def _unreadable(feature: FeatureAcrossSplits) -> Iterator[Observation]:
    for how in trait_cases(feature, "bad"):
        advice = "Decoding fails there, or silently gives less. Write those again, or drop them."
        yield from observe_trait(feature, ("bad", how), how, advice, stops_reading=True)


def _refused(feature: FeatureAcrossSplits) -> Iterator[Observation]:
    cases = trait_cases(feature, "refused")
    is_usual = sum(map(total, cases.values())) >= total(
        trait_cases(feature, "format").get("WAV", {})
    )
    advice = (
        "tf.audio.decode_wav takes only plain 16-bit PCM, and fails on those. Convert them, or "
        "decode with another library."
    )
    for form in cases:
        severity: Severity = "info" if is_usual else "warning"
        yield from observe_trait(feature, ("refused", form), f"is {form}", advice, severity)


def _other_forms(feature: FeatureAcrossSplits) -> Iterator[Observation]:
    for trait, text, advice in (
        (
            "rate",
            "{:,} Hz".format,
            "A model hears those at another speed and pitch. Resample them.",
        ),
        ("channels", lambda n: counted(n, "channel"), "They will not batch. Mix all to one count."),
    ):
        usual, *others = trait_cases(feature, trait) or [None]
        for other in others:
            after = f", and mostly {text(usual)}"
            yield from observe_trait(
                feature, (trait, other), f"has {text(other)}", advice, after=after
            )


def _levels(feature: FeatureAcrossSplits) -> Iterator[Observation]:
    advice = "Scaling such a clip by its peak gives NaN. Unless silence is a class, drop them."
    yield from observe_trait(feature, ("silent", None), "is silent", advice)
    advice = "Some clips are floats from -1 to 1, and others integers. Convert all to one of them."
    yield from observe_trait(feature, ("off scale", None), "is on another scale", advice)
    count = total(trait_cases(feature, "clipped").get(None, {}))
    advice = "It was recorded or scaled too loud, and is distorted. Write it again at a lower gain."
    is_usual = count > max(1, _FEW * feature.records)
    yield from observe_trait(
        feature, ("clipped", None), "is clipped", advice, "info" if is_usual else None
    )


_AUDIO = has_role("audio")
_SCOPE = with_any(_AUDIO, "No feature holds audio.")

CHECKS = (
    Check(
        "bad-audio",
        112,
        "error",
        "Audio that is cut, or that decode_wav refuses",
        each_where(_AUDIO, _unreadable, _refused),
        scope=_SCOPE,
    ),
    Check(
        "odd-audio",
        147,
        "warning",
        "Another rate or channel count, silence and clipping",
        each_where(_AUDIO, _other_forms, _levels),
        scope=_SCOPE,
    ),
)
