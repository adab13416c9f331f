"""The TFX component."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import Any

from tfx import types
from tfx.dsl.components.base import base_beam_component, executor_spec
from tfx.orchestration.data_types import RuntimeParameter
from tfx.types import standard_artifacts
from tfx.types.component_spec import ChannelParameter, ExecutionParameter

from tfx_inspect.component import views  # noqa: F401
from tfx_inspect.component.artifact import InspectionReport
from tfx_inspect.component.executor import Executor
from tfx_inspect.component.parameters import (
    RUNTIME_TYPES,
    BaselineParameter,
    RecordsParameter,
    cache_key,
    check_channel,
    exec_parameters,
)
from tfx_inspect.errors import InspectError
from tfx_inspect.options.config_file import read_config, with_config
from tfx_inspect.options.declarations import FOR_INSPECTING
from tfx_inspect.options.keywords import check_keywords, takes_options
from tfx_inspect.results.migrations import format_version
from tfx_inspect.sources.artifacts import GRAPH
from tfx_inspect.sources.resolve import BOTH_OR_NEITHER
from tfx_inspect.util.arguments import names_in


class ExampleInspectorSpec(types.ComponentSpec):
    """ExampleInspector's parameters and channels.

    Values travel as text, which is the one type that all runners pass on unchanged. Only a
    RuntimeParameter is sent as a number.
    """

    PARAMETERS = {
        "options": ExecutionParameter(type=str),
        "exclude_splits": ExecutionParameter(type=str),
        "stats_options_json": ExecutionParameter(type=str, optional=True),
        "environment": ExecutionParameter(type=str, optional=True),
        **{name: ExecutionParameter(type=of, optional=True) for name, of in RUNTIME_TYPES.items()},
        # It keeps TFX's cache from serving the outputs of another release or vocabulary.
        "format_version": ExecutionParameter(type=str),
    }
    INPUTS = {
        "examples": RecordsParameter(),
        "schema": ChannelParameter(type=standard_artifacts.Schema, optional=True),
        "baseline": BaselineParameter(),
        "raw_examples": ChannelParameter(type=standard_artifacts.Examples, optional=True),
        "transform_graph": ChannelParameter(type=standard_artifacts.TransformGraph, optional=True),
    }
    OUTPUTS = {
        "sample": ChannelParameter(type=standard_artifacts.Examples),
        "statistics": ChannelParameter(type=standard_artifacts.ExampleStatistics),
        "report": ChannelParameter(type=InspectionReport),
    }


class _Default(int):
    """A value that the user did not pass, and that a config file may therefore set."""


_SAMPLE_SIZE, _SEED = _Default(100), _Default(0)


@takes_options(FOR_INSPECTING)
class ExampleInspector(base_beam_component.BaseBeamComponent):
    """Reads every record of an Examples artifact once, and says what is in it.

    Its outputs are:

    - `report`: records, charts and findings, for `context.show` or a browser.
    - `statistics`: ExampleStatistics of all records, in place of StatisticsGen's.
    - `sample`: Examples with the same splits, which hold a uniform sample of the records.

    `sample_size`, `seed` and `fail_on` may each be a RuntimeParameter.

    Args:
        examples: A channel of Examples, such as `example_gen.outputs['examples']`.
        exclude_splits: Splits to leave out of all outputs.
        stats_options: A `tfdv.StatsOptions`. TFDV then computes `statistics`, in a second pass.
        schema: A channel with a Schema. Its anomalies become findings.
        environment: One of the schema's environments, or a dict with one for each of some splits.
        baseline: A channel with earlier runs' statistics or reports, from which it learns what is
            usual. The schema's drift comparators use the latest statistics.
        raw_examples: If `examples` is Transform's output, the channel that it read.
        transform_graph: That Transform's `transform_graph`. With both, the report shows and checks
            what it did.
        fail_on: A severity. A finding that bad fails the run, once the report is written.
    """

    SPEC_CLASS = ExampleInspectorSpec
    EXECUTOR_SPEC = executor_spec.BeamExecutorSpec(Executor)

    def __init__(
        self,
        examples: types.BaseChannel,
        sample_size: int | RuntimeParameter = _SAMPLE_SIZE,
        seed: int | RuntimeParameter = _SEED,
        exclude_splits: str | Iterable[str] | None = None,
        stats_options: Any = None,
        *,
        schema: types.BaseChannel | None = None,
        environment: str | Mapping[str, str] | None = None,
        baseline: types.BaseChannel | None = None,
        raw_examples: types.BaseChannel | None = None,
        transform_graph: types.BaseChannel | None = None,
        fail_on: str | RuntimeParameter | None = None,
        **options: Any,
    ) -> None:
        check_keywords("ExampleInspector", options, FOR_INSPECTING)
        check_channel("examples", examples, "Examples", "example_gen.outputs['examples']")
        if schema is not None:
            check_channel("schema", schema, "Schema", "schema_gen.outputs['schema']")
        if baseline is not None:
            check_channel(
                "baseline", baseline, "ExampleStatistics", "inspector.outputs['statistics']"
            )
        if (raw_examples is None) != (transform_graph is None):
            raise InspectError(BOTH_OR_NEITHER)
        if raw_examples is not None:
            check_channel(
                "raw_examples", raw_examples, "Examples", "example_gen.outputs['examples']"
            )
            check_channel(
                "transform_graph", transform_graph, GRAPH, "transform.outputs['transform_graph']"
            )
        config = read_config(options.pop("config", None))
        sampling = {"sample_size": sample_size, "seed": seed}
        options |= {name: v for name, v in sampling.items() if not isinstance(v, _Default)}
        arguments = with_config(config, options, FOR_INSPECTING)
        arguments["fail_on"] = config.get("fail_on") if fail_on is None else fail_on
        parameters = exec_parameters(arguments)
        outputs = ExampleInspectorSpec.OUTPUTS.items()
        super().__init__(
            ExampleInspectorSpec(
                examples=examples,
                schema=schema,
                baseline=baseline,
                raw_examples=raw_examples,
                transform_graph=transform_graph,
                exclude_splits=json.dumps(sorted(names_in("exclude_splits", exclude_splits))),
                stats_options_json=None if stats_options is None else _as_json(stats_options),
                environment=None if environment is None else _checked(environment, schema),
                format_version=f"{format_version()}/{cache_key(parameters['options'])}",
                **parameters,
                **{name: types.Channel(type=output.type) for name, output in outputs},
            )
        )


def _checked(environment: Any, schema: types.BaseChannel | None) -> str:
    """The `environment` argument as JSON."""
    if schema is None:
        raise InspectError("environment chooses among a schema's environments. Pass schema too.")
    if isinstance(environment, str):
        return json.dumps(environment)
    if isinstance(environment, Mapping) and all(
        isinstance(name, str) for pair in environment.items() for name in pair
    ):
        return json.dumps(dict(environment), sort_keys=True)
    raise InspectError(
        "environment must be a name, or a dict such as {'train': 'TRAINING', 'live': 'SERVING'}, "
        f"not {environment!r:.60}."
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
