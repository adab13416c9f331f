"""What Trainer does in the example pipelines: it fits a line to the scaled fare and miles."""

import tensorflow as tf
import tensorflow_transform as tft
from tfx import v1 as tfx
from tfx_bsl.public import tfxio


def run_fn(arguments: tfx.components.FnArgs) -> None:
    schema = tft.TFTransformOutput(arguments.transform_output).transformed_metadata.schema
    options = tfxio.TensorFlowDatasetOptions(batch_size=32, label_key="fare")
    batches = arguments.data_accessor.tf_dataset_factory(arguments.train_files, options, schema)
    model = tf.Module()
    model.slope = tf.Variable(0.0)
    for inputs, fare in batches.take(arguments.train_steps):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean((model.slope * inputs["miles"] - fare) ** 2)
        model.slope.assign_sub(0.1 * tape.gradient(loss, model.slope))
    tf.saved_model.save(model, arguments.serving_model_dir)
