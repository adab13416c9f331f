"""Bare samples, as a list of numbers or as PCM bytes, and how they are told from other arrays."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tfx_inspect.options.layouts import PCM_DTYPES
from tfx_inspect.records.tensors import read_tensor
from tfx_inspect.roles.audio.files import BadAudioError, Sound
from tfx_inspect.roles.image.dtypes import plausible_dtype
from tfx_inspect.util.names import word_list, words_in

ASSUMED_RATE = 16_000

_AUDIO_WORDS = {"audio", "waveform", "wav", "wave", "pcm", "speech", "sound", "utterance"}
_OTHER_WORDS = {
    *("embedding", "embeddings", "emb", "feature", "features", "feat", "feats", "mel", "mfcc"),
    *(
        "spectrogram",
        "spec",
        "spectrum",
        "stft",
        "fbank",
        "tokens",
        "ids",
        "codes",
        "mask",
        "logits",
    ),
}
_RATE_ENDINGS = (["sample", "rate"], ["sampling", "rate"], ["samplerate"], ["sr"], ["fs"])
_FEWEST_SAMPLES = 800
_RATES = range(1000, 768_001)
# Neighbouring samples of sound are alike, and those of an embedding are not.
_SMOOTH = 0.3


@dataclass(frozen=True)
class Waveform:
    """`dtype` is set for bytes. A sample of `scale` is at full volume.

    A record's rate is the value of `rate_feature`, or else `rate`, or else only assumed.
    """

    dtype: str | None
    scale: float
    rate: int | None = None
    rate_feature: str | None = None
    channels: int = 1
    is_tensor: bool = False  # The bytes are a serialized tensor.

    def stored(self, value: Any) -> np.ndarray:
        """One value's samples as they are stored. Several channels get an axis."""
        if isinstance(value, bytes) != (self.dtype is not None):
            raise BadAudioError("is of another kind")
        if self.is_tensor:
            tensor = read_tensor(value)
            if tensor is None or tensor.dtype != self.dtype or len(tensor.shape) not in (1, 2):
                raise BadAudioError(f"is not a whole tensor of {self.dtype} samples")
            value = tensor.to_array().tobytes()
        size = self.channels * (np.dtype(self.dtype).itemsize if self.dtype else 1)
        if len(value) % size:
            raise BadAudioError("ends within a sample")
        samples = np.frombuffer(value, self.dtype) if self.dtype else np.asarray(value)
        return samples if self.channels == 1 else samples.reshape(-1, self.channels)

    def sound(self, value: Any, rates: Sequence[Any]) -> Sound:
        """`rates` are the record's values of `rate_feature`."""
        with np.errstate(over="ignore", invalid="ignore"):
            samples = self.stored(value).reshape(-1, self.channels).astype(np.float32)
            samples = (samples - (self.scale if self.dtype == "uint8" else 0)) / np.float32(
                self.scale
            )
        own = rates[0] if rates and _is_rate(rates[0]) else None
        return Sound(samples, int(own or self.rate or ASSUMED_RATE), len(samples))

    def describe(self) -> str:
        form = f"Raw {self.dtype} samples" if self.dtype else "A waveform"
        form = f"A serialized tensor of {self.dtype} samples" if self.is_tensor else form
        form += f" in {self.channels} channels" if self.channels > 1 else ""
        if self.rate_feature:
            return f"{form}, at the rate in {self.rate_feature!r}"
        if self.rate:
            return f"{form} at {self.rate:,} Hz"
        return f"{form}, at a rate that is only assumed to be {ASSUMED_RATE:,} Hz"


def rate_feature(name: str, scalars: Mapping[str, Any]) -> str | None:
    """Of some single values by their features' names, the sample rate whose name is nearest."""
    found = [
        other
        for other, value in scalars.items()
        if _is_rate(value) and _is_named_as_a_rate(word_list(other))
    ]
    return max(found, key=lambda other: len(words_in(other) & words_in(name)), default=None)


def _is_named_as_a_rate(words: list[str]) -> bool:
    words = words[:-1] if words[-1:] == ["hz"] else words
    is_bare = words[-1:] == ["rate"] and set(words[:-1]) <= _AUDIO_WORDS
    return is_bare or any(words[-len(ending) :] == ending for ending in _RATE_ENDINGS)


