"""Inspects span-1/, then span-2/ with the statistics of the first as its baseline.

python pipelines/two_spans.py data/spans out/spans
"""

import sys

import local_runner
from tfx import v1 as tfx

import tfx_inspect


def components(folder: str, span: int) -> list:
    only = tfx.proto.StaticRange(start_span_number=span, end_span_number=span)
    example_gen = tfx_inspect.csv_example_gen(
        folder,
        input_config=tfx.proto.Input(splits=[{"name": "all", "pattern": "span-{SPAN}/*"}]),
        range_config=tfx.proto.RangeConfig(static_range=only),
    )
    # It runs before the inspector, so it finds the last run's statistics, or none at first.
    # The channel names its producer and output, since Transform and others write statistics too.
    earlier = tfx.dsl.Channel(
        type=tfx.types.standard_artifacts.ExampleStatistics,
        producer_component_id="ExampleInspector",
        output_key="statistics",
    )
    resolver = tfx.dsl.Resolver(
        strategy_class=tfx.dsl.experimental.LatestArtifactStrategy, statistics=earlier
    ).with_id("BaselineResolver")
    inspector = tfx_inspect.ExampleInspector(
        examples=example_gen.outputs["examples"], baseline=resolver.outputs["statistics"]
    )
    return [example_gen, resolver, inspector]


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    folder, output = sys.argv[1:]
    for span in (1, 2):
        local_runner.run("two-spans", components(folder, span), output)
        print(tfx_inspect.inspect(output, component="ExampleInspector"))
