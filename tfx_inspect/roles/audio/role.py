"""Audio as a `FeatureRole`."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from tfx_inspect.errors import InspectError, warn
from tfx_inspect.first_look.presample import Presample
from tfx_inspect.records.batch import Batch
from tfx_inspect.records.example import Example
from tfx_inspect.results.rows import Cell, Clip
from tfx_inspect.roles.audio.clips import clip_of
from tfx_inspect.roles.audio.files import (
    MAX_SAMPLES,
    WHOLE_CLIP,
    BadAudioError,
    Sound,
    file_format,
    read_sound,
    tensorflow_refusal,
)
from tfx_inspect.roles.audio.waveforms import (
    Waveform,
    channel_count,
    may_be_audio,
    rate_feature,
    sound_evidence,
    waveform_of,
)
from tfx_inspect.roles.base import CellContext, Decoding
from tfx_inspect.roles.examined import (
    Examination,
    ExaminedProfile,
    ExaminedRole,
    binned,
    trait_hits,
    values_in,
)
from tfx_inspect.roles.figures import range_text
from tfx_inspect.roles.image.values import stored_values
from tfx_inspect.sources.tfds import Declared, declared_features
from tfx_inspect.statistics.across import FeatureAcrossSplits
from tfx_inspect.util.printing import counted

if TYPE_CHECKING:
    from tfx_inspect.options.declarations import Options

_SAMPLES = 8
_CLIPS_IN_A_CELL = 3
_OFF_SCALE = 16  # Times the full volume.
_SILENT = 2e-4  # From trough to peak: a few steps of 16 bits.
# A clip is clipped if this share of its samples lie in flat runs at full volume.
_FULL, _CLIPPED = 0.99, 0.005
_READ_AUDIO = '''
def read_audio(content):
    """Samples as frames x channels. TensorFlow itself decodes only 16-bit WAV."""
    import io

    import soundfile

    return soundfile.read(io.BytesIO(content), dtype="float32", always_2d=True)[0]
'''


@dataclass(frozen=True)
class Audio(ExaminedRole):
    """Files in some `formats`, or else a `waveform`."""

    name = "audio"
    is_media = True
    identity_bytes = 1
    measure = "seconds"

    evidence: str
    formats: tuple[str, ...] = ()
    waveform: Waveform | None = None
    suits_tensorflow: bool = False

    @classmethod
    def recognise(cls, presample: Presample, options: Options) -> dict[str, Audio]:
        roles = {}
        for name in dict.fromkeys((*presample.content_names, *options.waveforms)):
            if options.waveforms.get(name, {}) is None or (
                options.describes(name) and name not in options.waveforms
            ):
                continue
            files = _files(presample.strings.get(name, []))
            if files and options.waveforms.get(name):
                warn(f"{name!r} holds audio files, which state their own form. Yours is not used.")
            if found := files or _waveform(name, presample, options):
                roles[name] = found
        return roles

    @property
    def examined_features(self) -> list[str]:
        return [self.waveform.rate_feature] if self.waveform and self.waveform.rate_feature else []

    @property
    def judged_features(self) -> list[str]:
        return self.examined_features

    @property
    def helper_code(self) -> str:
        return "" if self.waveform or self.suits_tensorflow else _READ_AUDIO

    def settled(self, feature: FeatureAcrossSplits) -> Audio:
        plain = set(trait_hits(feature, "format")) == {"WAV"} and not trait_hits(feature, "refused")
        return replace(self, suits_tensorflow=plain)

    def describe(self) -> str:
        what = self.waveform.describe() if self.waveform else f"{' and '.join(self.formats)} files"
        return f"{what}. {self.evidence}."

    def sounds(
        self, example: Example, name: str, limit: int = MAX_SAMPLES
    ) -> Iterator[Sound | BadAudioError]:
        rates = [rate for other in self.examined_features for rate in example.items_of(other)]
        for value in stored_values(example, name):
            try:
                yield self._sound(value, rates, limit)
            except BadAudioError as error:
                yield error

    def examine(self, name: str, batch: Batch) -> Examination:
        found, seconds, rows = Examination(), [], []
        rates = [batch.lists_of(other) for other in self.examined_features]
        for row, value in values_in(batch, name):
            try:
                sound = self._sound(value, rates[0][row] if rates else (), MAX_SAMPLES)
            except BadAudioError as error:
                found.rows["bad", str(error)].append(row)
                continue
            seconds.append(sound.seconds)
            rows.append(row)
            for trait in self._traits(value, sound):
                found.rows[trait].append(row)
        found.numbers["seconds"].append(np.array(seconds, np.float32))
        found.measured_rows.append(np.array(rows, np.int64))
        return found

    def figures(self, profile: ExaminedProfile) -> dict[str, str]:
        if not (seconds := profile.numbers["seconds"]).count:
            return {}

        def listed(trait: str, text: Callable[[Any], str] = str) -> str:
            return ", ".join(text(detail) for detail, _ in profile.traits[trait].commonest()[:4])

        figures = {
            "Format": listed("format"),
            "Rate": f"{self._about}{listed('rate', '{:,}'.format)} Hz",
            "Channels": listed("channels"),
            "Duration": f"{self._about}{range_text(seconds, '{:.3g}'.format)} s",
            "In all": self._about + _duration_text(seconds.mean * seconds.count),
        }
        return {label: text for label, text in figures.items() if text}

    def summary(self, example: Example, name: str) -> str | None:
        sound, values = next(self.sounds(example, name), None), stored_values(example, name)
        if not isinstance(sound, Sound):
            return f"<audio that {sound}>" if sound else None
        what = "audio" if self.waveform else file_format(values[0])
        channels = f", {counted(n, 'channel')}" if (n := sound.samples.shape[1]) > 1 else ""
        length = self._about + _duration_text(sound.seconds)
        text = f"<{what} {length}, {sound.rate / 1000:g} kHz{channels}>"
        return text if len(values) == 1 else f"{len(values):,} × {text}"

    def cell(self, cell: Cell, context: CellContext) -> Cell:
        if context.picture_bytes <= 0:
            return cell
        sounds = zip(
            self.sounds(context.example, context.feature.name),
            range(_CLIPS_IN_A_CELL),
            strict=False,
        )
        clips = [clip_of(s) if isinstance(s, Sound) else Clip(error=f"It {s}.") for s, _ in sounds]
        seconds = [float(np.float32(clip.seconds)) for clip in clips if not clip.error]
        return replace(binned(cell, context.feature, seconds), clips=clips) if clips else cell

    def arrays(self, example: Example, name: str) -> list[np.ndarray] | None:
        """A file gives floats from -1 to 1, and a waveform its samples as they are stored."""
        if self.waveform and not self.waveform.dtype:
            return None
        arrays = []
        for value in stored_values(example, name):
            try:
                samples = (
                    self.waveform.stored(value).copy()
                    if self.waveform
                    else self._sound(value, (), WHOLE_CLIP).samples
                )
            except BadAudioError as error:
                raise InspectError(
                    f"A value of {name!r} {error}. `tfx-inspect check` lists such records."
                ) from None
            arrays.append(samples[:, 0] if samples.shape[1:] == (1,) else samples)
        return arrays

    def decoding(self, name: str, value: str, sibling: Callable[[str], str]) -> Decoding | None:
        if self.waveform:
            dtype = self.waveform.dtype
            if self.waveform.is_tensor:
                return Decoding(f"tf.io.parse_tensor({value}, tf.{dtype})", str(dtype))
            return Decoding(f"tf.io.decode_raw({value}, tf.{dtype})", dtype, 1) if dtype else None
        if self.suits_tensorflow:
            return Decoding(f"tf.audio.decode_wav({value}).audio", "float32", 2)
        call = f"tf.numpy_function(read_audio, [{value}], tf.float32)"
        return Decoding(f"tf.ensure_shape({call}, [None, None])", "float32", 2)

    @property
    def _about(self) -> str:
        return (
            "≈" if self.waveform and not (self.waveform.rate or self.waveform.rate_feature) else ""
        )

    def _sound(self, value: Any, rates: Sequence[Any], limit: int) -> Sound:
        if self.waveform:
            return self.waveform.sound(value, rates)
        return read_sound(value if isinstance(value, bytes) else b"?", limit)

    def _is_off_scale(self, value: Any, peak: float) -> bool:
        """Whether it is integers among floats from -1 to 1, or such floats among 16-bit bytes."""
        form = self.waveform
        if form is None or form.dtype != "int16" or form.is_tensor or len(value) % 4:
            return peak > _OFF_SCALE
        with np.errstate(invalid="ignore"):
            floats = np.abs(np.frombuffer(value, np.float32))
            return bool(len(floats) and floats.max() <= _OFF_SCALE and np.median(floats) > 1e-6)

    def _traits(self, value: Any, sound: Sound) -> Iterator[tuple[str, Any]]:
        samples = sound.samples
        yield from (("rate", sound.rate), ("channels", samples.shape[1]))
        if not self.waveform:
            yield "format", (name := file_format(value))
            if name == "WAV" and (refusal := tensorflow_refusal(value)):
                yield "refused", refusal
        low, high = (float(samples.min()), float(samples.max())) if len(samples) else (0, 0)
        if not np.isfinite([low, high]).all():
            # In a list of floats, the check of numbers finds it.
            yield from [("bad", "holds NaN or an infinity")] if isinstance(value, bytes) else []
        elif self.waveform and self._is_off_scale(value, max(high, -low)):
            yield "off scale", None
        elif high - low < _SILENT:
            yield "silent", None
        elif max(high, -low) >= _FULL:
            flat = (samples[2:] == samples[1:-1]) & (samples[2:] == samples[:-2])
            if np.count_nonzero(flat & (np.abs(samples[2:]) >= _FULL)) > _CLIPPED * samples.size:
                yield "clipped", None


def _files(values: Sequence[bytes]) -> Audio | None:
    """A few bytes can look like the start of an MP3 by chance, so one file must decode."""
    formats = Counter(filter(None, map(file_format, values)))
    if not formats or 2 * formats.total() < len(values):
        return None
    for value in values[:_SAMPLES]:
        with contextlib.suppress(BadAudioError):
            if "WAV" in formats or read_sound(value, limit=1024):
                return Audio(
                    "Certain: read from the file headers",
                    tuple(n for n, _ in formats.most_common()),
                )
    return None


def _waveform(name: str, presample: Presample, options: Options) -> Audio | None:
    given = options.waveforms.get(name)
    shape = presample.shapes.features.get((name, False))
    if given is None and not (shape and (shape.longest > _SAMPLES or shape.binary)):
        return None
    examples = [example for example in presample.examples if example.items_of(name)][:_SAMPLES]
    values = [value for example in examples for value in stored_values(example, name)[:1] if value]
    values = [value for value in values if isinstance(value, bytes) == isinstance(values[0], bytes)]
    if not values:
        return None
    scalars = {n: each.items[0] for n, each in examples[0].features.items() if len(each.items) == 1}
    declared = declared_features(presample.companions).get(name, Declared())
    rates = None if "rate" in (given or ()) else rate_feature(name, scalars)
    if given is None and not declared.is_audio and not may_be_audio(name, rates is not None):
        return None
    form = waveform_of(values, {"channels": channel_count(scalars), **(given or {})})
    form = replace(form, rate=form.rate or declared.rate, rate_feature=rates)
    if given is not None or declared.is_audio:
        return Audio("As features.json says" if given is None else "As given", waveform=form)
    evidence = sound_evidence(name, values, form)
    return Audio(evidence, waveform=form) if evidence else None


def _duration_text(seconds: float) -> str:
    if seconds < 600:
        return f"{seconds:.3g} s"
    return f"{seconds / 60:.3g} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"
