"""The list of roles."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tfx_inspect.first_look.presample import Presample
from tfx_inspect.roles.audio.role import Audio
from tfx_inspect.roles.base import FeatureRole
from tfx_inspect.roles.classes.role import ClassIds
from tfx_inspect.roles.classes.transform_ids import TransformIds
from tfx_inspect.roles.composite import TensorAxis
from tfx_inspect.roles.image.role import Images
from tfx_inspect.roles.image.tensor_recognition import Arrays
from tfx_inspect.roles.plain import PLAIN_ROLES
from tfx_inspect.roles.text.role import Text
from tfx_inspect.roles.tokens.role import Tokens

if TYPE_CHECKING:
    from tfx_inspect.options.declarations import Options

# The first that recognises a feature has it.
ROLES: list[type[FeatureRole]] = [
    TransformIds,
    TensorAxis,
    Audio,
    Tokens,
    Images,
    Arrays,
    ClassIds,
    Text,
]


def recognise(presample: Presample, options: Options) -> dict[str, FeatureRole]:
    """The role of each feature that one recognises, in the order of ROLES and then of names."""
    found: dict[str, FeatureRole] = {}
    for role in ROLES:
        for name, instance in sorted(role.recognise(presample, options).items()):
            found.setdefault(name, instance)
    return found


def is_categorical(name: str) -> bool:
    """Whether a stored feature's role has its strings compared value by value."""
    return any(role.name == name and role.is_categorical for role in (*PLAIN_ROLES, *ROLES))
