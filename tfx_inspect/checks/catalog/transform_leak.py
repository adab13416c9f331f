"""Inputs that Transform makes from the label.

Why it hurts: A model learns the label from itself, and scores well until it is served, where there
is no label.

Example: `cost_per_km` is `price / km`, and `price` is the label.

Remedy: Make no input from the label. Weights and other forms of the label get only a note.
"""

from __future__ import annotations

from collections.abc import Iterator

from tfx_inspect.checks.base import Case, Problem, Scope, skipped
from tfx_inspect.checks.common.scopes import resting_on_label, with_label
from tfx_inspect.checks.common.traced import traced, traced_case, transform_check, with_lineage
from tfx_inspect.errors import quoted_list
from tfx_inspect.measures.scan import Scan
from tfx_inspect.util.names import words_in

_FORM_WORDS = {"weight", "weights", "label", "target"}
_FORM_STEPS = {"one_hot", "where", "gather"}

LEAK = Problem(
    "from-label",
    "warning",
    "The raw label is among the raw features of another output.",
    "{feature} is made from {raw:q}, and {source:q} is the label. That is a leak.",
    "A model will learn the label from it, and there is no label when the model is served. In "
    "preprocessing_fn, make it without {source:q}, or leave it out.",
    "none",
)

FORM = Problem(
    "label-form",
    "info",
    "An output is made from the label alone, and is named or made as a weight or a one-hot form "
    "is.",
    "{feature} is made from the label {source:q} alone.",
    "That is right for a weight or another form of the label. As an input of the model it is a "
    "leak: then leave it out in preprocessing_fn.",
    "none",
)


@resting_on_label
def find(scan: Scan) -> Iterator[Case]:
    source = _raw_label(scan)
    assert source and scan.label
    for feature, step in traced(scan):
        if source in step.sources and feature.name != scan.label.name:
            is_named = any(words_in(each) <= feature.words for each in (source, scan.label.name))
            is_form = is_named or feature.words & _FORM_WORDS or step.name in _FORM_STEPS
            problem, figures = (
                FORM if is_form and step.sources == [source] else LEAK,
                {"source": source},
            )
            yield traced_case(
                scan, problem, feature, step, figures=figures, explains=("label-leak",)
            )


def _raw_label(scan: Scan) -> str | None:
    """A label that is made from several raw features, as a ratio is, may share some with inputs."""
    assert scan.lineage and scan.label
    sources = scan.lineage.graph.sources_of(scan.label.name)
    named = [name for name in sources if name == scan.lineage.label]
    named = named or [name for name in sources if words_in(name) <= scan.label.words]
    return next((each[0] for each in (sources, named) if len(each) == 1), None)


def scope(scan: Scan) -> Scope:
    if not (found := with_lineage(scan)).applies or not (found := with_label(scan)).applies:
        return found
    assert scan.lineage
    if _raw_label(scan):
        return found
    sources = quoted_list(scan.lineage.graph.sources_of(str(scan.config.label)))
    return skipped(
        f"The label is made from {sources}. To look for leaks, name one as the label.", True
    )


CHECK = transform_check("transform-leak", __doc__, (LEAK, FORM), find, scope)
