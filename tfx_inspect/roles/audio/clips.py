"""A sound as a report shows it: an outline of its waveform, and a small file to play."""

from __future__ import annotations

import base64
import io

import numpy as np

from tfx_inspect.results.rows import Clip
from tfx_inspect.roles.audio.files import Sound

_PEAKS = 96
_SECONDS = 10
_LOSSLESS_BYTES = 36_000
_MP3_RATES = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000)


def clip_of(sound: Sound) -> Clip:
    """The player has one channel, and at most the first seconds."""
    samples = np.nan_to_num(sound.samples, posinf=1, neginf=-1).clip(-1, 1)
    facts = round(sound.seconds, 3), sound.rate, samples.shape[1]
    if not len(samples):
        return Clip(*facts)
    starts = np.linspace(0, len(samples), min(_PEAKS, len(samples)), endpoint=False).astype(int)
    peaks = np.maximum.reduceat(np.abs(samples).max(axis=1), starts)
    mono = samples[: _SECONDS * sound.rate].mean(axis=1)
    note = f"The player has the first {_SECONDS} s." if sound.seconds > _SECONDS else None
    return Clip(*facts, np.ceil(peaks * 100).astype(int).tolist(), _uri(mono, sound.rate), note)


def wav_bytes(samples: np.ndarray, rate: int, subtype: str = "PCM_16") -> bytes:
    return _encoded(samples, rate, "WAV", subtype)


def _uri(mono: np.ndarray, rate: int) -> str:
    """MP3 plays in every browser, and unlike Ogg gives the same bytes each time."""
    if 2 * len(mono) <= _LOSSLESS_BYTES and rate >= _MP3_RATES[0]:
        return f"data:audio/wav;base64,{base64.b64encode(wav_bytes(mono, rate)).decode()}"
    near = min(_MP3_RATES, key=lambda each: abs(each - rate))
    if near != rate:
        mono = np.interp(np.arange(0, len(mono), rate / near), np.arange(len(mono)), mono)
    return f"data:audio/mpeg;base64,{base64.b64encode(_encoded(mono, near, 'MP3', None)).decode()}"


def _encoded(samples: np.ndarray, rate: int, file_format: str, subtype: str | None) -> bytes:
    import soundfile

    soundfile.write(output := io.BytesIO(), samples, rate, subtype, format=file_format)
    return output.getvalue()
