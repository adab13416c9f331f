"""Finds a file's text encoding, or says that it cannot."""

from __future__ import annotations

import codecs
import re
from pathlib import Path

from tfx_inspect.csv_input import opening, spelling
from tfx_inspect.csv_input.options import CsvProblem, Remarks, excerpt, option

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)
_SAMPLE_BYTES = 8192
_PLAUSIBLE = 0.85  # Real tables hold some odd symbols and foreign names.
_ENOUGH_CHARACTERS = 12
# A stretch around non-ASCII bytes, cut only at bytes that are never half of a character.
_PHRASE = re.compile(r'[^,;\t"\r\n]+')
_UNDECODED = re.compile("[\udc80-\udcff]")
_UTF8_CHARACTER = re.compile("[\xc2-\xdf][\x80-\xbf]|[\xe0-\xf4][\x80-\xbf]{2}")


def find_encoding(path: Path, chosen: str | None, remarks: Remarks) -> str:
    """An encoding that decodes the whole file. A byte-order mark is left in the text."""
    with opening.open_bytes(path) as stream:
        head = stream.read(_SAMPLE_BYTES)
    opening.refuse_other_formats(head)
    known = _evident_encoding(head)
    if chosen and not (known and codecs.lookup(chosen).name in ("utf-16", "utf-32")):
        known = codecs.lookup(chosen).name.removesuffix("-sig")
    encoding = known or "utf-8"
    opening.refuse_binary(head.decode(encoding, "replace"))
    if _decodes(path, encoding):
        if encoding != "utf-8":
            remarks.notes.append(f"converted {encoding} to UTF-8")
        return encoding
    if not known:
        encoding = _guess(path, remarks)
        if _decodes(path, encoding):
            return encoding
    raise _undecodable(path, encoding)


def _evident_encoding(head: bytes) -> str | None:
    for bom, encoding in _BOMS:
        if head.startswith(bom):
            return encoding
    # Digits, separators and line ends give UTF-16 a zero in every second byte.
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 20 and min(even, odd) < max(even, odd) / 5:
        encoding = "utf-16-be" if even > odd else "utf-16-le"
        if re.search("[\r\n]", head.decode(encoding, "replace")) or max(even, odd) > len(head) / 3:
            return encoding
    return None


def _decodes(path: Path, encoding: str) -> bool:
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        with opening.open_bytes(path) as stream:
            while chunk := stream.read(1 << 20):
                decoder.decode(chunk)
        decoder.decode(b"", final=True)
    except UnicodeError:
        return False
    return True


def _undecodable(path: Path, encoding: str) -> CsvProblem:
    where = "it"
    try:
        for number, line in enumerate(opening.read_lines(path, encoding, "replace"), 1):
            if (at := line.find("\ufffd")) >= 0:
                where = f"line {number}, at {excerpt(line[max(at - 20, 0) : at + 20].strip())},"
                break
    except UnicodeError:  # UTF-16 without its byte-order mark.
        pass
    return CsvProblem(
        f"{where} is not valid {encoding}, so the file is damaged, mixes encodings or has another "
        f"one. Correct it, or pass {option('encoding')}."
    )


def _foreign_phrases(path: Path) -> dict[bytes, int]:
    """The first distinct pieces of text that are not UTF-8, each with its line."""
    phrases: dict[bytes, int] = {}
    size = utf8_characters = 0
    for number, line in enumerate(opening.read_lines(path, "latin-1"), 1):
        if line.isascii():
            continue
        if not _UNDECODED.search(line.encode("latin-1").decode("utf-8", "surrogateescape")):
            utf8_characters += len(_UTF8_CHARACTER.findall(line))
            continue
        for phrase in _PHRASE.findall(line):
            if not phrase.isascii() and (raw := phrase.encode("latin-1")) not in phrases:
                phrases[raw] = number
                size += len(raw)
        if size > _SAMPLE_BYTES:
            break
    # Other encodings form a line of valid UTF-8 only by rare chance.
    if utf8_characters > len(phrases) / 10:
        raise _undecodable(path, "utf-8")
    return phrases


def _guess(path: Path, remarks: Remarks) -> str:
    phrases = _foreign_phrases(path)
    sample = b"\n".join(phrases)
    readings = _best_readings(sample)
    if "cp1252" not in readings and len(readings) > 1:
        readings = _break_tie(sample, readings)
    encoding = next(iter(readings), None)
    if encoding is None or ("cp1252" not in readings and len(readings) > 1):
        phrase, line = next(iter(phrases.items()))
        choices = list(readings) or _detected(sample)[:2] + ["cp1252"]
        raise CsvProblem(
            f"line {line} is not UTF-8, and its encoding is uncertain: it reads "
            f"{_shown(phrase, choices[:4])}. Pass the right one, as in "
            f"{option('encoding', choices[0])}."
        )
    remarks.notes.append(f"converted {encoding} to UTF-8")
    rivals = [name for name in _best_readings(sample) if name != encoding]
    for phrase, line in phrases.items():
        if rivals and phrase.decode(rivals[0]) != phrase.decode(encoding):
            remarks.warnings.append(
                f"its encoding is uncertain and was taken to be {encoding}: line {line} reads "
                f"{_shown(phrase, [encoding, rivals[0]])}. Pass {option('encoding', encoding)} "
                "to confirm it, or name another."
            )
            break
    return encoding


def _best_readings(sample: bytes) -> dict[str, str]:
    """The encodings that spell the sample best, one for each different text."""
    scored = []
    for encoding in spelling.ENCODINGS:
        try:
            text = sample.decode(encoding)
        except UnicodeDecodeError:
            continue
        scored.append((spelling.well_spelled_share(text[:_SAMPLE_BYTES], encoding), encoding, text))
    best = max(_PLAUSIBLE, *(share for share, _, _ in scored))
    readings: dict[str, str] = {}
    for share, encoding, text in scored:
        if share >= best - 0.02 and text not in readings.values():
            readings[encoding] = text
    # Hangul always passes for Chinese, while a dozen Chinese characters never pass for Hangul.
    if _variety(readings.get("cp949", "")) >= _ENOUGH_CHARACTERS:
        return {"cp949": readings["cp949"]}
    return readings


def _break_tie(sample: bytes, readings: dict[str, str]) -> dict[str, str]:
    if min(map(_variety, readings.values())) >= _ENOUGH_CHARACTERS:
        for detected in _detected(sample, list(readings))[:1]:
            text = sample.decode(detected)
            return {name: text for name in readings if readings[name] == text}
    return readings


def _detected(sample: bytes, among: list[str] | None = None) -> list[str]:
    import charset_normalizer

    return [match.encoding for match in charset_normalizer.from_bytes(sample, cp_isolation=among)]


def _variety(text: str) -> int:
    return sum(not char.isascii() for char in set(text))


def _shown(phrase: bytes, encodings: list[str]) -> str:
    first = next(at for at, byte in enumerate(phrase) if byte > 127)
    phrase = phrase[max(first - 20, 0) :]
    return " or ".join(
        f"{excerpt(phrase.decode(name, 'replace'))} in {name}" for name in dict.fromkeys(encodings)
    )
