"""Runs stock Transform on the table."""

from __future__ import annotations

from pathlib import Path

import tensorflow as tf
import tensorflow_transform as tft

import tfx_inspect
from tests.component.running import artifacts, run_pipeline, tfx


def preprocessing_fn(inputs: dict) -> dict:
    """Floats are scaled, strings get ids, and integers stay."""
    outputs = {}
    for name, column in inputs.items():
        if column.dtype == tf.string:
            column = tft.compute_and_apply_vocabulary(column, num_oov_buckets=1)
        elif column.dtype == tf.float32:
            column = tft.scale_to_z_score(column)
        outputs[f"{name}_xf"] = column
    return outputs


def run_transform(table: Path, root: Path) -> None:
    source = tfx.dsl.Importer(
        str(table), artifacts.Examples, properties={"split_names": '["train"]'}
    )
    examples = source.outputs["result"]
    inspector = tfx_inspect.ExampleInspector(examples)
    schema_gen = tfx.components.SchemaGen(inspector.outputs["statistics"])
    transform = tfx.components.Transform(
        examples,
        schema_gen.outputs["schema"],
        preprocessing_fn=f"{__name__}.preprocessing_fn",
        disable_statistics=True,
        disable_analyzer_cache=True,
    )
    root.mkdir(parents=True, exist_ok=True)
    run_pipeline(root, source.with_id("Table"), inspector, schema_gen, transform)
