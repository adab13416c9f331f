"""The features that options name, and whether the data has them."""

from __future__ import annotations

from tfx_inspect.errors import suggestion, unknown_name, warn
from tfx_inspect.options.declarations import Options
from tfx_inspect.records.membership import ADDRESS_GROUPS


def named_features(options: Options) -> list[str]:
    groupings = [name for name in (options.by, options.stratify) if name not in ADDRESS_GROUPS]
    named = [
        options.label,
        *options.key_features,
        *options.identity,
        *(() if isinstance(options.redact, bool) else options.redact),
        *options.described_features(),
    ]
    return [name for name in (*named, *(options.features or ()), *groupings) if name is not None]


def check_feature_names(options: Options, names: list[str]) -> None:
    """Raises an error if an option names a feature that the data lacks."""
    known = set(names)
    for name in named_features(options):
        if known and name not in known:
            raise unknown_name("feature", name, names)


def warn_of_unseen_names(options: Options, names: list[str]) -> None:
    """Warns at once of a name that the first records lack. Only all of them can rule it out."""
    for name in dict.fromkeys(named_features(options)):
        if names and name not in names:
            hint = suggestion(name, names)
            warn(
                f"The first records have no feature {name!r}.{hint} Reading on, in case "
                "a later one has."
            )
