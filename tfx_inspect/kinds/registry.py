"""The list of feature kinds."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tfx_inspect.kinds.array.recognition import Arrays
from tfx_inspect.kinds.audio.kind import Audio
from tfx_inspect.kinds.base import FeatureKind
from tfx_inspect.kinds.classes.kind import ClassIds
from tfx_inspect.kinds.image.kind import Images
from tfx_inspect.kinds.plain import PLAIN_KINDS
from tfx_inspect.kinds.text.kind import Text
from tfx_inspect.kinds.tokens.kind import Tokens
from tfx_inspect.profile.presample import Presample

if TYPE_CHECKING:
    from tfx_inspect.options.declarations import Options

# The first that recognises a feature has it.
KINDS: list[type[FeatureKind]] = [Audio, Tokens, Images, Arrays, ClassIds, Text]


def recognise(presample: Presample, options: Options) -> dict[str, FeatureKind]:
    """The kind of each feature that one recognises, in the order of KINDS and then of names."""
    found: dict[str, FeatureKind] = {}
    for kind in KINDS:
        for name, instance in sorted(kind.recognise(presample, options).items()):
            found.setdefault(name, instance)
    return found


def is_categorical(role: str) -> bool:
    """Whether a stored feature's role has its strings compared value by value."""
    return any(kind.role == role and kind.is_categorical for kind in (*PLAIN_KINDS, *KINDS))
