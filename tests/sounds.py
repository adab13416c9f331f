"""Sounds and audio files for tests."""

import io

import numpy as np
import soundfile


def tone(seconds=0.25, rate=16000, pitch=220, channels=1):
    times = np.arange(int(seconds * rate)) / rate
    wave = (0.5 * np.sin(2 * np.pi * pitch * times) * np.exp(-times)).astype(np.float32)
    return wave if channels == 1 else np.stack([wave] * channels, axis=1)


def sound_file(samples, rate=16000, file_format="WAV", subtype=None):
    soundfile.write(output := io.BytesIO(), samples, rate, subtype, format=file_format)
    return output.getvalue()
