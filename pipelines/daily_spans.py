"""Runs once for each daily span, with a gate that learns what is usual from the spans before.

python pipelines/daily_spans.py data/spans out/spans [known.json]
"""

import sys
from pathlib import Path

import local_runner
from tfx import v1 as tfx

import tfx_inspect

HISTORY = 28


def spans_between(first: int, last: int) -> tfx.proto.RangeConfig:
    spans = tfx.proto.StaticRange(start_span_number=first, end_span_number=last)
    return tfx.proto.RangeConfig(static_range=spans)


def components(folder: str, span: int, known: str | None = None) -> list:
    example_gen = tfx_inspect.csv_example_gen(
        folder,
        input_config=tfx.proto.Input(splits=[{"name": "all", "pattern": "span-{SPAN}/*"}]),
        range_config=spans_between(span, span),
    )
    # The channel names its producer and output, since Transform and others write statistics too.
    earlier = tfx.dsl.Channel(
        type=tfx.types.standard_artifacts.ExampleStatistics,
        producer_component_id="ExampleInspector",
        output_key="statistics",
    )
    # LatestArtifactStrategy would give nothing at all until it could give as many as it is asked.
    resolver = tfx.dsl.Resolver(
        strategy_class=tfx.dsl.experimental.SpanRangeStrategy,
        config={"range_config": spans_between(max(span - HISTORY, 0), span - 1)},
        statistics=earlier,
    ).with_id("HistoryResolver")
    gate = tfx_inspect.ExampleInspector(
        examples=example_gen.outputs["examples"],
        baseline=resolver.outputs["statistics"],
        known=known,
        fail_on="warning",
    )
    return [example_gen, resolver, gate]


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    folder, output, *known = sys.argv[1:]
    for span in sorted(
        int(path.name.removeprefix("span-")) for path in Path(folder).glob("span-*")
    ):
        try:
            local_runner.run("daily-spans", components(folder, span, *known), output)
        except tfx_inspect.InspectError as error:
            print(f"Span {span} was stopped. {error}")
    print(tfx_inspect.history(output))
