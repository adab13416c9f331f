"""Imports images, and holds SchemaGen back if the inspector finds an error in them.

python pipelines/image_gate.py data/images out/images
python pipelines/image_gate.py data/damaged-images out/damaged-images
"""

import sys

import local_runner
from tfx import v1 as tfx

import tfx_inspect


def components(folder: str) -> list:
    example_gen = tfx.components.ImportExampleGen(input_base=folder)
    gate = tfx_inspect.ExampleInspector(
        examples=example_gen.outputs["examples"], fail_on="error", deep=True
    )
    # It waits for the gate because it takes one of its outputs. For a component that takes none,
    # such as a Trainer, call trainer.add_upstream_node(gate).
    schema_gen = tfx.components.SchemaGen(statistics=gate.outputs["statistics"])
    return [example_gen, gate, schema_gen]


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    folder, output = sys.argv[1:]
    try:
        local_runner.run("image-gate", components(folder), output)
    except tfx_inspect.InspectError as error:
        sys.exit(f"{error}\nSchemaGen did not run.")
    print(tfx_inspect.inspect(output, component="ExampleInspector"))
