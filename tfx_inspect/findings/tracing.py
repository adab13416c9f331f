"""Prepares a scan of Transform's output: its raw side, and options that name raw features."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from tfx_inspect.errors import InspectError, StorageError, quoted_list
from tfx_inspect.first_look.label_guess import LabelChoice, guess_label
from tfx_inspect.first_look.presample import PRESAMPLE_BYTES, Presample, take_presample
from tfx_inspect.lineage.graph import TransformGraph
from tfx_inspect.lineage.recognition import TRUNCATE
from tfx_inspect.lineage.steps import Step
from tfx_inspect.measures.config import Extra, scan_config
from tfx_inspect.measures.deciding import feature_table
from tfx_inspect.measures.feature_table import FeatureTable
from tfx_inspect.measures.features import FeatureProfiles
from tfx_inspect.measures.lineage import Lineage
from tfx_inspect.options.declarations import Options
from tfx_inspect.roles.registry import recognise
from tfx_inspect.sources.resolve import resolve
from tfx_inspect.sources.source import Source
from tfx_inspect.util.names import words_in

# Files of more bytes than this are seldom held whole, so only a quick look is taken.
_SMALL = PRESAMPLE_BYTES // 4


def first_lineage(
    source: Source, presample: Presample, options: Options
) -> tuple[Lineage | None, str]:
    """The lineage from the first raw records, or else why there is none. It never stops a scan."""
    if (graph := presample.companions.transform_graph) is None:
        return None, presample.companions.graph_problem
    try:
        check_outputs(graph, presample.shapes.names)
        raw = raw_source(source)
    except StorageError:
        raise
    except InspectError as error:
        return None, str(error)
    is_large = sum(file.size for file in raw.files) > _SMALL
    first = take_presample(raw, options.max_record_bytes, quick=is_large)
    used = {name for step in graph.steps.values() for name in step.sources}
    if used.isdisjoint(first.shapes.names):
        return (
            None,
            f"The raw examples have none of the graph's inputs, {quoted_list(sorted(used))}.",
        )
    hidden = hidden_raw_features(options, graph, presample.shapes.names)
    own = Options(
        features=tuple(sorted(used)), redact=hidden, max_record_bytes=options.max_record_bytes
    )
    return Lineage(
        graph, raw, first, _features_of(first, raw, own), _raw_label(options, first, used)
    ), ""


def check_outputs(graph: TransformGraph, names: Collection[str]) -> None:
    if strangers := [name for name in names if graph.output_of(name) is None]:
        raise InspectError(
            f"The graph at {graph.folder} did not make this data, since it has no output "
            f"{quoted_list(strangers, 3)}."
        )


def raw_source(source: Source) -> Source:
    """The raw examples of the splits that Transform's output has."""
    assert source.transform
    raw = resolve(list(source.transform.raw))
    shared = [name for name in source.splits if name in raw.splits]
    if source.pooled or len(source.splits) == len(raw.splits) == 1:
        kept = (
            raw.only(source.pooled)
            if set(source.pooled) <= raw.splits.keys() and source.pooled
            else raw
        )
        return kept.as_one_split(next(iter(source.splits)))
    if not shared:
        raise InspectError(f"The raw examples have no split {quoted_list(source.splits)}.")
    return raw.only(shared)


def in_transformed_names(options: Options, presample: Presample) -> Options:
    """A raw `label` stands for one feature. `redact` takes in all that share a hidden source."""
    graph, names = presample.companions.transform_graph, presample.shapes.names
    if graph is None:
        return options
    if options.label in graph.inputs and options.label not in names:
        label = _made_from(str(options.label), graph, presample)
        options = replace(options, label=label or options.label)
    if isinstance(options.redact, bool):
        return options
    raw = set(_hidden_sources(options.redact, graph, names))
    made = [name for name in names if not raw.isdisjoint(graph.sources_of(name))]
    given = [name for name in options.redact if name in names or name not in graph.inputs]
    return replace(options, redact=tuple(dict.fromkeys([*given, *made])))


def hidden_raw_features(
    options: Options, graph: TransformGraph, names: Collection[str]
) -> bool | tuple[str, ...]:
    """Those that are redacted, or that a redacted feature is made from."""
    redact = options.redact
    return redact if isinstance(redact, bool) else _hidden_sources(redact, graph, names)


def _hidden_sources(
    redact: Collection[str], graph: TransformGraph, names: Collection[str]
) -> tuple[str, ...]:
    sources = {raw for name in redact if name in names for raw in graph.sources_of(name)}
    return tuple(sorted(sources | graph.inputs.keys() & set(redact)))


def transformed_label(guess: LabelChoice, lineage: Lineage, presample: Presample) -> LabelChoice:
    """The guess among the transformed features, unless the raw ones give a surer one."""
    raw = guess_label(lineage.first, (), ())
    ranks = [None, "strong", "weak"]
    is_surer = guess.name is None or ranks.index(raw.guess) < ranks.index(guess.guess)
    name = _made_from(raw.name, lineage.graph, presample) if raw.name and is_surer else None
    return LabelChoice(name, raw.guess or "strong") if name else guess


def _made_from(raw: str, graph: TransformGraph, presample: Presample) -> str | None:
    """The feature that stands for a raw label. Of several, it is the one that is most like it."""
    made = [n for n in presample.shapes.names if raw in graph.sources_of(n) and graph.step_of(n)]

    def rank(name: str) -> tuple[object, ...]:
        shape, chain = (
            presample.shapes.features[name, False],
            graph.steps[str(graph.output_of(name))].chain,
        )
        is_weight, is_other = (
            "weight" in name.lower() and "weight" not in raw.lower(),
            not words_in(raw) <= words_in(name),
        )
        computed = sum(type(step) is Step and step.name != TRUNCATE for step in chain)
        return (
            is_weight,
            is_other,
            len(graph.sources_of(name)),
            shape.is_list,
            computed,
            "bytes" in shape.kinds,
            len(name),
        )

    return min(made, key=rank, default=None)


def _raw_label(options: Options, first: Presample, used: Collection[str]) -> str | None:
    return options.label if options.label in used else guess_label(first, (), ()).name


def _features_of(first: Presample, source: Source, options: Options) -> FeatureTable:
    roles, extras = recognise(first, options), frozenset([Extra.ROLES])
    config = scan_config(
        options, first, roles, LabelChoice(None), extras, False, len(source.splits)
    )
    config = replace(config, thorough=False)
    splits = {name: FeatureProfiles(config) for name in source.splits}
    for batch in first.batches:
        if not batch.opaque:
            splits[batch.origin.split].add(batch)
    for split in splits.values():
        split.flush()
        split.seal()
    return feature_table(splits, config)
