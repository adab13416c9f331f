"""What a feature's name suggests."""

import functools
import re

from tfx_inspect.util.limits import MAX_FEATURES

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ID_WORDS = {"id", "ids", "uid", "uuid", "guid", "key", "index", "idx", "row", "unnamed", "serial"}
_TIME_WORDS = {"time", "timestamp", "ts", "date", "datetime", "epoch", "unix", "created", "updated"}
_CALENDAR_WORDS = {
    *("date", "dt", "ds", "day", "weekday", "dow", "weekend", "holiday", "workingday"),
    *("week", "month", "quarter", "season", "year", "span"),
}
PER_OBJECT_WORDS = {"object", "objects", "bbox", "box", "boxes", "region"}
_FILE_WORDS = {"file", "filename", "fname", "path", "filepath", "url", "uri"}
_FILE_PHRASES = (["file", "name"], ["image", "name"], ["img", "name"])


def word_list(name: str) -> list[str]:
    """The words of `tripStartTime` or `trip_start_time`, in lower case and in order."""
    return [word.lower() for word in _WORD.findall(name)]


@functools.lru_cache(maxsize=MAX_FEATURES)
def words_in(name: str) -> frozenset[str]:
    return frozenset(word_list(name))


def named_like_an_id(name: str) -> bool:
    return bool(words_in(name) & _ID_WORDS) or name.lower().endswith(("userid", "itemid"))


def named_like_a_time(name: str) -> bool:
    return bool(words_in(name) & _TIME_WORDS)


def named_like_a_date(name: str) -> bool:
    """Or like a part of one, such as `month` or `is_weekend`."""
    return bool(words_in(name) & _CALENDAR_WORDS) or name.lower().startswith("dayof")


def named_like_a_file(name: str) -> bool:
    words = word_list(name)
    return bool(words) and (words[-1] in _FILE_WORDS or words[-2:] in _FILE_PHRASES)


def sql_name(name: str) -> str:
    """The name in double quotes, as an expression takes any."""
    return '"' + name.replace('"', '""') + '"'
