"""Judges whether text was decoded rightly, by whether its words could be real words.

Statistical detectors need prose. A table often has only a few accented names, for which
charset-normalizer alone picks a wrong code page without a sign of doubt.
"""

from __future__ import annotations

import functools
from collections.abc import Callable

import regex

_WESTERN = (
    "àâæçéèêëîïôœùûüÿ", "äöüßé", "áéíñóúüºª", "áàâãçéêíóôõúºª", "àèéìíòóùú", "àçèéíïòóúü",
    "åæøé", "åäöéšž", "µ",
)  # fmt: skip
_ICELANDIC = "áðéíóúýþæö"
_CENTRAL = (
    "ąćęłńóśźż", "áčďéěíňóřšťúůýž", "áäčďéíĺľňóôŕšťúýž", "áéíóöőúüű", "čćđšž", "ăâîşţ",
    "äöüß", "µ",
)  # fmt: skip
_TURKISH = ("çğıİöşüâîû", "µ")
_BALTIC = ("ąčęėįšųūž", "āčēģīķļņšūž", "µ")

_TOKEN = regex.compile(r"[\p{L}\p{M}]+|[^\x00-\x7f]")
_CASE = regex.compile(r"\p{Ll}\p{Lu}|\p{Lu}\p{Lu}\p{Ll}")
_JOINERS = "’´–—…·\xa0\u3000、。，．・：；？！（）「」『』【】《》〜～／％＆－،؛؟"
_SYMBOLS = "€£¥¢°²³½¼¾×÷±§©®™«»“”„‘•¿¡‰№℃㎡※０１２３４５６７８９"


def _latin(*alphabets: str) -> Callable[[str], bool]:
    letters = [set(alphabet + alphabet.upper()) for alphabet in alphabets]

    def fits(word: str) -> bool:
        accented = [char for char in word if not char.isascii()]
        if len(accented) == len(word) > 2 or len(accented) > 2 + len(word) / 2:
            return False
        pairs = _CASE.findall(word.replace("ß", "").replace("µ", ""), overlapped=True)
        return all(map(str.isascii, pairs)) and any(map(set(accented).issubset, letters))

    return fits


def _script(pattern: str) -> Callable[[str], bool]:
    spelled = regex.compile(pattern).fullmatch
    return lambda word: bool(spelled(word)) and not _CASE.search(word)


def _common(codec: str, *ranges: tuple[int, int]) -> Callable[[str], bool]:
    """East Asian standards keep their everyday characters together, apart from the rare ones."""

    @functools.cache
    def is_common(char: str) -> bool:
        code = int.from_bytes(char.encode(codec, "ignore"), "big")
        return any(low <= code <= high for low, high in ranges)

    def fits(word: str) -> bool:
        wide = [char for char in word if not char.isascii()]
        if len(wide) < 2 and len(word) > 1:  # An accent that swallowed the next letter.
            return False
        return sum(map(is_common, wide)) >= 0.8 * len(wide)

    return fits


# For names that mix the accents of several languages.
is_any_western_word = _latin("".join(_WESTERN))

# In order of preference, where several read equally well.
ENCODINGS: dict[str, Callable[[str], bool]] = {
    "cp1252": _latin(*_WESTERN, _ICELANDIC),
    "cp1250": _latin(*_CENTRAL),
    "cp1254": _latin(*_TURKISH),
    "cp1257": _latin(*_BALTIC),
    "iso8859-2": _latin(*_CENTRAL),
    "mac-roman": _latin(*_WESTERN),
    "cp850": _latin(*_WESTERN),
    "cp1251": _script(r"(?i)(?![ъьы])(?:[а-яёіїєґў]+|[а-шђјљњћџѓќѕ]+)"),
    "koi8-r": _script(r"(?i)(?![ъьы])[а-яё]+"),
    "cp866": _script(r"(?i)(?![ъьы])[а-яё]+"),
    "cp1253": _script(r"(?=.*[άέήίόύώΆ-Ώ]|\p{Lu}+$|.{1,3}$)[Ά-ώ]+(?<!ς.+|σ)"),
    "cp1255": _script(r"[א-ת]+(?<![ךםןףץ].+)"),
    "cp1256": _script(r"[\p{Arabic}\u064b-\u0652]+(?<!ة.+)"),
    "cp949": _common("euc_kr", (0xB0A1, 0xC8FE)),
    "gb18030": _common("gb2312", (0xB0A1, 0xD7F9)),
    "cp932": _common("shift_jis", (0x8152, 0x815B), (0x8260, 0x8396), (0x889F, 0x9872)),
    "euc-jp": _common("euc_jp", (0xA1B3, 0xA1BC), (0xA3C1, 0xA5F6), (0xB0A1, 0xCFD3)),
    "cp950": _common("big5", (0xA440, 0xC67E)),
}


def well_spelled_share(text: str, is_word: Callable[[str], bool]) -> float:
    """The share of non-ASCII characters that are in likely words, or are likely symbols."""
    good = total = 0
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token.isascii():
            continue
        if len(token) > 1 or token.isalpha():
            fits = is_word(token)
        else:
            fits = token in _JOINERS or _is_symbol_in_place(text, match.start())
        weight = sum(not char.isascii() for char in token)
        good, total = good + fits * weight, total + weight
    return good / total if total else 0.0


def _is_symbol_in_place(text: str, at: int) -> bool:
    before, after = text[at - 1 : at] or " ", text[at + 1 : at + 2] or " "
    crowded = any(not char.isascii() and not char.isalnum() for char in (before, after))
    return text[at] in _SYMBOLS and not (before + after).isalpha() and not crowded
