"""The SQL that a person probably meant, who wrote as they would in pandas, Python or C.

It is only ever offered in an error, and never run.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

import regex

from tfx_inspect.errors import nearest
from tfx_inspect.expressions.syntax import parsed, parsed_expression
from tfx_inspect.util.names import sql_name

# While the rest is rewritten, each quoted string or name is a NUL, its number and a NUL.
_QUOTED = re.compile(r"""'(?:[^']|'')*'|"(?:[^"]|"")*\"""")
_HELD = r"\0\d+\0"
_NAME = rf"(?:[^\W\d]\w*|{_HELD})"
_OPERAND = rf"(?:-?[\w.]+(?:\([^()]*\))?|{_HELD})"
_END = r"(?=\s*(?:$|[)&|;]|(?:and|or|group|order|limit)\b))"

_REWRITES = [
    (re.compile(pattern, re.IGNORECASE), sql)
    for pattern, sql in (
        (rf"({_NAME})\.isin\(\s*[\[(]([^\])]*)[\])]\s*\)", r"\1 in (\2)"),
        (rf"({_NAME})\.between\(\s*({_OPERAND})\s*,\s*({_OPERAND})\s*\)", r"\1 between \2 and \3"),
        (rf"({_NAME})\.str\.contains\(({_HELD})\)", r"regexp_matches(\1, \2)"),
        (rf"({_NAME})(?:\.str)?\.(start|end)swith\(({_HELD})\)", r"\2s_with(\1, \3)"),
        (rf"({_NAME})\.str\.(len|lower|upper)\(\)", r"\2(\1)"),
        (r"\s*(?:!=|<>|\bis\s+not)\s*None\b", " is not null"),
        (r"\s*(?:(?<![<>])==?|\bis)\s*None\b", " is null"),
        (
            rf"({_OPERAND})\s*([<>]=?)\s*({_OPERAND})\s*([<>]=?)\s*({_OPERAND})",
            r"\1 \2 \3 and \3 \4 \5",
        ),
    )
]
_BRACKETS = r"(\((?:[^()]|(?2))*\))"
# pandas makes a missing value fail a test, and so pass its negation. SQL's `not` leaves it out.
_NEGATION = regex.compile(rf"(?<=^|[(&|]\s*|\b(?:and|or)\s+)[~!]\s*([\w.\0]*{_BRACKETS})")
# As far as the brackets that enclose an operator.
_FIRST_OPERAND = regex.compile(rf"((?:{_BRACKETS}|[^)])*)")
_LAST_OPERAND = regex.compile(rf"((?:{_BRACKETS}|[^(])*)$")
_IS_MISSING = re.compile(rf"({_NAME})\.(is|not)(?:na|null)\(\)")
_FRAME = re.compile(rf"\b(\w+)(?:\[({_HELD})\]|\.(\w+)\b(?!\())")
_BARE_TEXT = re.compile(rf"(=|<>|\blike)(\s*)([^\W\d]\w*(?: \w+)*?|{_HELD}){_END}", re.IGNORECASE)
_JOINT = re.compile(r"(\s*(?:&&?|\|\|?)\s*|\s(?:and|or)\s)", re.IGNORECASE)
_TEST = re.compile(r"[<>=]|\b(?:is|in|like|not|isnan|regexp_matches|\w+s_with)\b", re.IGNORECASE)
_LONGEST = 2000  # Nobody typed a longer text, and the patterns take quadratic time.
_CONSTANTS = ("true", "false", "null")


def meant_sql(
    text: str, names: Sequence[str], is_query: bool, floats: Collection[str] = ()
) -> str | None:
    """None if the text has none of these habits, or does not parse without them either.

    To pandas, a NaN among the `floats` is missing too.
    """
    if len(text) > _LONGEST:
        return None
    held: list[str] = []

    def hold(quoted: str) -> str:
        held.append(quoted)
        return f"\0{len(held) - 1}\0"

    def content(word: str) -> str:
        return held[int(word[1:-1])][1:-1] if word.startswith("\0") else word

    def without_frame(found: re.Match[str]) -> str:
        name = content(found[2] or found[3])
        if is_query or found[1] in names or name not in names:
            return found[0]
        return name if name.isidentifier() else hold(sql_name(name))

    def is_missing(found: re.Match[str]) -> str:
        name = found[1]
        if content(name) not in floats:
            return f"{name} is {'not ' * (found[2] == 'not')}null"
        return f"({name} is null or isnan({name}))" if found[2] == "is" else f"not isnan({name})"

    def as_text(found: re.Match[str]) -> str:
        word = content(found[3])
        is_text = found[3].startswith("\0") and held[int(found[3][1:-1])].startswith("'")
        # With no names to go by, only several words are sure to be no feature.
        is_name = nearest(word, names) or word.startswith("_") if names else " " not in found[3]
        if is_text or is_name or word.lower() in _CONSTANTS or _TEST.search(found[3]):
            return found[0]
        return found[1] + found[2] + hold("'" + word.replace("'", "''") + "'")

    sql = _QUOTED.sub(lambda found: hold(found[0]), text.strip())
    sql = sql if is_query else re.sub(r"^where\s+(?![<>=!])", "", sql, flags=re.IGNORECASE)
    sql = _FRAME.sub(without_frame, sql)
    sql = _NEGATION.sub(lambda f: f"{f[1] if f[1] == f[2] else f'({f[1]})'} is not true", sql)
    sql = _IS_MISSING.sub(is_missing, sql)
    for pattern, replacement in _REWRITES:
        sql = pattern.sub(replacement, sql)
    sql = _with_and_or(sql if is_query else _BARE_TEXT.sub(as_text, sql))
    sql = re.sub(_HELD, lambda found: held[int(found[0][1:-1])], sql)
    is_sql = parsed(sql) if is_query else parsed_expression(sql)
    return sql if is_sql and sql != text.strip() else None


def _with_and_or(sql: str) -> str:
    """Between two values that are no tests, `&`, `|` and `||` are SQL's own operators."""
    parts = _JOINT.split(sql)
    for at in range(1, len(parts), 2):
        sign = parts[at].strip()
        before, after = _LAST_OPERAND.search(parts[at - 1]), _FIRST_OPERAND.match(parts[at + 1])
        joins_tests = _TEST.search(before[1]) and _TEST.search(after[1])
        if sign == "&&" or (sign[0] in "&|" and joins_tests):
            parts[at] = " and " if sign[0] == "&" else " or "
    return "".join(parts)
