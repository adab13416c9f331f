"""A chain of steps in words."""

from __future__ import annotations

from collections.abc import Callable
from itertools import groupby

import numpy as np

from tfx_inspect.lineage.steps import Buckets, Configured, Fill, Lookup, OverBatch, Raw, Scale, Step
from tfx_inspect.util.printing import counted, float_text, number_text, quoted_value

_MAX_STEPS, _MAX_NUMBERS = 8, 12


def step_texts(last: Step, hidden: bool = False) -> list[str]:
    """What was applied, in order. With `hidden`, nothing is said of the data's values."""
    steps = (step for step in last.chain if not isinstance(step, Raw))
    texts = [text for text, _ in groupby(s.name if hidden else _text(s) for s in steps) if text]
    if len(texts) > _MAX_STEPS:
        texts[_MAX_STEPS // 2 : -_MAX_STEPS // 2] = [counted(len(texts) - _MAX_STEPS, "more step")]
    return texts


def constant_text(value: object) -> str:
    if isinstance(value, bytes):
        return quoted_value(value)
    return number_text(value) if isinstance(value, float) else str(value)


def boundary_text(boundary: float) -> str:
    """In full, since neighbours may differ only in their last digits."""
    return float_text(boundary).removesuffix(".0")


def _text(step: Step) -> str:
    if isinstance(step, Fill) and step.value is not None:
        return f"{step.name} with {constant_text(step.value)}"
    if isinstance(step, Scale):
        return _scale_text(step)
    if isinstance(step, Lookup):
        size = len(step.vocabulary.words)
        ids = f"{size:,} to {size + step.buckets - 1:,}" if step.buckets > 1 else f"{size:,}"
        return f"vocabulary of {size:,} (others: {ids if step.buckets else step.default})"
    if isinstance(step, Buckets):
        buckets = counted(len(step.boundaries) + 1, "bucket")
        return f"{buckets} (at {_numbers(step.boundaries, boundary_text)})"
    if isinstance(step, OverBatch):
        return f"{step.name} of the batch"
    if isinstance(step, Configured) and None not in step.settings:
        return f"{step.name}({', '.join(map(constant_text, step.settings))})"
    return step.name


def _scale_text(step: Scale) -> str:
    if step.learnt:
        figures = ", ".join(f"{name} {_numbers(each)}" for name, each in step.learnt.items())
        return f"{step.name} ({figures})"
    is_below = (step.offset < 0).all()
    times = "" if (step.slope == 1).all() else f"multiply by {_numbers(step.slope)}"
    plus = f"subtract {_numbers(-step.offset)}" if is_below else f"add {_numbers(step.offset)}"
    return ", ".join(filter(None, (times, "" if (step.offset == 0).all() else plus)))


def _numbers(values: np.ndarray, text: Callable[[float], str] = number_text) -> str:
    shown = " | ".join(text(float(each)).replace("nan", "NaN") for each in values[:_MAX_NUMBERS])
    return shown + " | …" * (len(values) > _MAX_NUMBERS)
