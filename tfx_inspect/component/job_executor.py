"""What the executors of both components share."""

from __future__ import annotations

import copy
from abc import abstractmethod
from typing import Any

from tfx.dsl.components.base import base_beam_executor
from tfx.types import Artifact

from tfx_inspect.component.runner import BeamRunner
from tfx_inspect.component.storage_flags import storage_flags

Artifacts = dict[str, list[Artifact]]


class JobExecutor(base_beam_executor.BaseBeamExecutor):
    """An executor whose passes are Beam jobs that need no TFX on the workers."""

    def __init__(self, context: Any = None) -> None:
        # Given any Beam argument, the base class spends seconds packaging TFX for the workers.
        arguments = list(getattr(context, "beam_pipeline_args", None) or ())
        if arguments:
            context = copy.copy(context)
            context.beam_pipeline_args = []
        super().__init__(context)
        self._beam_arguments = arguments

    def Do(
        self, input_dict: Artifacts, output_dict: Artifacts, exec_properties: dict[str, Any]
    ) -> None:
        with storage_flags(self._beam_arguments):
            self.run(input_dict, output_dict, exec_properties)

    @abstractmethod
    def run(
        self, input_dict: Artifacts, output_dict: Artifacts, exec_properties: dict[str, Any]
    ) -> None:
        """The work, with Beam's storage arguments in force."""

    def runner(self, beside: str) -> BeamRunner:
        """Its scratch folders lie `beside` an output."""
        return BeamRunner(self._beam_arguments, self._make_beam_pipeline_fn, beside)
