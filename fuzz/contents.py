"""Audio files, `.npy` files, PredictionLogs and ranking lists."""

import contextlib
import functools
import io

import numpy as np

from fuzz.mutation import mutated
from tests.sounds import sound_file, tone
from tests.writing import example, field
from tfx_inspect.records.npy import read_array
from tfx_inspect.records.payloads import CONVERTERS, parse_as
from tfx_inspect.roles.audio.clips import clip_of
from tfx_inspect.roles.audio.files import BadAudioError, file_format, read_sound, tensorflow_refusal


@functools.cache
def _seeds():
    np.save(saved := io.BytesIO(), np.ones((2, 3), "f4"))
    inputs = example({"a": [1, 2], "b": "text"})
    tensor = b"\x08\x07" + field(2, field(2, b"\x08\x01")) + field(8, inputs)
    named = field(1, b"x") + field(2, tensor)
    classes = field(1, field(1, field(1, field(1, b"cat") + b"\x15\0\0\0?")))
    return [
        *(sound_file(tone(0.02), file_format=name) for name in ("WAV", "FLAC", "OGG", "MP3")),
        saved.getvalue(),
        field(6, field(1, field(2, named)) + field(2, field(1, named))),
        field(2, field(1, field(2, field(1, field(1, inputs)))) + field(2, classes)),
        field(1, inputs) * 2 + field(2, inputs),
    ]


def make(random):
    return mutated(random, random.choice(_seeds()))


def check(data):
    with contextlib.suppress(BadAudioError):
        clip_of(read_sound(data, limit=1 << 16))
    if file_format(data) == "WAV":
        tensorflow_refusal(data)
    if array := read_array(data):
        assert array.to_array().shape == array.shape
    for mode in CONVERTERS:
        parse_as(data, mode)
