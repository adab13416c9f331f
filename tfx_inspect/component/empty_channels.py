"""Has `InteractiveContext.show` say which component to run, when given an empty channel.

TFX calls a view for each artifact, and so none for an empty channel. Importing this module wraps
`show`. Channels of the types that we have no view for stay as they were.
"""

import functools
from typing import Any

from tfx import types
from tfx.orchestration.experimental.interactive.interactive_context import InteractiveContext

from tfx_inspect.sources.artifacts import RECORD_TYPES, not_run_error
from tfx_inspect.sources.metadata import REPORT_OR_RECORDS
from tfx_inspect.sources.statistics import STATISTICS_TYPE
from tfx_inspect.util.progress import in_notebook

_their_show = InteractiveContext.show


@functools.wraps(_their_show)
def _show(self: Any, item: object) -> None:
    _their_show(self, item)
    if in_notebook() and isinstance(item, types.Channel) and _is_ours(item) and not item.get():
        # It prints, since an error would stop a notebook that ran before.
        print(not_run_error(getattr(item, "producer_component_id", None)))


def _is_ours(channel: Any) -> bool:
    if channel.type_name == STATISTICS_TYPE:
        producer = getattr(channel, "producer_component", None)
        return type(producer).__module__.startswith("tfx_inspect.")
    return channel.type_name in (*RECORD_TYPES, *REPORT_OR_RECORDS)


InteractiveContext.show = _show  # type: ignore[method-assign]