def _is_rate(value: Any) -> bool:
    return isinstance(value, int | float) and math.isfinite(value) and int(value) in _RATES


def may_be_audio(name: str, has_rate: bool) -> bool:
    """By its name, or by a sample rate beside it."""
    words = words_in(name)
    return not words & _OTHER_WORDS and (has_rate or bool(words & _AUDIO_WORDS))


def waveform_of(values: Sequence[Any], given: Mapping[str, Any]) -> Waveform:
    """The likeliest reading of these values, but for what the user has `given`."""
    dtype, channels = None, given.get("channels", 1)
    tensor = read_tensor(values[0]) if isinstance(values[0], bytes) else None
    if tensor and tensor.dtype in PCM_DTYPES:
        dtype, channels = tensor.dtype, max(1, min(tensor.shape[1:], default=1))
    elif isinstance(values[0], bytes):
        found = given.get("dtype") or plausible_dtype(values, ("float32", "float64"))
        dtype, tensor = found or _integer_dtype(values[0], channels), None
    unscaled = Waveform(dtype, 1, is_tensor=tensor is not None)
    if dtype and np.dtype(dtype).kind in "iu":
        scale = 2.0 ** (8 * np.dtype(dtype).itemsize - 1)
    else:
        peaks = [np.nanmax(np.abs(each), initial=0) for each in _readable(unscaled, values)]
        peak = float(np.median(peaks or [0]))
        is_whole = dtype is None and isinstance(values[0][0], int)
        scale = next((2.0**bits for bits in (15, 23) if peak <= 2**bits), 2.0**31)
        scale = scale if is_whole or peak > 16 else 1
    return replace(unscaled, scale=scale, rate=given.get("rate"), channels=channels)


def _integer_dtype(value: bytes, channels: int) -> str:
    """Read as 16 bits, every other sample of 32-bit sound is its noisy or empty low half."""
    halves = np.frombuffer(value[: min(len(value), 1 << 17) // 4 * 4], np.int16).astype(float)
    is_wide = (
        channels == 1 and _likeness(halves[1::2]) > 2 * _SMOOTH and _likeness(halves[::2]) < 0.1
    )
    return "int32" if is_wide else "int16"


def _likeness(samples: np.ndarray) -> float:
    """The correlation of neighbours."""
    centred = samples - samples.mean() if len(samples) else samples
    return float((centred[1:] * centred[:-1]).sum() / ((centred * centred).sum() or 1))


def channel_count(scalars: Mapping[str, Any]) -> int:
    """That which a feature such as `num_channels` gives, or else 1."""
    named = (v for name, v in scalars.items() if word_list(name)[-1:] == ["channels"])
    return next((value for value in named if isinstance(value, int) and 1 <= value <= 8), 1)


def sound_evidence(name: str, values: Sequence[Any], form: Waveform) -> str | None:
    """Why these seem to be sound, and how surely. None if they do not."""
    arrays = [
        np.nan_to_num(each[: 1 << 17], posinf=0, neginf=0) for each in _readable(form, values)
    ]
    if not arrays or (length := np.median(list(map(len, arrays)))) < _FEWEST_SAMPLES:
        return None
    with np.errstate(all="ignore"):
        loud = [each for each in arrays if each.std() > 0]
        is_centred = 2 * sum(abs(each.mean()) < each.std() / 2 for each in loud) > len(loud)
        is_smooth = is_centred and np.median(list(map(_likeness, loud))) > _SMOOTH
    is_named, has_rate = bool(words_in(name) & _AUDIO_WORDS), bool(form.rate or form.rate_feature)
    if is_named and (is_smooth or (has_rate and (is_centred or not loud))):
        return f"{'Likely' if has_rate else 'A guess'}: the name and the values say so"
    if is_named and is_centred and form.dtype != "int16" and length > 5 * _FEWEST_SAMPLES:
        return "A guess: the name says so"
    return "A guess: it swings like sound, beside a sample rate" if has_rate and is_smooth else None


def _readable(form: Waveform, values: Sequence[Any]) -> Iterator[np.ndarray]:
    """The first channel of each value that fits the form."""
    for value in values:
        with contextlib.suppress(BadAudioError):
            yield np.nan_to_num(form.stored(value).reshape(-1, form.channels)[:, 0]).astype(float)
