"""Mends a CSV's records, and lets Transform and Trainer start only if they then pass a gate.

python pipelines/clean_and_gate.py data/dirty-trips.csv out/cleaned
python pipelines/clean_and_gate.py data/dirty-trips.csv out/not-cleaned --no-cleaner
"""

import sys
from pathlib import Path

import local_runner
from tfx import v1 as tfx

import tfx_inspect

CONFIG = Path(__file__).with_name("trips.toml")


def components(csv: str, with_cleaner: bool) -> list:
    steps = [tfx_inspect.csv_example_gen(csv)]
    if with_cleaner:
        steps.append(tfx_inspect.ExampleCleaner(steps[0].outputs["examples"], config=CONFIG))
    examples = steps[-1].outputs["examples"]
    gate = tfx_inspect.ExampleInspector(examples=examples, config=CONFIG)
    statistics_gen = tfx.components.StatisticsGen(examples=examples)
    statistics_gen.add_upstream_node(gate)
    schema_gen = tfx.components.SchemaGen(statistics=statistics_gen.outputs["statistics"])
    transform = tfx.components.Transform(
        examples=examples,
        schema=schema_gen.outputs["schema"],
        preprocessing_fn="preprocessing.preprocessing_fn",
        disable_statistics=True,
    )
    trainer = tfx.components.Trainer(
        examples=transform.outputs["transformed_examples"],
        transform_graph=transform.outputs["transform_graph"],
        run_fn="training.run_fn",
        train_args=tfx.proto.TrainArgs(num_steps=50),
    )
    return [*steps, gate, statistics_gen, schema_gen, transform, trainer]


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[3:] not in ([], ["--no-cleaner"]):
        sys.exit(__doc__)
    csv, output, *flags = sys.argv[1:]
    try:
        local_runner.run("clean-and-gate", components(csv, with_cleaner=not flags), output)
    except tfx_inspect.InspectError as error:
        sys.exit(f"The pipeline stopped. {error}")
    print(tfx_inspect.inspect(output, component="ExampleInspector"))
