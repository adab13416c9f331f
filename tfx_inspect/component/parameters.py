"""The components' arguments on their way to an executor, RuntimeParameters included."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Mapping
from typing import Any

from tfx import types
from tfx.orchestration.data_types import RuntimeParameter
from tfx.types import standard_artifacts
from tfx.types.component_spec import ChannelParameter

from tfx_inspect._version import __version__
from tfx_inspect.checks.registry import validate_codes
from tfx_inspect.errors import InspectError, quoted_list
from tfx_inspect.findings.blaming import blaming_selectors, fixing_selectors
from tfx_inspect.options.config_file import FAIL_ON
from tfx_inspect.options.declarations import Options
from tfx_inspect.results.finding import Severity
from tfx_inspect.sources.artifacts import EXAMPLES, REJECTED
from tfx_inspect.sources.metadata import REPORT_TYPE
from tfx_inspect.sources.statistics import STATISTICS_TYPE
from tfx_inspect.storage.reading import read_file

# Each of these is a parameter of its own, since a runner fills in only whole parameters.
RUNTIME_TYPES = {"sample_size": int, "seed": int, "fail_on": str}


class _Zero(int):
    """TFX's compiler drops a default that is false, and the run then fails for want of a value."""

    def __bool__(self) -> bool:
        return True


class RecordsParameter(ChannelParameter):
    """An input of Examples, which also takes the records that ExampleCleaner rejected."""

    def __init__(self) -> None:
        super().__init__(type=standard_artifacts.Examples)

    def type_check(self, arg_name: str, value: types.BaseChannel) -> None:
        if value.type_name != REJECTED:
            super().type_check(arg_name, value)


class BaselineParameter(ChannelParameter):
    """An input of statistics, which also takes ExampleInspector's reports."""

    def __init__(self) -> None:
        super().__init__(type=standard_artifacts.ExampleStatistics, optional=True)

    def type_check(self, arg_name: str, value: types.BaseChannel) -> None:
        if value.type_name != REPORT_TYPE:
            super().type_check(arg_name, value)


def check_channel(argument: str, value: Any, type_name: str, example: str) -> None:
    is_channel = isinstance(value, types.BaseChannel)
    accepted = type_name, {EXAMPLES: REJECTED, STATISTICS_TYPE: REPORT_TYPE}.get(type_name)
    if is_channel and value.type_name in accepted:
        return
    found = f"a channel of {value.type_name}" if is_channel else f"a {type(value).__name__}"
    hint = ""
    if argument == "examples" and isinstance(value, str):
        hint = " For files outside a pipeline, use tfx_inspect.inspect(path)."
    raise InspectError(
        f"{argument} must be a channel of {type_name}, such as {example}, not {found}.{hint}"
    )


def check_known_now(arguments: Mapping[str, Any]) -> None:
    for name, value in arguments.items():
        if isinstance(value, RuntimeParameter):
            raise InspectError(f"{name} cannot be a RuntimeParameter.")


def checked_options(given: Mapping[str, Any]) -> Options:
    """Refuses when a component is built what would otherwise fail only when it runs."""
    options = Options().updated(**given)
    if any(source.function for source in options.checks):
        raise InspectError(
            "A component takes its checks from a file, since a pipeline stores only text. Move "
            "them "
            'to one, and pass its path: checks="checks.py".'
        )
    validate_codes(options)
    blaming_selectors(options, options.drop, damage=True)
    fixing_selectors(options)
    return options


def exec_parameters(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The checked options as JSON, beside `fail_on` and whatever is known only at run time."""
    late = {
        name: _checked_parameter(name, value)
        for name, value in arguments.items()
        if isinstance(value, RuntimeParameter)
    }
    known = {name: value for name, value in arguments.items() if name not in late}
    fail_on = _checked_fail_on(known.pop("fail_on", None))
    return {"options": checked_options(known).to_json(), "fail_on": fail_on, **late}


def cache_key(options_json: str) -> str:
    """The release, and a hash of the local files that options name. TFX's cache sees neither."""
    options, digest = Options.from_json(options_json), hashlib.sha256()
    for path in (*options.tokens.values(), *options.class_names.values()):
        if isinstance(path, str) and os.path.isfile(path):
            digest.update(hashlib.sha256(read_file(path)).digest())
    return f"{__version__}/{digest.hexdigest()[:16]}"


def resolved_parameters(properties: Mapping[str, Any]) -> tuple[Options, Severity | None]:
    """The options and `fail_on`, from what a runner gives the executor."""
    values = {
        name: _value_of(name, properties[name])
        for name in RUNTIME_TYPES
        if properties.get(name) is not None
    }
    fail_on = _checked_fail_on(values.pop("fail_on", None))
    return Options.from_json(properties["options"]).updated(**values), fail_on


def _checked_fail_on(value: Any) -> Severity | None:
    """A RuntimeParameter cannot be None, so "never" means the same."""
    if value not in (None, *FAIL_ON):
        raise InspectError(f"fail_on must be {quoted_list(FAIL_ON)} or None, not {value!r}.")
    return None if value == "never" else value


def _checked_parameter(name: str, parameter: Any) -> Any:
    if name not in RUNTIME_TYPES:
        raise InspectError(
            f"{name} cannot be a RuntimeParameter. Only {quoted_list(RUNTIME_TYPES)} can."
        )
    if parameter.ptype is not RUNTIME_TYPES[name]:
        raise InspectError(
            f"The RuntimeParameter for {name} must have ptype={RUNTIME_TYPES[name].__name__}."
        )
    if parameter.default is None:
        return parameter
    exec_parameters({name: parameter.default})
    default = parameter.default or _Zero()
    return RuntimeParameter(parameter.name, parameter.ptype, default, parameter.description)


def _value_of(name: str, value: Any) -> Any:
    if isinstance(value, RuntimeParameter):  # InteractiveContext fills in nothing.
        if value.default is None:
            raise InspectError(
                f"{name} is the RuntimeParameter {value.name!r}, which has no default. "
                "InteractiveContext cannot give it a value: set a default, or pass the value."
            )
        return value.default
    # Vertex passes whole numbers as doubles.
    return int(value) if isinstance(value, float) and value.is_integer() else value
