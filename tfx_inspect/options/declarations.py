"""Each option of an inspection, with its default, its check, its description and its flag.

`inspect`, ExampleInspector and the command all take their options from `Options`. The command
imports this module on every start, so whatever is slow to import is imported where it is used.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any, Literal, NamedTuple

from tfx_inspect.csv_input.options import CsvOptions, flag_of
from tfx_inspect.errors import InspectError
from tfx_inspect.options import mending, overrides
from tfx_inspect.options.codes import checked_codes, checked_severities
from tfx_inspect.options.known import KnownFinding, checked_known
from tfx_inspect.options.own_checks import CheckSource, checked_sources
from tfx_inspect.options.rules import Rule, Severity, checked_rules
from tfx_inspect.options.spec import Expected, expectations
from tfx_inspect.util.arguments import feature_name, names_in, share, switch, whole_number
from tfx_inspect.util.limits import MAX_RECORD_BYTES

# Turns flag values such as "a,b" into feature names. A comma may be part of a name.
NameReader = Callable[[Sequence[str]], list[str]]

About = Literal["records", "report", "cleaning", "chance", "csv"]


class Flag(NamedTuple):
    """An option on the command line. With no `metavar` it is a switch.

    Each command takes some groups of flags, and names any that are on their "own". A flag with
    `parse` is repeatable, and `parse` turns all its values into the option's.
    """

    name: str
    group: Literal["files", "csv", "records", "checks", "sampling", "cleaning", "own"]
    metavar: str | None
    help: str
    type: type = str
    parse: Callable[[Sequence[str], NameReader], Any] | None = None


class Option(NamedTuple):
    """How an option is checked and offered. `check` gets its name and value, and gives the value.

    One with no `doc` is no argument of `inspect`. One that does not change the scan can also be
    applied to a stored report. `about` says what it settles: which records are checked and blamed,
    what the report is like, what `clean` does, what chance picks in either, or how CSV files
    are read.
    """

    check: Callable[[str, Any], Any]
    doc: str | None
    flag: Flag | None = None
    changes_scan: bool = True
    about: About = "records"


def _option(default: Any, *arguments: Any, **keywords: Any) -> Any:
    metadata = {"option": Option(*arguments, **keywords)}
    if isinstance(default, dict):
        return field(default_factory=dict, metadata=metadata)
    return field(default=default, metadata=metadata)


def _expression(argument: str, text: Any) -> str | None:
    """Its syntax is checked now, and its names once there is data."""
    if text is not None:
        from tfx_inspect.expressions.validation import checked_expression

        checked_expression(text)
    return text


def _redacted(argument: str, given: Any) -> bool | tuple[str, ...]:
    return given if isinstance(given, bool) else names_in(argument, given) or False


def _images(argument: str, images: Any) -> dict[str, Any]:
    from tfx_inspect.options.layouts import parse_overrides

    return parse_overrides(images)


def _image_flags(layouts: Sequence[str], _: NameReader) -> dict[str, Any]:
    from tfx_inspect.options.layouts import parse_override_flag

    return dict(map(parse_override_flag, layouts))


def _where_flags(expressions: Sequence[str], _: NameReader) -> str:
    return expressions[0] if len(expressions) == 1 else " and ".join(f"({e})" for e in expressions)


def _each_flag(values: Sequence[str], _: NameReader) -> list[str]:
    return list(values)


def _name_flags(values: Sequence[str], read_names: NameReader) -> list[str]:
    return read_names(values)


def _csv_option(name: str, metavar: str, doc: str, **flag: Any) -> Any:
    """One of `CsvOptions`, which checks it."""

    def check(_: str, value: Any) -> Any:
        return None if value is None else getattr(CsvOptions(**{name: value}), name)

    return _option(None, check, doc, Flag(flag_of(name), "csv", metavar, doc, **flag), about="csv")


@dataclass(frozen=True)
class Options:
    """Checked options, in a form that survives JSON: pipeline runners pass them on as text."""

    sample_size: int = _option(
        100,
        partial(whole_number, minimum=0),
        "How many records of each split go into the sample.",
        Flag("--sample-size", "sampling", "N", "Records of each split to show. Default: 100.", int),
        about="report",
    )
    seed: int = _option(
        0,
        whole_number,
        "The same files and seed give the same sample, splits and shuffle.",
        Flag("--seed", "sampling", "N", "The same seed gives the same result. Default: 0.", int),
        about="chance",
    )
    stratify: str | None = _option(
        None,
        feature_name,
        "A feature, such as the label, whose every value the sample or each new split gets.",
        Flag("--stratify", "sampling", "FEATURE", "Draw from each value of this feature apart."),
        about="chance",
    )
    where: str | None = _option(
        None,
        _expression,
        'Only the records for which this DuckDB expression is true, as in "fare > 200".',
        Flag(
            "--where",
            "own",
            "EXPRESSION",
            "Only the records for which this SQL expression is true, as in 'fare > 200'. "
            "Repeatable.",
            parse=_where_flags,
        ),
    )
    by: str | None = _option(
        None,
        feature_name,
        'A feature, or "_file", for each value of which the report also has statistics.',
        Flag("--by", "own", "FEATURE", "Group the records by this feature, or by _file."),
        about="report",
    )
    label: str | None = _option(
        None,
        feature_name,
        "The feature that the model is to predict. Without it, the label is guessed.",
        Flag("--label", "checks", "FEATURE", "The label, if its name is not obvious."),
    )
    key_features: tuple[str, ...] = _option(
        (),
        names_in,
        "Features, such as a customer id, whose values must not span splits.",
        Flag(
            "--key-features",
            "checks",
            "NAMES",
            "Features, such as a customer id, whose values must not span splits.",
            parse=_name_flags,
        ),
    )
    identity: tuple[str, ...] = _option(
        (),
        names_in,
        "The features that make two records the same. Otherwise all do, but for row ids.",
        Flag(
            "--identity",
            "checks",
            "NAMES",
            "The features that make two records the same. Default: all but row ids.",
            parse=_name_flags,
        ),
    )
    spec: tuple[Expected, ...] = _option(
        (),
        lambda _, spec: () if spec is None else expectations(spec),
        "A `tf.io` feature spec, or a (context, sequence) pair, to check the records against.",
    )
    rules: tuple[Rule, ...] = _option(
        (),
        checked_rules,
        'Expressions as for `where`, such as "age >= 0", that must be false for no record.',
        Flag(
            "--rule",
            "checks",
            "EXPRESSION",
            "A SQL expression, such as 'age >= 0', that must be false for no record. Repeatable.",
            parse=_each_flag,
        ),
    )
    checks: tuple[CheckSource, ...] = _option(
        (),
        checked_sources,
        "Your own checks: functions with `@tfx_inspect.check`, or Python files that have some.",
        Flag(
            "--checks",
            "checks",
            "FILE",
            "A Python file with checks of your own. It is run as code. Repeatable.",
            parse=_each_flag,
        ),
    )
    severity: dict[str, Severity] = _option(
        {},
        checked_severities,
        'Your own severity for some codes, as in {"duplicates": "error"}.',
        changes_scan=False,
        about="report",
    )
    known: tuple[KnownFinding, ...] | None = _option(
        None,
        checked_known,
        "A file of known findings. They are shown, and pass the gate until they grow.",
        Flag("--known", "own", "FILE", "Known findings, which pass until they grow clearly worse."),
        changes_scan=False,
        about="report",
    )
    redact: bool | tuple[str, ...] = _option(
        False,
        _redacted,
        "Features whose values the report leaves out, or True for all values and pictures.",
        Flag(
            "--redact",
            "own",
            "NAMES",
            "Leave the values of these features out of what is shown.",
            parse=_name_flags,
        ),
    )
    drop: tuple[str, ...] = _option(
        (),
        checked_codes,
        'The findings whose records are dropped, as selectors such as "code" or "code:feature".',
        Flag(
            "--drop",
            "cleaning",
            "CODE[:FEATURE]",
            "Drop the records behind these findings, with commas between. Repeatable.",
            parse=_each_flag,
        ),
        about="cleaning",
    )
    fix: tuple[str, ...] = _option(
        (),
        checked_codes,
        'The findings that get their own remedy, as selectors such as "code" or "code:feature".',
        Flag(
            "--fix",
            "cleaning",
            "CODE[:FEATURE]",
            "Apply these findings' own remedies, with commas between. Repeatable.",
            parse=_each_flag,
        ),
        about="cleaning",
    )
    set: dict[str, str] = _option(
        {},
        mending.checked_settings,
        'Features to replace or add, as in {"miles": "nullif(miles, -999)"}. NULL is a gap.',
        Flag(
            "--set",
            "cleaning",
            "FEATURE=EXPRESSION",
            "Replace or add a feature, as in 'miles=nullif(miles, -999)'. Repeatable.",
            parse=lambda values, _: mending.setting_flags(values),
        ),
        about="cleaning",
    )
    drop_features: tuple[str, ...] = _option(
        (),
        names_in,
        "Features to leave out.",
        Flag(
            "--drop-features", "cleaning", "NAMES", "Leave these features out.", parse=_name_flags
        ),
        about="cleaning",
    )
    resplit: mending.Shares = _option(
        (),
        mending.checked_shares,
        'Pools the splits and divides them again, as in {"train": 0.8, "eval": 0.2}.',
        Flag(
            "--resplit",
            "cleaning",
            "NAME=SHARE,...",
            "Pool the splits and divide them again, as in train=0.8,eval=0.2. It takes one of "
            "--key-features, --stratify and --order-by.",
            parse=lambda values, _: mending.share_flags(values),
        ),
        about="cleaning",
    )
    order_by: str | None = _option(
        None,
        feature_name,
        "With `resplit`, a time or a number by which later records go to later splits.",
        Flag("--order-by", "cleaning", "FEATURE", "Give later records to the later new splits."),
        about="cleaning",
    )
    shuffle: bool = _option(
        False,
        switch,
        "Shuffles each whole split.",
        Flag("--shuffle", "cleaning", None, "Shuffle each whole split."),
        about="cleaning",
    )
    shards: int | None = _option(
        None,
        mending.checked_shards,
        "How many files of even size each split gets.",
        Flag("--shards", "cleaning", "N", "Write each split as N files of even size.", int),
        about="cleaning",
    )
    max_share: float = _option(
        0.5,
        share,
        "The run is refused if it would drop more than this share of any split.",
        Flag(
            "--max-share",
            "cleaning",
            "SHARE",
            "Refuse to drop more than this share of a split. Default: 0.5.",
            float,
        ),
        about="cleaning",
    )
    ignore: tuple[str, ...] = _option(
        (),
        checked_codes,
        'Findings to silence, as selectors such as "code" or "code:feature".',
        Flag(
            "--ignore",
            "checks",
            "CODE[:FEATURE]",
            "Silence a finding, or a finding for one feature. Repeatable.",
            parse=_each_flag,
        ),
        changes_scan=False,
    )
    features: tuple[str, ...] | None = _option(
        None,
        lambda argument, names: None if names is None else names_in(argument, names),
        None,  # In the library, `Dataset.select` sets it.
        Flag(
            "--features",
            "records",
            "NAMES",
            "Only these features, with commas between. Repeatable.",
            parse=_name_flags,
        ),
        changes_scan=False,
    )
    images: dict[str, Any] = _option(
        {},
        _images,
        'Overrides of how images are stored, as {feature: {"shape": ..., "dtype": ...}}.',
        Flag(
            "--image",
            "records",
            "FEATURE=LAYOUT",
            "How a feature stores images: pixels=28x28x1:uint8, pixels=height,width,3 or "
            "pixels=none. Repeatable.",
            parse=_image_flags,
        ),
    )
    tokens: dict[str, Any] = _option(
        {},
        overrides.checked_tokens,
        "Features of token ids, as {feature: the path of a vocabulary, or True, or None if not}.",
        Flag(
            "--tokens",
            "records",
            "FEATURE=FILE",
            "A feature of token ids, and its vocabulary: input_ids=vocab.txt, or input_ids=none. "
            "Repeatable.",
            parse=lambda values, _: overrides.token_flags(values),
        ),
    )
    waveforms: dict[str, Any] = _option(
        {},
        overrides.checked_waveforms,
        'Features of bare audio samples, as {feature: a rate, or {"rate", "dtype", "channels"}}.',
        Flag(
            "--waveform",
            "records",
            "FEATURE=RATE",
            "A feature of bare audio samples: audio=16000, audio=44100:int16:2 or audio=none. "
            "Repeatable.",
            parse=lambda values, _: overrides.waveform_flags(values),
        ),
    )
    arrays: dict[str, Any] = _option(
        {},
        overrides.checked_arrays,
        'Features of arrays that are no images, as {feature: a dtype, or {"shape", "dtype"}}.',
        Flag(
            "--array",
            "records",
            "FEATURE=LAYOUT",
            "How a feature stores arrays: vector=float32, vector=4x6:float64 or vector=none. "
            "Repeatable.",
            parse=_image_flags,
        ),
    )
    class_names: dict[str, Any] = _option(
        {},
        overrides.checked_class_names,
        "The label's class names, as a list or the path of a file; or a dict of those by feature.",
        Flag(
            "--class-names",
            "records",
            "[FEATURE=]FILE",
            "A labels.txt or label_map.pbtxt for the label, or for a feature. Repeatable.",
            parse=lambda values, _: overrides.class_name_flags(values),
        ),
    )
    deep: bool = _option(
        False,
        switch,
        "Decodes every image, and looks for edited texts and images, even in large data.",
        Flag(
            "--deep",
            "checks",
            None,
            "Decode every image and compare every text, even in large data.",
        ),
    )
    max_record_bytes: int = _option(
        MAX_RECORD_BYTES,
        partial(whole_number, minimum=1),
        "A larger record counts as damage, and is never held in memory.",
        Flag(
            "--max-record-bytes",
            "files",
            "N",
            "A larger record counts as damage. Default: 1 GiB.",
            int,
        ),
    )
    delimiter: str | None = _csv_option(
        "delimiter", "CHAR", "The character between a CSV's cells, or 'tab'."
    )
    decimal: str | None = _csv_option("decimal", "CHAR", "A CSV's decimal mark: '.' or ','.")
    encoding: str | None = _csv_option(
        "encoding", "NAME", "The encoding of a CSV with no byte-order mark. Default: UTF-8."
    )
    header_line: int | None = _csv_option(
        "header_line", "N", "The line with a CSV's column names, or 0 for none.", type=int
    )
    column_names: tuple[str, ...] | None = _csv_option(
        "column_names",
        "NAMES",
        "Names for all of a CSV's columns, in place of the header's.",
        parse=lambda values, _: ",".join(values),
    )
    ragged_rows: str | None = _csv_option(
        "ragged_rows",
        "HOW",
        "A CSV row with too few or too many cells is damage ('error'), unless this is 'skip', or "
        "'pad' for short rows.",
    )

    def __post_init__(self) -> None:
        named: dict[str, str] = {}
        for option in _CONTENT_OPTIONS:
            for name, value in getattr(self, option).items():
                if value is not None and (first := named.setdefault(name, option)) != option:
                    raise InspectError(f"{name!r} is given as both {first} and {option}. Keep one.")

    def updated(self, **given: Any) -> Options:
        """These options with some replaced. Each new value is checked."""
        return replace(self, **{name: OPTIONS[name].check(name, v) for name, v in given.items()})

    def wants(self, feature: str) -> bool:
        return self.features is None or feature in self.features

    def describes(self, feature: str) -> bool:
        """Whether the user has said what the feature holds, so that no role is to be guessed."""
        return any(getattr(self, option).get(feature) is not None for option in _CONTENT_OPTIONS)

    def described_features(self) -> list[str]:
        """Those that the overrides name, and those that they take sizes from."""
        layouts = (*self.images.values(), *self.arrays.values())
        sizes = (size for layout in layouts for size in (layout or {}).get("shape", ()))
        names = (name for option in OVERRIDES for name in getattr(self, option) if name)
        return [*names, *(size for size in sizes if isinstance(size, str))]

    def hides(self, feature: str) -> bool:
        return self.redact if isinstance(self.redact, bool) else feature in self.redact

    def to_json(self) -> str:
        import msgspec

        return msgspec.json.encode(self, order="sorted").decode()

    @classmethod
    def from_json(cls, text: str) -> Options:
        import msgspec

        return msgspec.json.decode(text, type=cls)


OPTIONS: dict[str, Option] = {each.name: each.metadata["option"] for each in fields(Options)}

# These say what a feature holds. A feature can be in only one of the first four.
_CONTENT_OPTIONS = ("images", "tokens", "waveforms", "arrays")
OVERRIDES = (*_CONTENT_OPTIONS, "class_names")

CSV_OPTIONS = tuple(name for name, option in OPTIONS.items() if option.about == "csv")

# What each kind of work takes. Whatever opens files by name also takes `FOR_CSV`.
FOR_CSV: tuple[About, ...] = ("csv",)
FOR_INSPECTING: tuple[About, ...] = ("records", "report", "chance")
FOR_FLAGGING: tuple[About, ...] = ("records",)
FOR_CLEANING: tuple[About, ...] = ("records", "cleaning", "chance")
