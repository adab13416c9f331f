"""Audio files and waveforms."""

import base64
import io
import struct

import numpy as np
import pytest
import soundfile

import tfx_inspect
from tests.checks.blaming import blamed, findings, only
from tests.sounds import sound_file, tone
from tests.writing import write
from tfx_inspect.cli import main
from tfx_inspect.roles.audio.files import tensorflow_refusal

FORMATS = ["WAV", "FLAC", "MP3", "OGG"]
WAVEFORMS = {
    "floats": lambda wave: wave.tolist(),
    "integers": lambda wave: (wave * 32767).astype(int).tolist(),
    "pcm": lambda wave: (wave * 32767).astype("<i2").tobytes(),
    "wide pcm": lambda wave: (wave.astype("f8") * 2**31).astype("<i4").tobytes(),
    "float bytes": lambda wave: wave.tobytes(),
}


def files(file_format="WAV", count=12):
    waves = (tone(0.5, pitch=200 + 10 * n) for n in range(count))
    return [{"clip": sound_file(wave, file_format=file_format)} for wave in waves]


def feature(path, **options):
    return tfx_inspect.inspect(path, **options).contents.features[0]


@pytest.mark.parametrize("file_format", FORMATS)
def test_files_are_read_and_a_cut_one_is_found(tmp_path, file_format):
    records = files(file_format)
    path = write(tmp_path / "data", records)
    assert (feature(path).splits["all"].measured.maximum, findings(path)) == (0.5, [])
    assert tfx_inspect.load(path)[0].array("clip") == pytest.approx(tone(0.5, pitch=200), abs=0.1)
    records[7]["clip"] = records[7]["clip"][:-200]
    finding = only(write(path, records), "bad-audio")
    assert (finding.severity, blamed(path, "bad-audio")) == ("error", {"all": [7]})
    with pytest.raises(tfx_inspect.InspectError, match="cut short"):
        tfx_inspect.load(path)[7].array("clip")


@pytest.mark.parametrize("store", WAVEFORMS.values(), ids=WAVEFORMS)
def test_waveforms_with_a_rate_and_without(tmp_path, store):
    waves = [tone(0.5, 8000, 200 + n) for n in range(4)]
    known = write(tmp_path / "a", [{"data": store(wave), "sample_rate": 8000} for wave in waves])
    assert feature(known).splits["all"].figures["Duration"] == "0.5 s"
    bare = write(tmp_path / "b", [{"audio": store(wave)} for wave in waves])
    assert feature(bare).splits["all"].figures["Duration"] == "≈0.25 s"
    assert feature(bare, waveforms={"audio": 4000}).splits["all"].figures["Duration"] == "1 s"
    assert feature(bare, waveforms={"audio": None}).role != "audio"
    assert main(["export", str(known), "--audio", str(tmp_path / "out")]) == 0
    samples, rate = soundfile.read(tmp_path / "out/all-000002-data.wav")
    assert (rate, samples) == (8000, pytest.approx(waves[2], abs=1e-4))


def test_what_is_not_audio(tmp_path):
    rng = np.random.default_rng(0)
    records = [
        {
            "audio_embedding": rng.normal(size=1024).tolist(),
            "audio_mel": np.abs(tone(0.1)).tolist(),
            "weights": rng.normal(size=2000).tolist(),
            "audio_hash": rng.bytes(4000),
            "speech": (np.abs(tone(0.1)) - 8).tolist(),
        }
        for _ in range(8)
    ]
    described = tfx_inspect.inspect(write(tmp_path / "data", records)).contents.features
    assert [each.name for each in described if each.role == "audio"] == []


