"""The TFX component."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import Any

from tfx import types
from tfx.dsl.components.base import base_beam_component, executor_spec
from tfx.types import standard_artifacts
from tfx.types.component_spec import ChannelParameter, ExecutionParameter

from tfx_inspect import __version__
from tfx_inspect.checks.codes import check_ignored
from tfx_inspect.component.artifact import InspectionReport
from tfx_inspect.component.executor import Executor
from tfx_inspect.errors import InspectError
from tfx_inspect.model.report import FORMAT_VERSION
from tfx_inspect.options import checked_options, names_in


class ExampleInspectorSpec(types.ComponentSpec):
    """Every parameter is text, which is the one type that all runners pass on unchanged."""

    PARAMETERS = {
        "options": ExecutionParameter(type=str),
        "exclude_splits": ExecutionParameter(type=str),
        "stats_options_json": ExecutionParameter(type=str, optional=True),
        "fail_on": ExecutionParameter(type=str, optional=True),
        # TFX's cache does not look at code. This keeps it from serving another release's outputs.
        "format_version": ExecutionParameter(type=str),
    }
    INPUTS = {
        "examples": ChannelParameter(type=standard_artifacts.Examples),
        "schema": ChannelParameter(type=standard_artifacts.Schema, optional=True),
        "baseline": ChannelParameter(type=standard_artifacts.ExampleStatistics, optional=True),
    }
    OUTPUTS = {
        "sample": ChannelParameter(type=standard_artifacts.Examples),
        "statistics": ChannelParameter(type=standard_artifacts.ExampleStatistics),
        "report": ChannelParameter(type=InspectionReport),
    }


class ExampleInspector(base_beam_component.BaseBeamComponent):
    """Reads every record of an Examples artifact once, and says what is in it.

    Its outputs are:

    - `report`: records, charts and findings, for `context.show` or a browser.
    - `statistics`: ExampleStatistics of all records, in place of StatisticsGen's.
    - `sample`: Examples with the same splits, which hold a uniform sample of the records.

    Args:
        examples: A channel of Examples, such as `example_gen.outputs['examples']`.
        sample_size: How many records of each split go into `sample`.
        seed: The same files and seed give the same sample.
        exclude_splits: Splits to leave out of all outputs.
        stats_options: A `tfdv.StatsOptions`. TFDV then computes `statistics`, in a second pass.
        schema: A channel with a Schema. Its anomalies become findings.
        baseline: A channel with an earlier run's statistics, to look for drift from.
        fail_on: "error" or "warning" fails the run at such a finding, once the report is written.
        label: The label's name. Otherwise only an obvious name, such as "label", counts.
        key_features: Features, such as a customer id, whose values must not span splits.
        spec: A `tf.io` feature spec, or a (context, sequence) pair, to check the records against.
        ignore: Findings to silence, each as "code" or "code:feature".
        images: Overrides of how images are stored, as {feature: {"shape": ..., "dtype": ...}}.
        deep: Decode every image in full, and not only those in the sample.
    """

    SPEC_CLASS = ExampleInspectorSpec
    EXECUTOR_SPEC = executor_spec.BeamExecutorSpec(Executor)

    def __init__(
        self,
        examples: types.BaseChannel,
        sample_size: int = 100,
        seed: int = 0,
        exclude_splits: str | Iterable[str] | None = None,
        stats_options: Any = None,
        *,
        schema: types.BaseChannel | None = None,
        baseline: types.BaseChannel | None = None,
        fail_on: str | None = None,
        label: str | None = None,
        key_features: str | Iterable[str] | None = None,
        spec: Any = None,
        ignore: Any = None,
        images: Mapping[str, Any] | None = None,
        deep: bool = False,
    ) -> None:
        _check_channel("examples", examples, "Examples", "example_gen.outputs['examples']")
        if schema is not None:
            _check_channel("schema", schema, "Schema", "schema_gen.outputs['schema']")
        if baseline is not None:
            _check_channel(
                "baseline", baseline, "ExampleStatistics", "inspector.outputs['statistics']"
            )
        if fail_on not in (None, "error", "warning"):
            raise InspectError(f"fail_on must be 'error', 'warning' or None, not {fail_on!r}.")
        options = checked_options(
            sample_size=sample_size,
            seed=seed,
            label=label,
            key_features=key_features,
            spec=spec,
            ignore=ignore,
            images=images,
            deep=deep,
        )
        check_ignored(options.ignore)
        outputs = ExampleInspectorSpec.OUTPUTS.items()
        super().__init__(
            ExampleInspectorSpec(
                examples=examples,
                schema=schema,
                baseline=baseline,
                options=options.to_json(),
                exclude_splits=json.dumps(sorted(names_in("exclude_splits", exclude_splits))),
                stats_options_json=None if stats_options is None else _as_json(stats_options),
                fail_on=fail_on,
                format_version=f"{FORMAT_VERSION}/{__version__}",
                **{name: types.Channel(type=output.type) for name, output in outputs},
            )
        )


def _check_channel(argument: str, value: Any, type_name: str, example: str) -> None:
    is_channel = isinstance(value, types.BaseChannel)
    if is_channel and value.type_name == type_name:
        return
    found = f"a channel of {value.type_name}" if is_channel else f"a {type(value).__name__}"
    hint = ""
    if argument == "examples" and isinstance(value, str):
        hint = " For files outside a pipeline, use tfx_inspect.inspect(path)."
    raise InspectError(
        f"{argument} must be a channel of {type_name}, such as {example}, not {found}.{hint}"
    )


def _as_json(stats_options: Any) -> str:
    import tensorflow_data_validation as tfdv

    if not isinstance(stats_options, tfdv.StatsOptions):
        raise InspectError(f"stats_options must be a tfdv.StatsOptions, not {stats_options!r}.")
    try:
        return stats_options.to_json()
    except ValueError as error:
        raise InspectError(
            "stats_options holds functions, which TFX cannot pass to an executor. For slices, "
            f"use slicing_config. TFDV says: {error}"
        ) from error
