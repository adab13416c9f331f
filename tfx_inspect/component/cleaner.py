"""The TFX component that mends records and drops bad ones. Pipelines store this module's path."""

from __future__ import annotations

import json
import logging
from typing import Any

from tfx import types
from tfx.dsl.components.base import base_beam_component, executor_spec
from tfx.types import standard_artifacts
from tfx.types.component_spec import ChannelParameter, ExecutionParameter

from tfx_inspect.cleaning.clean import clean_into
from tfx_inspect.cleaning.request import check_request
from tfx_inspect.component import views  # noqa: F401
from tfx_inspect.component.artifact import RejectedExamples
from tfx_inspect.component.job_executor import Artifacts, JobExecutor
from tfx_inspect.component.parameters import (
    RecordsParameter,
    cache_key,
    check_channel,
    check_known_now,
    checked_options,
)
from tfx_inspect.component.sample import describe_examples
from tfx_inspect.options.declarations import FOR_CLEANING, Options
from tfx_inspect.options.keywords import keyword_values, takes_options
from tfx_inspect.passes.selection import Selection
from tfx_inspect.sources.artifacts import CLEANING, SETTINGS, not_run_error
from tfx_inspect.sources.resolve import resolve


class ExampleCleanerSpec(types.ComponentSpec):
    """ExampleCleaner's parameters and channels. TFX lets no input share an output's name."""

    PARAMETERS = {
        "options": ExecutionParameter(type=str),
        # It keeps TFX's cache from serving the outputs of another release or vocabulary.
        "release": ExecutionParameter(type=str),
    }
    INPUTS = {"input_examples": RecordsParameter()}
    OUTPUTS = {
        "examples": ChannelParameter(type=standard_artifacts.Examples),
        "rejected": ChannelParameter(type=RejectedExamples),
    }


class CleanerExecutor(JobExecutor):
    """ExampleCleaner's executor."""

    def run(
        self, input_dict: Artifacts, output_dict: Artifacts, exec_properties: dict[str, Any]
    ) -> None:
        if not (examples := input_dict.get("input_examples")):
            raise not_run_error(None)
        kept, rejected = (output_dict[key][0] for key in ("examples", "rejected"))
        options, runner = Options.from_json(exec_properties["options"]), self.runner(kept.uri)
        selection = Selection(resolve(examples))
        plan, result = clean_into(selection, options, kept.uri, rejected.uri, runner)
        for artifact, splits in ((kept, result.kept), (rejected, plan.logs)):
            describe_examples(artifact, examples, plan.logs, splits)
            artifact.set_string_custom_property(CLEANING, json.dumps(result.to_dict()))
        if plan.options.set and not options.redact:  # A fix's expression may quote the data.
            rejected.set_string_custom_property(SETTINGS, json.dumps(plan.options.set))
        logging.getLogger("tfx_inspect").info("%s", result)


@takes_options(FOR_CLEANING)
class ExampleCleaner(base_beam_component.BaseBeamComponent):
    """Writes an Examples artifact again, mended, and with its bad records set apart.

    The component takes the options of `tfx_inspect.clean`. Its outputs are:

    - `examples`: the kept records, with the input's span, version and payload format.
    - `rejected`: the others, as RejectedExamples, with `reasons.jsonl` and `changes.jsonl`.

    Args:
        examples: A channel of Examples, such as `example_gen.outputs['examples']`.
    """

    SPEC_CLASS = ExampleCleanerSpec
    EXECUTOR_SPEC = executor_spec.BeamExecutorSpec(CleanerExecutor)

    def __init__(self, examples: types.BaseChannel, drop: Any = None, **options: Any) -> None:
        check_channel("examples", examples, "Examples", "example_gen.outputs['examples']")
        check_known_now({"drop": drop, **options})
        given = keyword_values("ExampleCleaner", {"drop": drop, **options}, FOR_CLEANING)
        checked = checked_options(given)
        check_request(checked)
        outputs = ExampleCleanerSpec.OUTPUTS.items()
        super().__init__(
            ExampleCleanerSpec(
                input_examples=examples,
                options=checked.to_json(),
                release=cache_key(checked.to_json()),
                **{name: types.Channel(type=output.type) for name, output in outputs},
            )
        )
