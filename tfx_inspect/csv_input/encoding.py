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
# UTF-8 as it looks in Latin-1, less the short forms that other encodings make by chance.
_SURE_UTF8 = re.compile("\xc3[\x80-\xbf]|[\xe0-\xf4][\x80-\xbf]{2}|([\xce-\xd9][\x80-\xbf]){3}")
# Old systems' code pages, too rare to cast doubt on text that reads well in cp1252.
_OBSOLETE = ("mac-roman", "cp850")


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
    size = utf8_lines = other_lines = 0
    for number, line in enumerate(opening.read_lines(path, "latin-1"), 1):
        if line.isascii():
            continue
        if not _UNDECODED.search(line.encode("latin-1").decode("utf-8", "surrogateescape")):
            utf8_lines += bool(_SURE_UTF8.search(line))
            continue
        other_lines += 1
        for phrase in _PHRASE.findall(line):
            if not phrase.isascii() and (raw := phrase.encode("latin-1")) not in phrases:
                phrases[raw] = number
                size += len(raw)
        if size > _SAMPLE_BYTES:
            break
    if utf8_lines > other_lines / 20:
        raise _undecodable(path, "utf-8")
    return phrases


def _guess(path: Path, remarks: Remarks) -> str:
    phrases = _foreign_phrases(path)
    sample = b"\n".join(phrases)
    readings = _best_readings(sample)
    encoding = _pick(sample, readings)
    if encoding is None:
        western = "latin-1" if "\ufffd" in sample.decode("cp1252", "replace") else "cp1252"
        choices = list(readings)[:4] or [western, *_detected(sample, list(spelling.ENCODINGS))[:2]]
        raise CsvProblem(
            f"it is not UTF-8, and its encoding is uncertain: {_compared(phrases, choices)}. "
            f"Pass the right one, as in {option('encoding', choices[0])}."
        )
    remarks.notes.append(f"converted {encoding} to UTF-8")
    rivals = [name for name in readings if name != encoding and name not in _OBSOLETE]
    if rivals or not readings:
        remarks.warnings.append(
            f"its encoding is uncertain and was taken to be {encoding}: "
            f"{_compared(phrases, [encoding, *rivals[:1]])}. Pass {option('encoding', encoding)} "
            "to confirm it, or name another."
        )
    return encoding


def _best_readings(sample: bytes) -> dict[str, str]:
    """The encodings that spell the sample best, one for each different text."""
    scored = []
    for encoding, is_word in spelling.ENCODINGS.items():
        try:
            text = sample.decode(encoding)
        except UnicodeDecodeError:
            continue
        scored.append((spelling.well_spelled_share(text[:_SAMPLE_BYTES], is_word), encoding, text))
    best = max(_PLAUSIBLE, *(share for share, _, _ in scored))
    readings: dict[str, str] = {}
    for share, encoding, text in scored:
        if share >= best - 0.02 and text not in readings.values():
            readings[encoding] = text
    # Hangul always passes for Chinese, while a dozen Chinese characters never pass for Hangul.
    if _variety(readings.get("cp949", "")) >= _ENOUGH_CHARACTERS:
        return {"cp949": readings["cp949"]}
    return readings


def _pick(sample: bytes, readings: dict[str, str]) -> str | None:
    if not readings:
        text = sample[:_SAMPLE_BYTES].decode("cp1252", "replace")
        share = spelling.well_spelled_share(text, spelling.is_any_western_word)
        return "cp1252" if share >= _PLAUSIBLE and "\ufffd" not in text else None
    # cp1252 is by far the commonest, except where it makes Icelandic of what may be Turkish.
    if len(readings) == 1 or ("cp1252" in readings and "cp1254" not in readings):
        return next(iter(readings))
    if min(map(_variety, readings.values())) >= _ENOUGH_CHARACTERS:
        for detected in _detected(sample, list(readings))[:1]:
            return next(
                (name for name in readings if readings[name] == sample.decode(detected)), None
            )
    return None


def _detected(sample: bytes, among: list[str]) -> list[str]:
    import charset_normalizer

    return [match.encoding for match in charset_normalizer.from_bytes(sample, cp_isolation=among)]


def _variety(text: str) -> int:
    return sum(not char.isascii() for char in set(text))


def _compared(phrases: dict[bytes, int], encodings: list[str]) -> str:
    """The piece of text that best tells the encodings apart, as each one reads it."""
    phrase = max(phrases, key=lambda raw: len({raw.decode(name, "replace") for name in encodings}))
    line = phrases[phrase]
    first = next(at for at, byte in enumerate(phrase) if byte > 127)
    phrase = phrase[max(first - 20, 0) :]
    return f"line {line} reads " + " or ".join(
        f"{excerpt(phrase.decode(name, 'replace'))} in {name}" for name in dict.fromkeys(encodings)
    )
