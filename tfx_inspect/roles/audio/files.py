"""Reads WAV, FLAC, MP3 and Ogg files, and tells when one is cut. libsndfile seldom says so."""

from __future__ import annotations

import io
import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

# Of a longer clip, a scan decodes only so many samples: 70 minutes of one channel at 16 kHz.
MAX_SAMPLES = 1 << 26
WHOLE_CLIP = 1 << 30

_MAGICS = {
    "WAV": re.compile(rb"(RIFF|RF64).{4}WAVE", re.DOTALL),
    "FLAC": re.compile(rb"fLaC"),
    "Ogg": re.compile(rb"OggS"),
    "MP3": re.compile(rb"ID3[\x02-\x04]\0|\xff[\xe2\xe3\xf2\xf3\xfa\xfb][\x10-\xeb]"),
}
_UNKNOWN_SIZES = (0, 0x7FFFFFFF, 0xFFFFFFFF)  # What a writer to a pipe leaves in a WAV header.
_BEFORE_FORMAT = (b"JUNK", b"bext", b"iXML", b"qlty", b"mext", b"levl", b"link", b"axml")
_LAST_PAGE = 4
_CUT = "is cut short"


class BadAudioError(Exception):
    """Its text follows "the value", as in "is cut short"."""


class Sound(NamedTuple):
    """`samples` are frames x channels from -1 to 1, and may be only the start of `frames`."""

    samples: np.ndarray
    rate: int
    frames: int

    @property
    def seconds(self) -> float:
        return self.frames / self.rate


def file_format(data: bytes) -> str | None:
    return next((name for name, magic in _MAGICS.items() if magic.match(data)), None)


def read_sound(data: bytes, limit: int = MAX_SAMPLES) -> Sound:
    import soundfile

    if (name := file_format(data)) is None:
        raise BadAudioError("is no audio file" if data else "is empty")
    if name != "FLAC" and {"WAV": _wav_is_cut, "Ogg": _ogg_is_cut, "MP3": _mp3_is_cut}[name](data):
        raise BadAudioError(_CUT)
    try:
        with soundfile.SoundFile(io.BytesIO(data)) as file:
            wanted = min(file.frames, limit // file.channels)
            samples = file.read(wanted, "float32", always_2d=True)
            rate, frames = file.samplerate, file.frames
    except (RuntimeError, ValueError):
        raise BadAudioError("is cut short or damaged") from None
    if len(samples) < wanted and name == "FLAC":
        raise BadAudioError(_CUT)
    return Sound(samples, rate, frames if len(samples) == wanted else len(samples))


def tensorflow_refusal(wav: bytes) -> str | None:
    """What a WAV file is, if `tf.audio.decode_wav` refuses it. That takes only plain PCM16."""
    chunks = list(_chunks(wav))
    names = [name for name, _, _ in chunks]
    if not wav.startswith(b"RIFF") or b"fmt " not in names:
        return "a WAV file of another dialect"
    _, start, size = chunks[at := names.index(b"fmt ")]
    form, channels, rate, per_second, per_frame, bits = struct.unpack(
        "<HHIIHH", wav[start : start + 16].ljust(16)
    )
    if form == 3 or bits != 16:
        return f"{bits}-bit {'float ' if form == 3 else ''}WAV"
    if form != 1 or size not in (16, 18):
        return "a WAV file with an extended header"
    is_whole = (
        all(start + size <= len(wav) for _, start, size in chunks) and names.count(b"data") == 1
    )
    is_whole &= per_frame == 2 * channels and per_second == rate * per_frame
    if not is_whole or set(names[:at]) - set(_BEFORE_FORMAT):
        return "a WAV file with an irregular header"
    return None


def _chunks(wav: bytes) -> Iterator[tuple[bytes, int, int]]:
    """Each chunk's name, and the start and the declared size of its content."""
    at = 12
    while at + 8 <= len(wav) and wav[at]:
        size = int.from_bytes(wav[at + 4 : at + 8], "little")
        yield wav[at : at + 4], at + 8, size
        at += 8 + size + size % 2


def _wav_is_cut(wav: bytes) -> bool:
    data = [(start, size) for name, start, size in _chunks(wav) if name == b"data"]
    return not data or (data[0][1] not in _UNKNOWN_SIZES and sum(data[0]) > len(wav))


def _ogg_is_cut(ogg: bytes) -> bool:
    """The last page of a stream says that it is the last."""
    at, flags = 0, 0
    while ogg.startswith(b"OggS", at) and at + 27 <= len(ogg):
        flags, table = ogg[at + 5], at + 27 + ogg[at + 26]
        at = table + sum(ogg[at + 27 : table])
    return at > len(ogg) or not flags & _LAST_PAGE


def _mp3_is_cut(mp3: bytes) -> bool:
    """Only a Xing header states the length. A file without one may end at any frame."""
    start = 0
    if mp3.startswith(b"ID3"):
        start = 10 + sum((byte & 127) << 7 * place for place, byte in enumerate(mp3[9:5:-1]))
    header = re.search(rb"(?:Xing|Info)\0\0\0(.)(.{8})", mp3[start : start + 64], re.DOTALL)
    if header is None or not header[1][0] & 2:
        return start >= len(mp3)
    has_frames = header[1][0] & 1
    return int.from_bytes(header[2][4:] if has_frames else header[2][:4], "big") > len(mp3) - start
