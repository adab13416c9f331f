"""What the user asks of an inspection."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from tfx_inspect.errors import InspectError
from tfx_inspect.kinds.image.layout import parse_overrides
from tfx_inspect.profile.spec import Expected, expectations
from tfx_inspect.util.limits import MAX_RECORD_BYTES


@dataclass(frozen=True)
class Options:
    """Checked options, in a form that survives JSON: pipeline runners pass them on as text."""

    sample_size: int = 100
    seed: int = 0
    label: str | None = None
    key_features: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()  # "code", or "code:feature".
    spec: tuple[Expected, ...] = ()
    images: dict[str, Any] = field(default_factory=dict)
    deep: bool = False
    features: tuple[str, ...] | None = None
    max_record_bytes: int = MAX_RECORD_BYTES

    def to_json(self) -> str:
        import msgspec  # `head` needs only this file's small helpers, and must start at once.

        return msgspec.json.encode(self, order="sorted").decode()

    @classmethod
    def from_json(cls, text: str) -> Options:
        import msgspec

        return msgspec.json.decode(text, type=cls)


def checked_options(
    *,
    sample_size: int = 100,
    seed: int = 0,
    label: str | None = None,
    key_features: str | Iterable[str] | None = None,
    ignore: Any = None,
    spec: Any = None,
    images: Mapping[str, Any] | None = None,
    deep: bool = False,
    features: Iterable[str] | None = None,
    max_record_bytes: int = MAX_RECORD_BYTES,
) -> Options:
    import msgspec

    if label is not None and not isinstance(label, str):
        raise InspectError(f"label must be a feature's name, not {label!r}.")
    parse_overrides(images)
    return Options(
        whole_number("sample_size", sample_size, minimum=0),
        whole_number("seed", seed),
        label,
        names_in("key_features", key_features),
        _ignored(ignore),
        () if spec is None else expectations(spec),
        msgspec.to_builtins(dict(images or {}), enc_hook=_plain),
        bool(deep),
        None if features is None else names_in("features", features),
        whole_number("max_record_bytes", max_record_bytes, minimum=1),
    )


def whole_number(argument: str, value: Any, minimum: int = -(1 << 63)) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not minimum <= int(value) < 1 << 63
    ):
        bound = f" of {minimum} or more" if minimum >= 0 else ""
        raise InspectError(f"{argument} must be a whole number{bound}, not {value!r}.")
    return int(value)


def names_in(argument: str, value: Any) -> tuple[str, ...]:
    """One name or several, as a tuple."""
    single = isinstance(value, str) or not isinstance(value, Iterable)
    names = () if value is None else (value,) if single else tuple(value)
    if not all(isinstance(name, str) for name in names):
        raise InspectError(f"{argument} must be a name or a list of names, not {value!r}.")
    return tuple(dict.fromkeys(names))


def _ignored(ignore: Any) -> tuple[str, ...]:
    """Takes "code", "code:feature" and (code, feature) items, or {code: features}."""
    if isinstance(ignore, Mapping):
        ignore = [
            (code, name) for code, names in ignore.items() for name in names_in("ignore", names)
        ]
    if isinstance(ignore, Iterable) and not isinstance(ignore, str):
        ignore = [":".join(item) if isinstance(item, (tuple, list)) else item for item in ignore]
    return names_in("ignore", ignore)


def _plain(value: Any) -> Any:
    """NumPy and TensorFlow dtypes by name, and their integers and shapes as Python's."""
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Iterable) and not isinstance(value, type):
        return list(value)
    return getattr(value, "name", None) or value.__name__
