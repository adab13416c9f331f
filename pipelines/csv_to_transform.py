"""Inspects a CSV, in place of StatisticsGen, and again after Transform.

python pipelines/csv_to_transform.py data/trips.csv out/trips
"""

import sys

import local_runner
from tfx import v1 as tfx

import tfx_inspect


def components(csv: str) -> list:
    example_gen = tfx_inspect.csv_example_gen(csv)
    examples = example_gen.outputs["examples"]
    inspector = tfx_inspect.ExampleInspector(examples=examples)
    statistics = inspector.outputs["statistics"]
    schema_gen = tfx.components.SchemaGen(statistics=statistics)
    schema = schema_gen.outputs["schema"]
    validator = tfx.components.ExampleValidator(statistics=statistics, schema=schema)
    transform = tfx.components.Transform(
        examples=examples,
        schema=schema,
        preprocessing_fn="preprocessing.preprocessing_fn",
        disable_statistics=True,  # The second inspector computes them.
    )
    transform.add_upstream_node(validator)
    second = tfx_inspect.ExampleInspector(
        examples=transform.outputs["transformed_examples"],
        raw_examples=examples,
        transform_graph=transform.outputs["transform_graph"],
    )
    second.with_id("TransformInspector")
    return [example_gen, inspector, schema_gen, validator, transform, second]


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    csv, output = sys.argv[1:]
    local_runner.run("csv-to-transform", components(csv), output)
    print(tfx_inspect.inspect(output, component="TransformInspector"))
