"""Refuses options of `clean` that ask for nothing, or that conflict."""

from __future__ import annotations

from tfx_inspect.errors import InspectError, quoted_list
from tfx_inspect.options.declarations import Options

_ACTIONS = ("drop", "rules", "where", "fix", "set", "drop_features", "resplit", "shuffle", "shards")


def check_request(options: Options, is_filtered: bool = False) -> None:
    check_agreement(options)
    if not is_filtered and not any(getattr(options, name) for name in _ACTIONS):
        raise InspectError(
            "Say what to do: give fix, drop, where, rules, set, drop_features, resplit, shuffle or "
            "shards (--fix, --drop, --where, --rule and so on)."
        )
    for name in ("stratify", "order_by"):
        if getattr(options, name) and not options.resplit:
            raise InspectError(f"{name} says how to divide the records, and so needs resplit.")
    if options.seed and not (options.resplit or options.shuffle or options.fix):
        raise InspectError(
            "seed goes with resplit, shuffle or fix. Nothing else is left to chance."
        )


def check_agreement(options: Options) -> None:
    """The fixes' own arguments must pass this too."""
    keys = {*options.key_features, options.stratify, options.order_by} if options.resplit else set()
    if both := options.set.keys() & set(options.drop_features) - keys:
        raise InspectError(f"{quoted_list(sorted(both))} cannot be both set and dropped.")
    ways = [name for name in ("key_features", "stratify", "order_by") if getattr(options, name)]
    if options.resplit and len(ways) > 1:
        raise InspectError(
            f"resplit cannot follow both {ways[0]} and {ways[1]}, since each decides which records "
            "go together. Keep one."
        )
