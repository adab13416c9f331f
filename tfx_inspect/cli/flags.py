"""The flags that several commands share."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any, TypeVar

import click

from tfx_inspect.util.limits import MAX_RECORD_BYTES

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
features = click.option(
    "--features",
    multiple=True,
    metavar="NAMES",
    help="Only these features, with commas between. Repeatable.",
)
component = click.option(
    "--component",
    metavar="ID",
    help="Read this component's latest Examples. The path is then an ML Metadata file or a "
    "pipeline root.",
)
max_record_bytes = click.option(
    "--max-record-bytes",
    type=click.IntRange(min=1),
    default=MAX_RECORD_BYTES,
    metavar="N",
    help="A larger record counts as damage. Default: 1 GiB.",
)
layout = click.option(
    "--image",
    "layouts",
    multiple=True,
    metavar="FEATURE=LAYOUT",
    help="How a feature stores images: pixels=28x28x1:uint8, pixels=height,width,3 or "
    "pixels=none. Repeatable.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print strict JSON.")
force = click.option("--force", is_flag=True, help="Replace an existing output.")

files = together(split, component, max_record_bytes)
records = together(split, features, layout, component, max_record_bytes)
label = click.option("--label", metavar="FEATURE", help="The label, if its name is not obvious.")
checks = together(
    label,
    click.option(
        "--key-features",
        multiple=True,
        metavar="NAMES",
        help="Features, such as a customer id, whose values must not span splits.",
    ),
    click.option(
        "--ignore",
        multiple=True,
        metavar="CODE[:FEATURE]",
        help="Silence a finding, or a finding for one feature. Repeatable.",
    ),
    click.option("--deep", is_flag=True, help="Decode every image, not only those in the sample."),
)
seed = click.option("--seed", type=int, metavar="N", help="Picks the sample. Default: 0.")
sampling = together(
    click.option(
        "--sample-size",
        type=click.IntRange(min=0),
        metavar="N",
        help="Records of each split to show in the report. Default: 100.",
    ),
    seed,
)