@pytest.mark.parametrize(
    ("clip", "code", "words"),
    [
        (sound_file(tone(rate=44100), 44100), "odd-audio", "44,100 Hz"),
        (sound_file(tone(channels=2)), "odd-audio", "2 channels"),
        (sound_file(np.zeros(4000)), "odd-audio", "silent"),
        (sound_file((tone() * 5).clip(-1, 1)), "odd-audio", "clipped"),
        (sound_file(tone(), subtype="PCM_24"), "bad-audio", "24-bit"),
        (b"not a sound", "bad-audio", "no audio file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_odd_clip(tmp_path, clip, code, words):
    records = files()
    records[5]["clip"] = clip
    assert words in only(path := write(tmp_path / "data", records), code).message
    assert blamed(path, code) == {"all": [5]}


def test_a_loud_tone_is_not_clipped(tmp_path):
    waves = (np.sin(2 * np.pi * pitch * np.arange(8000) / 16000) for pitch in (110, 440, 1000))
    assert findings(write(tmp_path / "data", [{"clip": sound_file(w)} for w in waves])) == []


@pytest.mark.parametrize(("seconds", "rate"), [(0.5, 16000), (12, 44100), (3, 15000)])
def test_the_reports_player_has_the_sound(tmp_path, seconds, rate):
    wave = tone(seconds, rate, 440, channels=2)
    path = write(tmp_path / "data", [{"clip": sound_file(wave, rate, "FLAC")}])
    [clip] = tfx_inspect.inspect(path).contents.rows[0].cells["clip"].clips
    samples, played = soundfile.read(io.BytesIO(base64.b64decode(clip.uri.partition(",")[2])))
    assert (clip.seconds, clip.rate, clip.channels, clip.peaks[0]) == (seconds, rate, 2, 50)
    assert len(samples) / played == pytest.approx(min(seconds, 10), abs=0.01)
    pitch = np.abs(np.fft.rfft(samples)).argmax() * played / len(samples)
    assert pitch == pytest.approx(440, abs=2)
    assert "data:audio" not in tfx_inspect.inspect(path, redact=True).to_html()


def wav_variants():
    plain = sound_file(tone())

    def with_chunk(name, at, body=b"abcd"):
        return plain[:at] + name + struct.pack("<I", len(body)) + body + plain[at:]

    yield from (plain, sound_file(tone(channels=2)), sound_file(tone(), file_format="WAVEX"))
    for subtype in ("PCM_U8", "PCM_24", "PCM_32", "FLOAT", "ULAW"):
        yield sound_file(tone(), subtype=subtype)
    yield from (with_chunk(b"JUNK", 12), with_chunk(b"LIST", 12), with_chunk(b"LIST", 36))
    yield from (with_chunk(b"LIST", len(plain)), with_chunk(b"LIST", 36, b"abc\0"))
    yield plain[:40] + b"\xff\xff\xff\xff" + plain[44:]
    yield plain[:28] + struct.pack("<I", 1) + plain[32:]


def test_tensorflow_refuses_just_what_we_say():
    tf = pytest.importorskip("tensorflow")

    def fails(wav):
        try:
            tf.audio.decode_wav(wav)
        except tf.errors.OpError:
            return True
        return False

    variants = list(wav_variants())
    assert [bool(tensorflow_refusal(wav)) for wav in variants] == list(map(fails, variants))


@pytest.mark.parametrize("form", [*FORMATS, "pcm"])
def test_the_code_of_spec_gives_the_samples(tmp_path, form):
    pytest.importorskip("tensorflow")
    records = files(form, 2) if form in FORMATS else [{"audio": WAVEFORMS[form](tone())}]
    path, [name], names = write(tmp_path / "data", records), records[0], {}
    exec(tfx_inspect.inspect(path).contents.code, names)
    decoded = next(iter(names["dataset"]))[name].numpy().ravel()
    assert decoded == pytest.approx(tfx_inspect.load(path)[0].array(name), abs=1e-5)


@pytest.mark.parametrize(("usual", "odd"), [("floats", 32768), ("pcm", "float bytes")])
def test_a_waveform_on_another_scale(tmp_path, usual, odd):
    records = [{"audio": WAVEFORMS[usual](tone(pitch=200 + n))} for n in range(12)]
    records[9]["audio"] = WAVEFORMS[odd](tone()) if odd in WAVEFORMS else (tone() * odd).tolist()
    assert "another scale" in only(write(tmp_path / "data", records), "odd-audio").message


def test_a_feature_gives_the_channels(tmp_path):
    record = {"audio": WAVEFORMS["pcm"](tone(channels=2)), "num_channels": 2, "sample_rate": 16000}
    assert tfx_inspect.load(write(tmp_path / "data", [record]))[0].array("audio").shape == (4000, 2)


def test_a_waveform_in_a_serialized_tensor(tmp_path):
    tf, wave = pytest.importorskip("tensorflow"), tone(channels=2)
    path = write(tmp_path / "data", [{"audio": tf.io.serialize_tensor(wave).numpy(), "sr": 16000}])
    assert feature(path).splits["all"].figures["Duration"] == "0.25 s"
    assert np.array_equal(tfx_inspect.load(path)[0].array("audio"), wave)


def test_a_form_that_is_given_for_audio_files_is_not_used_in_silence(tmp_path):
    path = write(tmp_path / "data", [{"audio": sound_file(tone())}])
    with pytest.warns(tfx_inspect.InspectWarning, match="state their own form"):
        tfx_inspect.inspect(path, waveforms={"audio": 44100})
