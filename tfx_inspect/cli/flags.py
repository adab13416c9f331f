"""The flags that several commands share."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any, TypeVar

import click

from tfx_inspect.options.declarations import OPTIONS, OVERRIDES

F = TypeVar("F", bound=Callable[..., Any])


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def examples(*lines: str) -> str:
    """A help page's last paragraph. Click leaves a paragraph that starts with \\b unwrapped."""
    return "\b\nExamples:\n" + "\n".join(f"  tfx-inspect {line}" for line in lines)


def local_path(_: click.Context, __: click.Parameter, path: str | None) -> str | None:
    """Checks an output's path. `gs://bucket/x` would otherwise make a folder named `gs:`."""
    if path is not None and (not path or path == "-" or "://" in path):
        raise click.BadParameter(f"give a path on this machine, not {path!r}.")
    return path and os.path.expanduser(path)


def output(metavar: str, help: str, **more: Any) -> Callable[[F], F]:
    return click.option("-o", "--output", metavar=metavar, help=help, callback=local_path, **more)


paths = click.argument("paths", nargs=-1, required=True, metavar="PATH...")
split = click.option(
    "--split", "splits", multiple=True, metavar="NAME", help="Only this split. Repeatable."
)
component = click.option(
    "--component",
    metavar="ID",
    help="Read this component's latest Examples. The path is then an ML Metadata file or a "
    "pipeline root.",
)
lineage = together(
    click.option(
        "--raw-examples",
        metavar="PATH",
        help="What Transform made the data from. With --component, it is known.",
    ),
    click.option(
        "--transform-graph",
        metavar="DIR",
        help="That Transform's transform_graph folder. It is code, so name only one that you "
        "trust.",
    ),
)
watching = together(
    click.option(
        "--baseline",
        "baselines",
        multiple=True,
        metavar="PATH",
        help="An earlier span to compare with: data, statistics or a stored report. Or a folder of "
        "them, or a pipeline root. Repeatable.",
    ),
    lambda command: option("known")(command),
)
how_many = click.option(
    "-n",
    "size",
    type=click.IntRange(0, 1 << 62),
    default=5,
    metavar="N",
    help="How many records. Default: 5.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print strict JSON.")
force = click.option("--force", is_flag=True, help="Replace an existing output.")


def option(name: str, hidden: bool = False) -> Callable[[F], F]:
    """The flag of one of `Options`. The command gets None, or (), if it is not given."""
    flag = OPTIONS[name].flag
    assert flag is not None
    if flag.metavar is None:
        return click.option(
            flag.name, name, is_flag=True, default=None, help=flag.help, hidden=hidden
        )
    return click.option(
        flag.name,
        name,
        type=flag.type,
        multiple=bool(flag.parse),
        metavar=flag.metavar,
        help=flag.help,
        hidden=hidden,
    )


def _group(group: str, hidden: bool = False) -> Callable[[F], F]:
    names = (name for name, each in OPTIONS.items() if each.flag and each.flag.group == group)
    return together(*(option(name, hidden) for name in names))


csv = _group("csv")
files = together(split, component, _group("files"), csv)
records = together(split, _group("records"), component, _group("files"), csv)
overrides = together(*map(option, OVERRIDES))
checks = _group("checks")
sampling = _group("sampling")
cleaning = _group("cleaning")
config = click.option("--config", metavar="FILE", help="A TOML file of options and rules.")
redact = together(
    option("redact"),
    click.option(
        "--redact-all", is_flag=True, default=None, help="Leave out every value and picture."
    ),
)
# The flags that pick records. A command with `checks` takes `picking`, and any other takes `where`.
picking = together(
    option("where"),
    click.option(
        "--flagged",
        multiple=True,
        metavar="CODE[:FEATURE]",
        help="Only the records behind these findings. The flags of `check`, such as --label and "
        "--rule, apply to them.",
    ),
    config,
)
where = together(picking, _group("checks", hidden=True))
