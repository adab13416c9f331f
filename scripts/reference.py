"""Writes the pages of docs/reference from the code's own text. It needs TFX, for the components."""

from __future__ import annotations

import inspect
import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click

import tfx_inspect
from tfx_inspect.checks.explaining import problems_of, remedy_of, sections
from tfx_inspect.checks.registry import all_checks
from tfx_inspect.cli.group import SECTIONS, group
from tfx_inspect.options.declarations import OPTIONS, Options

FOLDER = Path(__file__).parents[1] / "docs" / "reference"

_NOTICE = "<!-- `make docs` writes this page from the code. Edit the code's own text. -->"
_OPTION_TOPICS = {
    "records": (
        "Reading and checking",
        "`inspect`, `explore`, `history`, `flagged`, `clean` and both components take these. "
        "`load` takes those from `images` to `class_names`, and `max_record_bytes`.",
    ),
    "report": ("The report", "`inspect`, `explore` and ExampleInspector take these."),
    "chance": ("Sampling", "`inspect`, `explore`, `clean` and both components take these."),
    "cleaning": ("Cleaning", "`clean` and ExampleCleaner take these."),
    "csv": (
        "CSV files",
        "Whatever opens a [CSV file](../csv.md) takes these. In a pipeline they go to "
        "`csv_example_gen`.",
    ),
}
_LIBRARY = {
    "Reading": "load Dataset Record verify Verification show",
    "Checking": "inspect Report Finding check explore Explorer history History trace",
    "Cleaning and text": "clean Cleaning vocabulary Vocabulary",
    "TFX": "ExampleInspector ExampleCleaner csv_example_gen InspectionReport RejectedExamples",
    "Addresses and errors": "Address Fault InspectError DamagedDataError InspectWarning",
}
# These have docstrings, but serve the package's own code.
_INTERNAL = {"Address.at", "Address.place", "Cleaning.steps", "Record.values", "Record.items"}
_SHARED_BY = 4  # A flag of this many commands is described once, for all of them.


def pages() -> dict[str, str]:
    """The text of each page, by its file's name."""
    parts = {
        "checks": _checks(),
        "commands": _commands(),
        "options": _options(),
        "library": _library(),
    }
    return {f"{name}.md": "\n\n".join([_NOTICE, *own]) + "\n" for name, own in parts.items()}


def _filled(text: str) -> str:
    return textwrap.fill(text, 100, break_on_hyphens=False, break_long_words=False)


def _table(heads: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    heads = list(heads)
    lines = [heads, ["---"] * len(heads), *rows]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)


def _checks() -> Iterator[str]:
    yield "# The checks"
    yield _filled(
        "Each section describes one check, as `tfx-inspect explain CODE` does. A check can find "
        "several problems, which you [name](../findings.md#naming-findings) as `code/problem`. The "
        "remedy is what [`fix`](../cleaning.md#applying-a-findings-remedy) does about each."
    )
    for check in sorted(all_checks(), key=lambda check: check.code):
        yield from (f"## {check.code}", f"{check.about}.")
        yield from (_filled(f"**{title}.** {text}") for title, text in sections(check))
        rows = ((f"`{p.name}`", p.severity, p.when, remedy_of(p)) for p in problems_of(check))
        yield _table(("Problem", "Severity", "When", "Remedy"), rows)


def _flags_of(command: click.Command) -> list[tuple[str, str]]:
    """Each flag with its value, and its help."""
    flags = []
    for option in (each for each in command.params if isinstance(each, click.Option)):
        choices = getattr(option.type, "choices", ())
        value = "" if option.is_flag else option.metavar or "/".join(choices)
        flags.append(
            (f"`{', '.join(option.opts)} {value}".strip() + "`", _as_code(option.help or ""))
        )
    return flags


def _as_code(text: str) -> str:
    """A terminal's help has bare flags, which a page sets as code."""
    return re.sub(r"(?<![`\w-])(--[a-z][a-z-]*|_file|_split|_index|_offset|_line)\b", r"`\1`", text)


