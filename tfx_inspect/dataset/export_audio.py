"""Writes each sound in the records as a WAV file."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tfx_inspect.dataset.export_files import Exported, roles_to_export, write_files
from tfx_inspect.dataset.view import View
from tfx_inspect.records.example import Example
from tfx_inspect.roles.audio.clips import wav_bytes
from tfx_inspect.roles.audio.files import WHOLE_CLIP, BadAudioError
from tfx_inspect.roles.audio.role import Audio


def export_audio(view: View, folder: str) -> Exported:
    """A file is 16-bit where that loses nothing, and otherwise 32-bit float."""
    advice = "No feature was recognised as audio. If one is, say so, as in --waveform audio=16000."
    roles = roles_to_export(view, folder, Audio, advice)

    def write(example: Example, name: str, stem: Path) -> Iterator[Exception | None]:
        sounds = list(roles[name].sounds(example, name, WHOLE_CLIP))
        for index, sound in enumerate(sounds):
            if isinstance(sound, BadAudioError):
                yield sound
                continue
            with np.errstate(invalid="ignore", over="ignore"):
                steps = (sound.samples * 32768).astype(np.int16)
            is_exact = np.array_equal(steps / np.float32(32768), sound.samples)
            samples, subtype = (steps, "PCM_16") if is_exact else (sound.samples, "FLOAT")
            number = f"-{index:03}" if len(sounds) > 1 else ""
            Path(f"{stem}{number}.wav").write_bytes(wav_bytes(samples, sound.rate, subtype))
            yield None

    return write_files(view, roles, folder, write)
