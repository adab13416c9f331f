"""Notes, warnings and errors about a CSV file, with its content kept apart from the words."""

from __future__ import annotations

from dataclasses import dataclass, field

from tfx_inspect.errors import InspectError
from tfx_inspect.util.printing import visible

_LONGEST_EXCERPT = 60


@dataclass(frozen=True)
class Content:
    """Text that comes from the file, as it is printed. Redaction replaces it."""

    text: str


def excerpt(text: str) -> Content:
    """A cell or a line, short and quoted."""
    return Content(
        repr(text if len(text) <= _LONGEST_EXCERPT else text[: _LONGEST_EXCERPT - 3] + "...")
    )


# Our own words, and the content that stands between them.
Message = tuple[str | Content, ...]


def worded(message: Message, redact: bool) -> str:
    """The message as text that is safe for a terminal."""
    return visible(
        "".join(
            part if isinstance(part, str) else "<redacted>" if redact else part.text
            for part in message
        )
    )


@dataclass
class Remarks:
    """What there is to say about the input: notes on what changed, warnings on what may hurt."""

    notes: list[Message] = field(default_factory=list)
    warnings: list[Message] = field(default_factory=list)

    def note(self, *parts: str | Content) -> None:
        self.notes.append(parts)

    def warn(self, *parts: str | Content) -> None:
        self.warnings.append(parts)


class CsvProblem(InspectError):
    """A reason to refuse one file. The caller names the file, and words the `message`."""

    def __init__(self, *parts: str | Content) -> None:
        super().__init__(worded(parts, redact=True))
        self.message: Message = parts


class NoRowsError(CsvProblem):
    """A file with no data, which is harmless beside files that have some."""


class DamagedFileError(CsvProblem):
    """Damage that leaves no row of the file readable."""