def _commands() -> Iterator[str]:
    uses = Counter(flag for command in group.commands.values() for flag in _flags_of(command))
    shared = [flag for flag, count in uses.items() if count >= _SHARED_BY]
    yield "# The commands"
    yield _filled(
        "`tfx-inspect COMMAND --help` prints the same text, with all of the command's flags. "
        "[Using the command](../command-line.md) covers exit statuses, JSON and output files."
    )
    for title, commands in SECTIONS.items():
        yield f"## {title}"
        for command in commands:
            yield f"### {command.name}"
            yield _as_code(inspect.cleandoc(command.help or ""))
            examples = re.findall(r"^ +(tfx-inspect .*)", command.epilog or "", re.MULTILINE)
            yield "\n".join(["```sh", *examples, "```"])
            if own := [flag for flag in _flags_of(command) if flag not in shared]:
                yield _table(("Flag", "Meaning"), own)
    yield "## Shared flags"
    yield "Most commands take these, and the flags of [the options](options.md)."
    of_options = tuple(f"`{each.flag.name}" for each in OPTIONS.values() if each.flag and each.doc)
    rest = (flag for flag in shared if flag[0].rstrip("`").split()[0] not in of_options)
    yield _table(("Flag", "Meaning"), rest)


def _options() -> Iterator[str]:
    yield "# The options"
    yield _filled(
        "An option has one name and one meaning in the library, the components and the "
        "[config file](../findings.md#the-config-file). The command has it as a flag."
    )
    for about, (title, takers) in _OPTION_TOPICS.items():
        rows = []
        for name, option in OPTIONS.items():
            if option.about == about and option.doc:
                flag, default = option.flag, getattr(Options(), name)
                spelt = f"`{flag.name} {flag.metavar or ''}".strip() + "`" if flag else ""
                stated = f" The default is {default:,}." if type(default) in (int, float) else ""
                rows.append((f"`{name}`", spelt, option.doc + stated))
        yield from (f"## {title}", _filled(takers), _table(("Option", "Flag", "Meaning"), rows))


def _library() -> Iterator[str]:
    assert {*" ".join(_LIBRARY.values()).split()} == {*tfx_inspect.__all__}
    yield "# The library"
    yield _filled(
        "These are all the public names of `tfx_inspect`. `**options` stands for those of "
        "[the options](options.md) that apply, and for `config`, the path of a file that has some."
    )
    for title, names in _LIBRARY.items():
        yield f"## {title}"
        for name in names.split():
            target = getattr(tfx_inspect, name)
            yield f"### {name}"
            if not inspect.isclass(target) or name.startswith("Example"):
                call = textwrap.fill(_call(name, target), 96, subsequent_indent="    ")
                yield f"```py\n{call}\n```"
            yield from _described(target)
            for member in vars(target) if inspect.isclass(target) else ():
                own = getattr(target, member)
                is_code = inspect.isroutine(own) or isinstance(own, property)
                is_public = not member.startswith("_") and f"{name}.{member}" not in _INTERNAL
                if is_code and is_public and own.__doc__:
                    first, *rest = _described(own)
                    label = member if isinstance(own, property) else _call(member, own)
                    yield from (f"**`{label}`**: {first}", *rest)


def _is_option(name: str, target: Any) -> bool:
    """Whether the docstring has only the option's common text for this argument."""
    return name in OPTIONS and f"{name}: {OPTIONS[name].doc}" in (target.__doc__ or "")


def _call(name: str, target: Any) -> str:
    every = inspect.signature(target.__init__ if inspect.isclass(target) else target).parameters
    parts, has_options = [], False
    for each in (each for each in every.values() if each.name != "self"):
        is_keyword = each.kind is each.KEYWORD_ONLY
        if is_keyword and (each.name == "config" or _is_option(each.name, target)):
            has_options = True
            continue
        parts += ["*"] if is_keyword and not any(part[0] == "*" for part in parts) else []
        parts.append(str(each.replace(annotation=each.empty)))
    takes_more = any(part.startswith("**") for part in parts)
    return f"{name}({', '.join(parts + ['**options'] * (has_options and not takes_more))})"


def _described(target: Any) -> Iterator[str]:
    """The paragraphs of a docstring, with a list of arguments or attributes as a table."""
    for paragraph in inspect.cleandoc(target.__doc__ or "").split("\n\n"):
        title, _, body = paragraph.partition(":\n")
        if title not in ("Args", "Attributes", "Raises"):
            yield paragraph
            continue
        items = re.findall(r"^ {4}([\w*]+): (.*(?:\n {8}.*)*)", body, re.MULTILINE)
        own = [(n, text) for n, text in items if n != "config" and not _is_option(n, target)]
        head = {"Args": "Argument", "Attributes": "Attribute", "Raises": "Error"}[title]
        yield _table((head, "Meaning"), ((f"`{n}`", " ".join(text.split())) for n, text in own))


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for file_name, page in pages().items():
        (FOLDER / file_name).write_text(page)
